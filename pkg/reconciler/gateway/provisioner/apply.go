package provisioner

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/tools/cache"
)

const (
	fieldManager = "lintel"
	// appliedAnnotation is the hash of what was last applied. It shows when a field is no longer wanted.
	appliedAnnotation = "lintel.dev/applied"
)

// kind keeps the objects of one resource, by server-side apply: what others add to them,
// such as a cloud's annotations or an autoscaler's replicas, stays.
type kind struct {
	client dynamic.NamespaceableResourceInterface
	// cache has only the objects with this installation's label.
	cache cache.Store
}

func (k kind) cached(namespace, name string) *unstructured.Unstructured {
	item, _, _ := k.cache.GetByKey(cache.NewObjectName(namespace, name).String())
	object, _ := item.(*unstructured.Unstructured)
	return object
}

// ensure returns the stored object once it is as desired. It never takes over one that the desired owner does not control.
func (k kind) ensure(ctx context.Context, typed runtime.Object) (*unstructured.Unstructured, error) {
	desired, err := stamped(typed)
	if err != nil {
		return nil, err
	}
	client, what := k.client.Namespace(desired.GetNamespace()), desired.GetKind()+" "+desired.GetName()

	stored := k.cached(desired.GetNamespace(), desired.GetName())
	if stored != nil && covers(stored.Object, desired.Object) {
		return stored, nil
	}
	// The cache may lag, and has no object that somebody else made.
	stored, err = client.Get(ctx, desired.GetName(), metav1.GetOptions{})
	switch {
	case apierrors.IsNotFound(err):
	case err != nil:
		return nil, fmt.Errorf("reading %s: %w", what, err)
	case !sameController(stored, desired):
		return nil, fmt.Errorf("%s exists and does not belong to this Gateway; delete it", what)
	case covers(stored.Object, desired.Object):
		return stored, nil
	}
	stored, err = client.Apply(ctx, desired.GetName(), desired, metav1.ApplyOptions{FieldManager: fieldManager, Force: true})
	if err != nil {
		return nil, fmt.Errorf("applying %s: %w", what, err)
	}
	return stored, nil
}

func (k kind) remove(ctx context.Context, namespace, name string) error {
	stored := k.cached(namespace, name)
	// One with no owner was orphaned on purpose.
	if stored == nil || stored.GetDeletionTimestamp() != nil || metav1.GetControllerOf(stored) == nil {
		return nil
	}
	err := k.client.Namespace(namespace).Delete(ctx, name, metav1.DeleteOptions{Preconditions: metav1.NewUIDPreconditions(string(stored.GetUID()))})
	if err != nil && !apierrors.IsNotFound(err) {
		return fmt.Errorf("deleting %s %s: %w", stored.GetKind(), name, err)
	}
	return nil
}

func sameController(stored, desired metav1.Object) bool {
	owner := metav1.GetControllerOf(stored)
	return owner != nil && owner.UID == metav1.GetControllerOf(desired).UID
}

// stamped returns what to apply for an object.
func stamped(typed runtime.Object) (*unstructured.Unstructured, error) {
	content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(typed)
	if err != nil {
		return nil, err
	}
	delete(content, "status")
	encoded, err := json.Marshal(content)
	if err != nil {
		return nil, err
	}
	object, sum := &unstructured.Unstructured{Object: content}, sha256.Sum256(encoded)
	annotations := map[string]string{}
	maps.Copy(annotations, object.GetAnnotations())
	annotations[appliedAnnotation] = fmt.Sprintf("%x", sum[:8])
	object.SetAnnotations(annotations)
	return object, nil
}

// covers reports whether a stored JSON value has all that a desired one has. Defaults and others' additions are more.
func covers(stored, desired any) bool {
	switch desired := desired.(type) {
	case map[string]any:
		fields, _ := stored.(map[string]any)
		for name, value := range desired {
			if !covers(fields[name], value) {
				return false
			}
		}
		return true
	case []any:
		items, _ := stored.([]any)
		return !slices.ContainsFunc(desired, func(value any) bool {
			return !slices.ContainsFunc(items, func(item any) bool { return covers(item, value) })
		})
	default:
		return stored == desired
	}
}
