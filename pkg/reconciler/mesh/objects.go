package mesh

import (
	"context"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

var errUndone = errors.New("what is written is undone at once; find the other program that writes Linkerd's certificates")

// find returns nil for an object that does not exist. It asks the API server, since a stale key could cost the mesh.
func find[T any](ctx context.Context, get func(context.Context, string, metav1.GetOptions) (*T, error), name string) (*T, error) {
	object, err := get(ctx, name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return nil, nil
	} else if err != nil {
		return nil, fmt.Errorf("reading %s: %w", name, err)
	}
	return object, nil
}

type writer[T any] interface {
	Create(context.Context, T, metav1.CreateOptions) (T, error)
	Update(context.Context, T, metav1.UpdateOptions) (T, error)
}

// save fails if the object has changed, or come to be, since it was read.
func save[T metav1.Object](ctx context.Context, client writer[T], object T) (err error) {
	if object.GetResourceVersion() == "" {
		_, err = client.Create(ctx, object, metav1.CreateOptions{})
	} else {
		_, err = client.Update(ctx, object, metav1.UpdateOptions{})
	}
	if err != nil {
		return fmt.Errorf("writing %s: %w", object.GetName(), err)
	}
	return nil
}

func (p *pass) secret(ctx context.Context, name string) (*corev1.Secret, error) {
	return find(ctx, p.client.CoreV1().Secrets(p.namespace).Get, name)
}

func (p *pass) configMap(ctx context.Context, name string) (*corev1.ConfigMap, error) {
	return find(ctx, p.client.CoreV1().ConfigMaps(p.namespace).Get, name)
}

func (p *pass) saveSecret(ctx context.Context, secret *corev1.Secret) error {
	return save(ctx, p.client.CoreV1().Secrets(p.namespace), secret)
}

func (p *pass) saveConfigMap(ctx context.Context, configMap *corev1.ConfigMap) error {
	return save(ctx, p.client.CoreV1().ConfigMaps(p.namespace), configMap)
}
