package enrollment

import (
	"context"
	"errors"

	"go.opencensus.io/stats/view"
	certificatesv1 "k8s.io/api/certificates/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/cache"
	kubeclient "knative.dev/pkg/client/injection/kube/client"
	"knative.dev/pkg/configmap"
	"knative.dev/pkg/controller"
	"knative.dev/pkg/logging"
	"knative.dev/pkg/reconciler"

	"lintel.dev/lintel/pkg/client/fleet/clientset/versioned/scheme"
	fleetclient "lintel.dev/lintel/pkg/client/fleet/injection/client"
	"lintel.dev/lintel/pkg/internal/events"
	"lintel.dev/lintel/pkg/internal/fleet/hubenv"
	"lintel.dev/lintel/pkg/sharedmain"
)

// workers mostly wait for the API server.
const workers = 8

// NewController needs hub.Options among the program's options. Every replica serves the recovery endpoint.
func NewController(ctx context.Context, _ configmap.Watcher) *controller.Impl {
	requests := hubenv.Get(ctx).Owned.Certificates().V1().CertificateSigningRequests()
	r := &Reconciler{
		kube:     kubeclient.Get(ctx),
		sites:    fleetclient.Get(ctx).FleetV1alpha1().Sites(),
		requests: requests.Lister(),
		recorder: events.NewRecorder(ctx, scheme.Scheme, "lintel-hub"),
	}
	r.PromoteFunc = func(bucket reconciler.Bucket, enqueue func(reconciler.Bucket, types.NamespacedName)) error {
		all, err := r.requests.List(labels.Everything())
		for _, request := range all {
			enqueue(bucket, types.NamespacedName{Name: request.Name})
		}
		return err
	}
	impl := controller.NewContext(ctx, r, controller.ControllerOptions{
		WorkQueueName: "enrollment", Logger: logging.FromContext(ctx).Named("enrollment"), Concurrency: workers,
	})
	_, err := requests.Informer().AddEventHandler(cache.FilteringResourceEventHandler{
		FilterFunc: func(item any) bool {
			request, ok := item.(*certificatesv1.CertificateSigningRequest)
			return ok && isOpen(request)
		},
		Handler: cache.ResourceEventHandlerFuncs{AddFunc: impl.Enqueue, UpdateFunc: controller.PassNew(impl.Enqueue)},
	})
	process := sharedmain.FromContext(ctx)
	if err := errors.Join(err, view.Register(views...)); err != nil {
		process.Fail(err)
	}
	process.Go("serving recovery", newDoorkeeper(ctx, r).serve)
	return impl
}
