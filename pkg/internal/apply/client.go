package apply

import (
	"context"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/discovery/cached/memory"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/restmapper"
	"k8s.io/client-go/util/csaupgrade"

	"lintel.dev/lintel/pkg/internal/apiready"
)

// rediscoverAfter keeps a set with many unknown kinds from running discovery for each.
const rediscoverAfter = time.Second

// Client is what an Applier needs of a cluster. Its errors are the API server's, or one that
// meta.IsNoMatchError accepts for a kind that is not served. A server that is starting fails, and does not refuse.
type Client interface {
	Namespaced(ctx context.Context, kind schema.GroupVersionKind) (bool, error)
	// Get reads the preferred version if none is given.
	Get(ctx context.Context, ref Ref, version string) (*unstructured.Unstructured, error)
	Apply(ctx context.Context, object *unstructured.Unstructured, options metav1.ApplyOptions) (*unstructured.Unstructured, error)
	// Delete spares a successor of the same name.
	Delete(ctx context.Context, stored *unstructured.Unstructured) error
}

type remote struct {
	server  discovery.DiscoveryInterface
	objects dynamic.Interface
	kinds   meta.ResettableRESTMapper

	mu         sync.Mutex
	discovered time.Time
}

// Connect returns a client that is safe for concurrent use. It makes no request yet.
func Connect(config *rest.Config) (Client, error) {
	objects, err := dynamic.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	server, err := discovery.NewDiscoveryClientForConfig(config)
	if err != nil {
		return nil, err
	}
	return &remote{server: server, objects: objects, kinds: restmapper.NewDeferredDiscoveryRESTMapper(memory.NewMemCacheClient(server))}, nil
}

func (c *remote) mapping(ctx context.Context, kind schema.GroupVersionKind) (*meta.RESTMapping, error) {
	mapping, err := c.kinds.RESTMapping(kind.GroupKind(), kind.Version)
	if !meta.IsNoMatchError(err) {
		return mapping, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if time.Since(c.discovered) > rediscoverAfter {
		if err := apiready.Check(ctx, c.server); err != nil {
			return nil, err
		}
		c.kinds.Reset()
		defer func() { c.discovered = time.Now() }()
	}
	return c.kinds.RESTMapping(kind.GroupKind(), kind.Version)
}

// ask makes a request to the objects of one kind and namespace. It may make it twice.
func (c *remote) ask(ctx context.Context, kind schema.GroupVersionKind, namespace string, request func(dynamic.ResourceInterface) error) error {
	return apiready.Ask(ctx, c.server, func() error {
		mapping, err := c.mapping(ctx, kind)
		if err != nil {
			return err
		}
		return request(c.objects.Resource(mapping.Resource).Namespace(namespace))
	})
}

func (c *remote) Namespaced(ctx context.Context, kind schema.GroupVersionKind) (namespaced bool, err error) {
	err = apiready.Ask(ctx, c.server, func() error {
		mapping, err := c.mapping(ctx, kind)
		namespaced = err == nil && mapping.Scope.Name() == meta.RESTScopeNameNamespace
		return err
	})
	return namespaced, err
}

func (c *remote) Get(ctx context.Context, ref Ref, version string) (stored *unstructured.Unstructured, err error) {
	err = c.ask(ctx, ref.GroupKind().WithVersion(version), ref.Namespace, func(resource dynamic.ResourceInterface) (err error) {
		stored, err = resource.Get(ctx, ref.Name, metav1.GetOptions{})
		return err
	})
	return stored, err
}

func (c *remote) Apply(ctx context.Context, object *unstructured.Unstructured, options metav1.ApplyOptions) (stored *unstructured.Unstructured, err error) {
	err = c.ask(ctx, object.GroupVersionKind(), object.GetNamespace(), func(resource dynamic.ResourceInterface) (err error) {
		stored, err = resource.Apply(ctx, object.GetName(), object, options)
		if apierrors.IsInvalid(err) && len(options.DryRun) == 0 && replaceLists(ctx, resource, object, options.FieldManager) == nil {
			stored, err = resource.Apply(ctx, object.GetName(), object, options)
		}
		return err
	})
	return stored, err
}

// replaceLists mends what server-side apply cannot. If somebody changes the key of a list's entry, such as the number of a
// Service's port, the entry is theirs, and clashes with the one that is applied beside it. A merge patch replaces the list.
func replaceLists(ctx context.Context, resource dynamic.ResourceInterface, object *unstructured.Unstructured, manager string) error {
	patch, err := object.MarshalJSON()
	if err != nil {
		return err
	}
	options := metav1.PatchOptions{FieldManager: manager, FieldValidation: metav1.FieldValidationStrict}
	stored, err := resource.Patch(ctx, object.GetName(), types.MergePatchType, patch, options)
	if err != nil {
		return err
	}
	// What a patch has written, a later apply would not remove.
	if patch, err = csaupgrade.UpgradeManagedFieldsPatch(stored, sets.New(manager), manager); patch != nil {
		_, err = resource.Patch(ctx, object.GetName(), types.JSONPatchType, patch, options)
	}
	return err
}

func (c *remote) Delete(ctx context.Context, stored *unstructured.Unstructured) error {
	return c.ask(ctx, stored.GroupVersionKind(), stored.GetNamespace(), func(resource dynamic.ResourceInterface) error {
		return resource.Delete(ctx, stored.GetName(), metav1.DeleteOptions{
			Preconditions:     metav1.NewUIDPreconditions(string(stored.GetUID())),
			PropagationPolicy: new(metav1.DeletePropagationBackground),
		})
	})
}
