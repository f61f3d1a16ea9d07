// Package workloadinjection keeps the pods that a WorkloadInjection chooses in their mesh.
package workloadinjection

import (
	"context"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/tools/cache"
	kubeclient "knative.dev/pkg/client/injection/kube/client"
	namespaceinformer "knative.dev/pkg/client/injection/kube/informers/core/v1/namespace"
	podinformer "knative.dev/pkg/client/injection/kube/informers/core/v1/pod"
	"knative.dev/pkg/configmap"
	"knative.dev/pkg/controller"
	"knative.dev/pkg/system"

	meshinformer "lintel.dev/lintel/pkg/client/trust/injection/informers/trust/v1alpha1/mesh"
	injectioninformer "lintel.dev/lintel/pkg/client/trust/injection/informers/trust/v1alpha1/workloadinjection"
	injectionreconciler "lintel.dev/lintel/pkg/client/trust/injection/reconciler/trust/v1alpha1/workloadinjection"
	"lintel.dev/lintel/pkg/internal/events"
	"lintel.dev/lintel/pkg/internal/gauge"
	"lintel.dev/lintel/pkg/internal/restart"
	"lintel.dev/lintel/pkg/sharedmain"
)

// batching merges the many changes of a rollout, or of a reboot, into one pass.
const batching = time.Second

// NewController needs the informers of Meshes and WorkloadInjections in its context.
func NewController(ctx context.Context, _ configmap.Watcher) *controller.Impl {
	injections, meshes, namespaces, pods := injectioninformer.Get(ctx), meshinformer.Get(ctx), namespaceinformer.Get(ctx), podinformer.Get(ctx)
	recorder := events.NewRecorder(ctx, scheme.Scheme, "lintel-trust")
	impl := injectionreconciler.NewImpl(controller.WithEventRecorder(ctx, recorder), &reconciler{
		client:     kubeclient.Get(ctx),
		meshes:     meshes.Lister(),
		namespaces: namespaces.Lister(),
		pods:       pods.Lister(),
		restarter:  restart.New(ctx),
		home:       system.Namespace(),
	})

	enqueueAll := func(any) {
		all, _ := injections.Lister().List(labels.Everything()) // A lister's List cannot fail.
		for _, injection := range all {
			impl.EnqueueAfter(injection, batching)
		}
	}
	process := sharedmain.FromContext(ctx)
	for informer, handle := range map[cache.SharedIndexInformer]func(any){
		injections.Informer(): impl.Enqueue, meshes.Informer(): enqueueAll, namespaces.Informer(): enqueueAll, pods.Informer(): enqueueAll,
	} {
		if _, err := informer.AddEventHandler(controller.HandleAll(handle)); err != nil {
			process.Fail(fmt.Errorf("setting up the WorkloadInjection controller: %w", err))
		}
	}
	process.Go("exporting the gauges of WorkloadInjections", func(ctx context.Context) error { return gauge.Export(ctx, gauges{injections.Lister()}) })
	return impl
}
