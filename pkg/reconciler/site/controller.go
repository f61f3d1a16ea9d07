package site

import (
	"context"
	"errors"
	"time"

	"go.opencensus.io/stats/view"
	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/tools/cache"
	kubeclient "knative.dev/pkg/client/injection/kube/client"
	"knative.dev/pkg/configmap"
	"knative.dev/pkg/controller"
	"knative.dev/pkg/kmeta"
	"knative.dev/pkg/logging"
	"knative.dev/pkg/reconciler"

	"lintel.dev/lintel/pkg/apis/fleet/v1alpha1"
	"lintel.dev/lintel/pkg/client/fleet/clientset/versioned/scheme"
	fleetclient "lintel.dev/lintel/pkg/client/fleet/injection/client"
	siteinformer "lintel.dev/lintel/pkg/client/fleet/injection/informers/fleet/v1alpha1/site"
	"lintel.dev/lintel/pkg/internal/events"
	"lintel.dev/lintel/pkg/internal/fleet/hubenv"
	"lintel.dev/lintel/pkg/sharedmain"
)

// workers mostly wait for the API server.
const workers = 8

// NewController needs hub.Options among the program's options.
func NewController(ctx context.Context, _ configmap.Watcher) *controller.Impl {
	env, sites := hubenv.Get(ctx), siteinformer.Get(ctx)
	r := &Reconciler{
		kube:        kubeclient.Get(ctx),
		client:      fleetclient.Get(ctx).FleetV1alpha1().Sites(),
		sites:       sites.Lister(),
		accounts:    env.Owned.Core().V1().ServiceAccounts().Lister(),
		parts:       newParts(kubeclient.Get(ctx), env.Owned),
		heartbeats:  &heartbeats{pulses: map[string]pulse{}},
		recorder:    events.NewRecorder(ctx, scheme.Scheme, "lintel-hub"),
		recoveryURL: env.RecoveryURL,
	}
	r.PromoteFunc = func(bucket reconciler.Bucket, enqueue func(reconciler.Bucket, types.NamespacedName)) error {
		// A new term may follow an outage of the API server, after which the agents need time to come back.
		r.heartbeats.excuseLate(time.Now())
		names := sites.Informer().GetStore().ListKeys()
		for _, p := range r.parts {
			names = append(names, p.watched().GetIndexer().ListIndexFuncValues(bySite)...)
		}
		for _, name := range names {
			enqueue(bucket, types.NamespacedName{Name: name})
		}
		return nil
	}
	impl := controller.NewContext(ctx, r, controller.ControllerOptions{
		WorkQueueName: "sites", Logger: logging.FromContext(ctx).Named("sites"), Concurrency: workers,
	})

	errs := []error{
		view.Register(sitesView),
		handle(sites.Informer(), controller.HandleAll(impl.Enqueue)),
		handle(env.Leases.Informer(), r.leaseHandler(impl.EnqueueKey)),
	}
	for _, p := range r.parts {
		errs = append(errs, p.watched().AddIndexers(cache.Indexers{bySite: siteOf}), handle(p.watched(), r.partHandler(impl.EnqueueKey)))
	}
	process := sharedmain.FromContext(ctx)
	if err := errors.Join(errs...); err != nil {
		process.Fail(err)
	}
	process.Go("listening for silence", func(ctx context.Context) error {
		cache.WaitForCacheSync(ctx.Done(), sites.Informer().HasSynced, env.Leases.Informer().HasSynced)
		wait.UntilWithContext(ctx, func(ctx context.Context) { r.sweep(ctx, impl.EnqueueKey) }, sweepPeriod)
		return nil
	})
	return impl
}

func handle(informer cache.SharedIndexInformer, handler cache.ResourceEventHandler) error {
	_, err := informer.AddEventHandler(handler)
	return err
}

func siteOf(item any) ([]string, error) {
	return []string{item.(metav1.Object).GetLabels()[v1alpha1.SiteLabel]}, nil
}

func (r *Reconciler) leaseHandler(enqueue func(types.NamespacedName)) cache.ResourceEventHandler {
	observe := func(item any, live bool) {
		lease := item.(*coordinationv1.Lease)
		if name := v1alpha1.SiteOfNamespace(lease.Namespace); name != "" && r.heartbeats.observe(lease, live, time.Now()) {
			enqueue(types.NamespacedName{Name: name})
		}
	}
	return cache.ResourceEventHandlerDetailedFuncs{
		AddFunc:    func(item any, initial bool) { observe(item, !initial) },
		UpdateFunc: func(_, item any) { observe(item, true) },
	}
}

// partHandler leaves out the echo of the hub's own work, which would cost four more reconciles a join.
func (r *Reconciler) partHandler(enqueue func(types.NamespacedName)) cache.ResourceEventHandler {
	changed := func(item any) {
		if found, err := kmeta.DeletionHandlingAccessor(item); err == nil {
			enqueue(types.NamespacedName{Name: found.GetLabels()[v1alpha1.SiteLabel]})
		}
	}
	return cache.ResourceEventHandlerFuncs{
		AddFunc: func(item any) {
			found := item.(metav1.Object)
			if owner, _ := r.sites.Get(found.GetLabels()[v1alpha1.SiteLabel]); isStray(found, owner) {
				changed(item)
			}
		},
		UpdateFunc: func(_, item any) { changed(item) },
		DeleteFunc: changed,
	}
}
