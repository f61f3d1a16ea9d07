package nginx

import (
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"lintel.dev/lintel/pkg/internal/model"
	"lintel.dev/lintel/pkg/internal/translate"
	"lintel.dev/lintel/pkg/internal/translate/nginx/value"
)

// resolver follows the references that one object makes. Hand its errors to place.failed.
type resolver struct {
	c *translate.Context
	// namespace is that of the referring object, which may reach others only if anyNamespace is set.
	namespace    string
	anyNamespace bool
}

// acrossNamespaces lifts the rule, for the references that ingress-nginx does not check.
func (r resolver) acrossNamespaces() resolver {
	r.anyNamespace = true
	return r
}

func (r resolver) key(kind string, name types.NamespacedName) (translate.Key, error) {
	key := translate.Key{Kind: kind, Namespace: name.Namespace, Name: name.Name}
	if key.Namespace == "" {
		key.Namespace = r.namespace
	}
	if key.Namespace != r.namespace && !r.anyNamespace {
		return key, &referenceError{key, errForeign}
	}
	return key, nil
}

// configMap returns the data of a ConfigMap, which nobody may change.
func (r resolver) configMap(name types.NamespacedName) (map[string]string, error) {
	key, err := r.key(translate.ConfigMap, name)
	if err != nil {
		return nil, err
	}
	object, err := translate.Get[*corev1.ConfigMap](r.c, key)
	if err != nil {
		return nil, &referenceError{key, err}
	}
	return object.Data, nil
}

var errForeign = errors.New("is in another namespace")

// referenceError says why an object that is referred to cannot be used.
type referenceError struct {
	key   translate.Key
	cause error
}

func (e *referenceError) Unwrap() error { return e.cause }

func (e *referenceError) Error() string {
	switch {
	case errors.Is(e.cause, translate.ErrNotFound):
		return e.key.String() + " does not exist"
	case errors.Is(e.cause, errForeign):
		return e.key.String() + " " + e.cause.Error()
	}
	return fmt.Sprintf("%s cannot be used: %v", e.key, e.cause)
}

func (e *referenceError) fix() string {
	if detailed, ok := errors.AsType[*value.Error](e.cause); ok {
		return detailed.Fix
	}
	switch {
	case errors.Is(e.cause, translate.ErrNotFound):
		return "create it, or correct the name"
	case errors.Is(e.cause, errForeign):
		return "copy it into this namespace, or set allow-cross-namespace-resources in the controller's ConfigMap"
	}
	return "correct the " + e.key.Kind
}

// secretUse is one way to read Secrets, such as for passwords. Each Secret is
// converted once for each use, and the proxy gets only what convert returns.
type secretUse[T any] struct {
	// purpose is unique, and ends the name of the model's Secret.
	purpose string
	// convert returns what the proxy needs, with no name, and what translation
	// needs. Its errors are shown to users, and must not quote the data.
	convert func(data map[string][]byte) (model.Secret, T, error)
}

// load sends a Secret to the proxy, and returns its name in the model.
func (u *secretUse[T]) load(r resolver, name types.NamespacedName) (string, T, error) {
	key, secret := u.read(r, name)
	if secret.err == nil {
		translate.Read(r.c, publishedSecret[T]{u, key})
	}
	return secret.resource.Name, secret.facts, secret.err
}

// inspect reads a Secret without sending it.
func (u *secretUse[T]) inspect(r resolver, name types.NamespacedName) (T, error) {
	_, secret := u.read(r, name)
	return secret.facts, secret.err
}

func (u *secretUse[T]) read(r resolver, name types.NamespacedName) (translate.Key, *conversion[T]) {
	key, err := r.key(translate.Secret, name)
	if err != nil {
		return key, &conversion[T]{err: err}
	}
	return key, translate.Read(r.c, convertedSecret[T]{u, key})
}

type conversion[T any] struct {
	resource model.Secret
	facts    T
	err      error
}

type convertedSecret[T any] struct {
	use *secretUse[T]
	key translate.Key
}

func (u convertedSecret[T]) Translate(c *translate.Context) *conversion[T] {
	secret, err := translate.Get[*corev1.Secret](c, u.key)
	if err != nil {
		return &conversion[T]{err: &referenceError{u.key, err}}
	}
	resource, facts, err := u.use.convert(secret.Data)
	if err != nil {
		return &conversion[T]{err: &referenceError{u.key, err}}
	}
	resource.Name = u.key.Namespace + "/" + u.key.Name + "/" + u.use.purpose
	return &conversion[T]{resource: resource, facts: facts}
}

type publishedSecret[T any] convertedSecret[T]

func (u publishedSecret[T]) Translate(c *translate.Context) struct{} {
	if secret := translate.Read(c, convertedSecret[T](u)); secret.err == nil {
		c.Publish(&secret.resource)
	}
	return struct{}{}
}

func isMissing(err error) bool { return errors.Is(err, translate.ErrNotFound) }
