package feed

import (
	"context"
	"slices"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/metadata"
)

// longList has more to list, and ends the test's reflector at its first watch.
type longList struct {
	metadata.ResourceInterface
	stop    func()
	limits  []int64
	watched metav1.ListOptions
}

func (l *longList) List(_ context.Context, options metav1.ListOptions) (*metav1.PartialObjectMetadataList, error) {
	l.limits = append(l.limits, options.Limit)
	list := &metav1.PartialObjectMetadataList{ListMeta: metav1.ListMeta{ResourceVersion: "7"}}
	if len(l.limits) == 1 {
		list.Continue = "more"
	}
	return list, nil
}

func (l *longList) Watch(_ context.Context, options metav1.ListOptions) (watch.Interface, error) {
	l.watched = options
	l.stop()
	return watch.NewFake(), nil
}

func TestNoticesAskForNothingThatExistsAlready(t *testing.T) {
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	api := &longList{stop: stop}
	notices{began: func() {}}.reflector("secrets", api).RunWithContext(ctx)
	if !slices.Equal(api.limits, []int64{1}) || api.watched.ResourceVersion != "7" || api.watched.SendInitialEvents != nil {
		t.Errorf("Listed with the limits %v, and watched with %+v", api.limits, api.watched)
	}
}
