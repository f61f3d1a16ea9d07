package feed

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/tools/cache"
)

// notices tells of changes to one kind, and neither lists nor stores its objects. Even their
// metadata can be huge, since kubectl apply keeps a copy of the data in an annotation.
type notices struct {
	// changed is given an empty version for a deletion.
	changed func(object metav1.Object, version string)
	// began says that changes are told from now on, and that earlier ones may have been missed.
	began func()
}

// reflector returns what keeps the watch open.
func (n notices) reflector(name string, client metadata.ResourceInterface) *cache.Reflector {
	present := func(ctx context.Context, _ metav1.ListOptions) (runtime.Object, error) {
		list, err := client.List(ctx, metav1.ListOptions{Limit: 1})
		if err != nil {
			return nil, err
		}
		return &metav1.PartialObjectMetadataList{ListMeta: metav1.ListMeta{ResourceVersion: list.ResourceVersion}}, nil
	}
	source := withoutInitialEvents{&cache.ListWatch{ListWithContextFunc: present, WatchFuncWithContext: client.Watch}}
	return cache.NewNamedReflector(name, source, &metav1.PartialObjectMetadata{}, n, 0)
}

// withoutInitialEvents keeps a reflector from asking for every object through its watch.
type withoutInitialEvents struct{ *cache.ListWatch }

func (withoutInitialEvents) IsWatchListSemanticsUnSupported() bool { return true }

// Add implements cache.ReflectorStore, as do the other methods.
func (n notices) Add(item any) error {
	object := item.(metav1.Object)
	n.changed(object, object.GetResourceVersion())
	return nil
}

func (n notices) Update(item any) error { return n.Add(item) }

func (n notices) Delete(item any) error {
	n.changed(item.(metav1.Object), "")
	return nil
}

func (n notices) Replace([]any, string) error {
	n.began()
	return nil
}

func (notices) Resync() error { return nil }
