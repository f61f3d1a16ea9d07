package sharedmain

import (
	"context"
	"fmt"
	"sync/atomic"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	kubeclient "knative.dev/pkg/client/injection/kube/client"
	"knative.dev/pkg/configmap"
	"knative.dev/pkg/configmap/informer"
	"knative.dev/pkg/system"
)

func newWatcher(ctx context.Context) (*informer.InformedWatcher, error) {
	var required []labels.Requirement
	if label := system.ResourceLabel(); label != "" {
		exists, err := informer.FilterConfigByLabelExists(label)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", system.ResourceLabelEnvKey, err)
		}
		required = append(required, *exists)
	}
	return informer.NewInformedWatcher(kubeclient.Get(ctx), system.Namespace(), required...), nil
}

// follow calls observe when a ConfigMap that was read at start appears, changes or goes.
func follow(watcher *informer.InformedWatcher, name string, observe configmap.Observer) {
	// The watcher begins by announcing the default, which would undo what was read at start for a moment.
	var begun atomic.Bool
	watcher.WatchWithDefault(*emptyConfigMap(name), func(current *corev1.ConfigMap) {
		if begun.Swap(true) {
			observe(current)
		}
	})
}

func startWatcher(ctx context.Context, watcher *informer.InformedWatcher) error {
	if err := watcher.Start(ctx.Done()); err != nil && ctx.Err() == nil {
		return fmt.Errorf("watching ConfigMaps in namespace %s: %w", system.Namespace(), err)
	}
	return ctx.Err()
}

func emptyConfigMap(name string) *corev1.ConfigMap {
	return &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: system.Namespace(), Name: name}}
}
