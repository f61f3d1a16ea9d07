// Package feed brings a cluster's objects to translation: whole ones from informers,
// and Secrets and ConfigMaps one at a time, for as long as something refers to them.
package feed

import (
	"errors"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/cache"
	"knative.dev/pkg/kmeta"

	"lintel.dev/lintel/pkg/internal/translate"
)

// Change is the latest that is known of one object.
type Change struct {
	Key translate.Key
	// Object is nil when Err says why: translate.ErrNotFound, or the reason that it cannot be read.
	Object translate.Object
	Err    error
}

// ApplyTo stores the change, and reports whether the engine must hear of it.
func (c Change) ApplyTo(memory *translate.Memory) bool {
	switch {
	case c.Err == nil:
		_, changed := memory.Put(c.Object)
		return changed
	case errors.Is(c.Err, translate.ErrNotFound):
		memory.Delete(c.Key)
	default:
		memory.Fail(c.Key, c.Err)
	}
	return true
}

// Watch reports the changes of an informer that has not started yet, and makes it drop managedFields.
// The result is true once every object of the first list has been reported.
func Watch(informer cache.SharedIndexInformer, report func(Change)) (cache.InformerSynced, error) {
	err := informer.SetTransform(func(object any) (any, error) {
		object.(metav1.Object).SetManagedFields(nil)
		return object, nil
	})
	if err != nil {
		return nil, err
	}

	put := func(item any) {
		object := item.(translate.Object)
		key, _ := translate.KeyOf(object)
		report(Change{Key: key, Object: object})
	}
	registration, err := informer.AddEventHandler(cache.ResourceEventHandlerFuncs{
		AddFunc:    put,
		UpdateFunc: func(_, item any) { put(item) },
		DeleteFunc: func(item any) {
			if object, err := kmeta.DeletionHandlingAccessor(item); err == nil {
				key, _ := translate.KeyOf(object)
				report(Change{Key: key, Err: translate.ErrNotFound})
			}
		},
	})
	if err != nil {
		return nil, err
	}
	return registration.HasSynced, nil
}
