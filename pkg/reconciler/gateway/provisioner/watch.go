package provisioner

import (
	"cmp"
	"context"
	"errors"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/dynamic/dynamicinformer"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/tools/cache"
	kubeclient "knative.dev/pkg/client/injection/kube/client"
	"knative.dev/pkg/controller"
	"knative.dev/pkg/injection"
	"knative.dev/pkg/kmeta"
	"knative.dev/pkg/system"

	"lintel.dev/lintel/pkg/internal/delivery/streamcert"
	"lintel.dev/lintel/pkg/internal/feed"
	"lintel.dev/lintel/pkg/reconciler/gateway/resources"
	"lintel.dev/lintel/pkg/sharedmain"
)

// New returns once it has seen all that the controller of this name has made before. It calls enqueue with a
// Gateway when something that belongs to it changes. It returns nil in a program that has no Options.
func New(ctx context.Context, controllerName string, enqueue func(gateway types.NamespacedName)) (*Provisioner, error) {
	options, _ := ctx.Value(optionsKey{}).(*Options)
	if options == nil {
		return nil, nil
	}
	p, run, err := newProvisioner(ctx, resources.Installation{
		ControllerName: controllerName,
		Image:          options.image,
		Stream:         cmp.Or(options.stream, "lintel-controller."+system.Namespace()+".svc:9443"),
	}, enqueue)
	if err != nil {
		return nil, err
	}
	var synced []cache.InformerSynced
	for _, informer := range run {
		synced = append(synced, informer.HasSynced)
		sharedmain.FromContext(ctx).Go("running an informer", func(ctx context.Context) error {
			informer.RunWithContext(ctx)
			return nil
		})
	}
	cache.WaitForCacheSync(ctx.Done(), synced...)
	return p, ctx.Err()
}

// newProvisioner also returns the informers for the caller to run.
func newProvisioner(
	ctx context.Context, installation resources.Installation, enqueue func(types.NamespacedName),
) (*Provisioner, []cache.SharedIndexInformer, error) {
	client, err := dynamic.NewForConfig(injection.GetConfig(ctx))
	if err != nil {
		return nil, nil, err
	}
	enqueueOwner := func(item any) {
		if object, err := kmeta.DeletionHandlingAccessor(item); err == nil {
			if owner := metav1.GetControllerOf(object); owner != nil && owner.Kind == resources.OwnerKind {
				enqueue(types.NamespacedName{Namespace: object.GetNamespace(), Name: owner.Name})
			}
		}
	}

	var run []cache.SharedIndexInformer
	var errs []error
	watch := func(resource schema.GroupVersionResource) kind {
		informer := dynamicinformer.NewFilteredDynamicInformer(client, resource, injection.GetNamespaceScope(ctx), 0, nil,
			func(list *metav1.ListOptions) { list.LabelSelector = labels.Set(installation.Labels()).String() }).Informer()
		_, err := informer.AddEventHandler(controller.HandleAll(enqueueOwner))
		run, errs = append(run, informer), append(errs, err, informer.SetTransform(func(object any) (any, error) {
			object.(metav1.Object).SetManagedFields(nil)
			return object, nil
		}))
		return kind{client: client.Resource(resource), cache: informer.GetStore()}
	}
	p := &Provisioner{
		installation: installation,
		accounts:     watch(corev1.SchemeGroupVersion.WithResource("serviceaccounts")),
		configMaps:   watch(corev1.SchemeGroupVersion.WithResource("configmaps")),
		services:     watch(corev1.SchemeGroupVersion.WithResource("services")),
		deployments:  watch(appsv1.SchemeGroupVersion.WithResource("deployments")),
	}

	bundles := informers.NewSharedInformerFactoryWithOptions(kubeclient.Get(ctx), 0,
		informers.WithNamespace(system.Namespace()), informers.WithTweakListOptions(feed.Named(streamcert.BundleName))).Core().V1().ConfigMaps()
	p.bundles = bundles.Lister().ConfigMaps(system.Namespace())
	_, err = bundles.Informer().AddEventHandler(controller.HandleAll(func(any) {
		for _, bundle := range p.configMaps.cache.List() {
			enqueueOwner(bundle)
		}
	}))
	return p, append(run, bundles.Informer()), errors.Join(append(errs, err)...)
}
