// Package mesh keeps the certificates of Linkerd control planes. What to do is decided in pkg/internal/rotation.
package mesh

import (
	"context"
	"maps"

	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/tools/cache"
	kubeclient "knative.dev/pkg/client/injection/kube/client"
	deploymentinformer "knative.dev/pkg/client/injection/kube/informers/apps/v1/deployment"
	namespaceinformer "knative.dev/pkg/client/injection/kube/informers/core/v1/namespace"
	podinformer "knative.dev/pkg/client/injection/kube/informers/core/v1/pod"
	"knative.dev/pkg/configmap"
	"knative.dev/pkg/controller"

	"lintel.dev/lintel/pkg/apis/trust/v1alpha1"
	meshinformer "lintel.dev/lintel/pkg/client/trust/injection/informers/trust/v1alpha1/mesh"
	meshreconciler "lintel.dev/lintel/pkg/client/trust/injection/reconciler/trust/v1alpha1/mesh"
	"lintel.dev/lintel/pkg/internal/events"
	"lintel.dev/lintel/pkg/internal/gauge"
	"lintel.dev/lintel/pkg/internal/mesh/controlplane"
	"lintel.dev/lintel/pkg/internal/mesh/edge"
	"lintel.dev/lintel/pkg/internal/restart"
	"lintel.dev/lintel/pkg/sharedmain"
)

// NewController needs Options, controlplane.Options and restart.Options among the program's options.
// It watches no Secret, so that it needs rights only to those that it names.
func NewController(ctx context.Context, _ configmap.Watcher) *controller.Impl {
	process, meshes, restarter := sharedmain.FromContext(ctx), meshinformer.Get(ctx), restart.New(ctx)
	r := &reconciler{
		client:      kubeclient.Get(ctx),
		meshes:      meshes.Lister(),
		pods:        podinformer.Get(ctx).Lister(),
		namespaces:  namespaceinformer.Get(ctx).Lister(),
		deployments: deploymentinformer.Get(ctx).Lister(),
		restarter:   restarter,
		installer:   controlplane.New(ctx),
		joiner:      edge.New(ctx, restarter),
		period:      ctx.Value(optionsKey{}).(*Options).period,
	}
	impl := meshreconciler.NewImpl(controller.WithEventRecorder(ctx, events.NewRecorder(ctx, scheme.Scheme, "lintel-trust")), r)

	_, err := meshes.Informer().AddEventHandler(cache.ResourceEventHandlerFuncs{
		AddFunc: impl.Enqueue,
		// Every pass asks for the next itself, and status is only its own output.
		UpdateFunc: func(before, after any) {
			old, mesh := before.(*v1alpha1.Mesh), after.(*v1alpha1.Mesh)
			if old.UID != mesh.UID || old.Generation != mesh.Generation || !maps.Equal(old.Annotations, mesh.Annotations) {
				impl.Enqueue(mesh)
			}
		},
	})
	if err != nil {
		process.Fail(err)
	}
	process.Go("exporting the gauges of Meshes", func(ctx context.Context) error { return gauge.Export(ctx, gauges{meshes.Lister()}) })
	return impl
}
