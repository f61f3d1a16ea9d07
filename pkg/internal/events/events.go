// Package events records Kubernetes events for controllers.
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
	// By itself client-go allows an object 25 events and then one in five minutes, which would drop steps of long work.
	broadcaster := record.NewBroadcaster(record.WithContext(ctx), record.WithCorrelatorOptions(record.CorrelatorOptions{BurstSize: 200, QPS: 0.1}))
	broadcaster.StartRecordingToSink(&coreclient.EventSinkImpl{Interface: kubeclient.Get(ctx).CoreV1().Events("")})
	return broadcaster.NewRecorder(scheme, corev1.EventSource{Component: component})
}
