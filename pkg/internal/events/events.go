// Package events records Kubernetes events for controllers that have no generated reconciler to do so.
package events

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	coreclient "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/tools/record"
	kubeclient "knative.dev/pkg/client/injection/kube/client"
)

// NewRecorder returns a recorder for the kinds of a scheme, which writes until ctx ends.
func NewRecorder(ctx context.Context, scheme *runtime.Scheme, component string) record.EventRecorder {
	broadcaster := record.NewBroadcaster(record.WithContext(ctx))
	broadcaster.StartRecordingToSink(&coreclient.EventSinkImpl{Interface: kubeclient.Get(ctx).CoreV1().Events("")})
	return broadcaster.NewRecorder(scheme, corev1.EventSource{Component: component})
}
