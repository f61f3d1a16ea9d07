// Package meshpolicy keeps the Linkerd policies that admit the proxies to the backends that ask for it.
// It runs in the controller, since only translation knows which ports are routed, and by whose proxies.
package meshpolicy

import (
	"context"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes/scheme"
	kubeclient "knative.dev/pkg/client/injection/kube/client"
	"knative.dev/pkg/configmap"
	"knative.dev/pkg/controller"
	"knative.dev/pkg/injection"
	"knative.dev/pkg/logging"
	"knative.dev/pkg/reconciler"
	"knative.dev/pkg/system"

	"lintel.dev/lintel/pkg/apis/trust/v1alpha1"
	"lintel.dev/lintel/pkg/client/trust/clientset/versioned"
	"lintel.dev/lintel/pkg/client/trust/informers/externalversions"
	"lintel.dev/lintel/pkg/internal/apply"
	"lintel.dev/lintel/pkg/internal/events"
	"lintel.dev/lintel/pkg/internal/live"
	"lintel.dev/lintel/pkg/internal/translate"
	"lintel.dev/lintel/pkg/reconciler/stream"
	"lintel.dev/lintel/pkg/sharedmain"
)

// name is that of the work queue, the field manager and the inventory's ConfigMap.
const name = "lintel-mesh-policies"

// NewController starts once config/trust/ is installed. It must come after the Ingress controller.
func NewController(ctx context.Context, watcher configmap.Watcher) *controller.Impl {
	return sharedmain.Late(sharedmain.Group{
		Name:        "mesh-policies",
		When:        sharedmain.Served(v1alpha1.SchemeGroupVersion.WithResource("meshes")),
		Controllers: []injection.ControllerConstructor{newController},
	})(ctx, watcher)
}

// managerIn keeps two installations of Lintel from pruning each other's policies.
func managerIn(namespace string) string { return name + "." + namespace }

func newController(ctx context.Context, _ configmap.Watcher) *controller.Impl {
	process, config := sharedmain.FromContext(ctx), injection.GetConfig(ctx)
	cluster, err := apply.Connect(config)
	if err != nil {
		process.Fail(err)
		return nil
	}
	meshes := externalversions.NewSharedInformerFactory(versioned.NewForConfigOrDie(config), 0).Trust().V1alpha1().Meshes()
	translation := live.SharedFrom(ctx).Translation
	r := &policyReconciler{
		key:     types.NamespacedName{Namespace: system.Namespace(), Name: name},
		account: types.NamespacedName{Namespace: system.Namespace(), Name: stream.ProxyAccount(ctx)},
		meshes:  meshes.Lister(), translation: translation,
		cluster: cluster, objects: dynamic.NewForConfigOrDie(config), events: events.NewRecorder(ctx, scheme.Scheme, name),
		applier: apply.New(cluster, apply.Options{
			Manager:   managerIn(system.Namespace()),
			Inventory: apply.InConfigMap(kubeclient.Get(ctx).CoreV1().ConfigMaps(system.Namespace()), name),
		}),
	}
	r.PromoteFunc = func(bucket reconciler.Bucket, enqueue func(reconciler.Bucket, types.NamespacedName)) error {
		enqueue(bucket, r.key)
		return nil
	}
	impl := controller.NewContext(ctx, r, controller.ControllerOptions{WorkQueueName: name, Logger: logging.FromContext(ctx)})

	enqueue := func() { impl.EnqueueKey(r.key) }
	translation.Listen(live.Listener{All: enqueue, MeshPorts: enqueue, Object: func(translate.Key) {}})
	if _, err := meshes.Informer().AddEventHandler(controller.HandleAll(func(any) { enqueue() })); err != nil {
		process.Fail(err)
	}
	process.Go("watching Meshes", func(ctx context.Context) error {
		meshes.Informer().RunWithContext(ctx)
		return nil
	})
	return impl
}
