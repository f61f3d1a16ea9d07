package stream

import (
	"context"
	"fmt"
	"net"
	"time"

	"go.opencensus.io/stats/view"
	"go.uber.org/zap"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/cache"
	kubeclient "knative.dev/pkg/client/injection/kube/client"
	"knative.dev/pkg/configmap"
	"knative.dev/pkg/controller"
	"knative.dev/pkg/injection"
	"knative.dev/pkg/logging"
	"knative.dev/pkg/reconciler"
	"knative.dev/pkg/system"

	"lintel.dev/lintel/pkg/internal/delivery/identity"
	"lintel.dev/lintel/pkg/internal/delivery/server"
	"lintel.dev/lintel/pkg/internal/diagnostics"
	"lintel.dev/lintel/pkg/internal/feed"
	"lintel.dev/lintel/pkg/internal/health"
	"lintel.dev/lintel/pkg/internal/live"
	"lintel.dev/lintel/pkg/internal/overview"
	"lintel.dev/lintel/pkg/internal/serving"
	"lintel.dev/lintel/pkg/sharedmain"
)

const (
	queueName   = "stream"
	zoneTimeout = 10 * time.Second
)

// NewController needs Options among the program's options, and the Ingress controller's constructor before it.
func NewController(ctx context.Context, watcher configmap.Watcher) *controller.Impl {
	options := ctx.Value(optionsKey{}).(*Options)
	process := sharedmain.FromContext(ctx)
	client := kubeclient.Get(ctx)
	key := types.NamespacedName{Namespace: system.Namespace(), Name: secretName}

	if err := view.Register(expiryView); err != nil {
		process.Fail(err)
	}

	// Each watch names its object, so that RBAC can too.
	secrets := narrowed(client, feed.Named(secretName)).Core().V1().Secrets()
	bundles := narrowed(client, feed.Named(bundleName)).Core().V1().ConfigMaps()
	r := &certificateReconciler{key: key, client: client, secrets: secrets.Lister(), bundles: bundles.Lister(), now: time.Now}
	r.PromoteFunc = func(bucket reconciler.Bucket, enqueue func(reconciler.Bucket, types.NamespacedName)) error {
		options.server.SetLeader(r.IsLeaderFor(key))
		enqueue(bucket, key)
		return nil
	}
	r.DemoteFunc = func(reconciler.Bucket) { options.server.SetLeader(r.IsLeaderFor(key)) }
	impl := controller.NewContext(ctx, r, controller.ControllerOptions{WorkQueueName: queueName, Logger: logging.FromContext(ctx).Named(queueName)})

	watches := &watches{process: process}
	watches.add(secrets.Informer(), func(any) { impl.EnqueueKey(key) })
	watches.add(bundles.Informer(), func(any) { impl.EnqueueKey(key) })
	if options.service != "" {
		expectIngressProxies(watches, client, options)
	}
	expectGatewayProxies(watches, client, injection.GetNamespaceScope(ctx), options.server)
	r.synced = watches.wait
	followRuntime(watcher, options.server)

	keys := identity.NewKeys(func(ctx context.Context) ([]byte, error) {
		return client.Discovery().RESTClient().Get().AbsPath("/openid/v1/jwks").SetHeader("Accept", "application/jwk-set+json").DoRaw(ctx)
	})
	process.AddReadyCheck("stream-signing-keys", keys.Ready)
	process.AddReadyCheck("stream-certificate", func() error {
		_, err := r.certificate()
		return err
	})

	process.Go("reading token signing keys", func(ctx context.Context) error {
		keys.Run(ctx, func(err error) {
			logging.FromContext(ctx).Warnw("Cannot read the token signing keys at /openid/v1/jwks; any read earlier stay in use", zap.Error(err))
		})
		return nil
	})
	process.Go("serving the stream", func(ctx context.Context) error {
		// Before that, a change could count as served without a proxy that has yet to connect.
		if err := watches.wait(ctx); err != nil {
			return err
		}
		return options.serve(ctx, keys, r)
	})
	publisher := &publisher{
		configMaps: client.CoreV1().ConfigMaps(key.Namespace), overview: options.overviewOf(live.SharedFrom(ctx).Translation),
		heartbeat: options.trafficPeriod, restore: options.server.RestoreTraffic,
	}
	process.Go("publishing the status", func(ctx context.Context) error {
		publisher.run(ctx, func() bool { return r.IsLeaderFor(key) })
		return nil
	})
	if options.diagnostics != 0 {
		process.Go("serving diagnostics", options.serveDiagnostics)
	}
	return impl
}

func (o *Options) overviewOf(translation *live.Translation) func() *overview.Overview {
	taker := newCensusTaker(translation, sharedmain.Gates(o.flags))
	return func() *overview.Overview {
		if translation.Ready() != nil {
			return nil
		}
		// First the census, so that proxies in sync have all that it reflects.
		census, current := taker.take(), o.server.Overview()
		if current != nil {
			current.Census = census
		}
		return current
	}
}

func (o *Options) serve(ctx context.Context, keys *identity.Keys, certificates *certificateReconciler) error {
	listener, err := net.Listen("tcp", fmt.Sprintf(":%d", o.port))
	if err != nil {
		return fmt.Errorf("--delivery-port: %w", err)
	}
	logger := logging.FromContext(ctx).Named(queueName)
	client := kubeclient.Get(ctx)
	return o.server.Serve(ctx, listener, server.Options{
		Certificate: certificates.certificate,
		Keys:        keys,
		Account:     identity.Account{Namespace: system.Namespace(), Name: o.serviceAccount},
		Logger:      logger,
		Zone: func(ctx context.Context, node string) string {
			ctx, cancel := context.WithTimeout(ctx, zoneTimeout)
			defer cancel()
			zone, err := serving.ZoneOf(ctx, client, node)
			if err != nil {
				logger.Infow("A proxy is told no zone, and so prefers no endpoints", zap.Error(err))
			}
			return zone
		},
	})
}

func (o *Options) serveDiagnostics(ctx context.Context) error {
	listener, err := o.diagnostics.Listen()
	if err != nil {
		return err
	}
	return health.Serve(ctx, listener, diagnostics.Handler(o.server))
}

// narrowed returns informers for some of the system namespace's objects.
func narrowed(client kubernetes.Interface, narrow func(*metav1.ListOptions)) informers.SharedInformerFactory {
	return informers.NewSharedInformerFactoryWithOptions(client, 0, informers.WithNamespace(system.Namespace()), informers.WithTweakListOptions(narrow))
}

// watches runs informers that are not injected, since an injected one watches all objects of its kind.
type watches struct {
	process *sharedmain.Process
	synced  []cache.InformerSynced
}

func (w *watches) add(informer cache.SharedIndexInformer, changed func(object any)) {
	registration, err := informer.AddEventHandler(controller.HandleAll(changed))
	if err != nil {
		w.process.Fail(err)
		return
	}
	w.synced = append(w.synced, registration.HasSynced)
	w.process.Go("running an informer", func(ctx context.Context) error {
		informer.RunWithContext(ctx)
		return nil
	})
}

func (w *watches) wait(ctx context.Context) error {
	cache.WaitForCacheSync(ctx.Done(), w.synced...)
	return ctx.Err()
}
