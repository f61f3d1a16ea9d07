// Package ingress translates a cluster's Ingresses for the proxies, and reports back in status, events and metrics.
//
// It has two halves. Every replica runs one translation, which takes changes in batches and never waits for a Lease.
// The leader also reconciles each object: it compares what was translated and is served with what the API shows.
package ingress

import (
	"context"
	"errors"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/types"
	kubeclient "knative.dev/pkg/client/injection/kube/client"
	serviceinformer "knative.dev/pkg/client/injection/kube/informers/core/v1/service"
	ingressinformer "knative.dev/pkg/client/injection/kube/informers/networking/v1/ingress"
	"knative.dev/pkg/configmap"
	"knative.dev/pkg/controller"
	"knative.dev/pkg/logging"
	"knative.dev/pkg/reconciler"

	"lintel.dev/lintel/pkg/internal/enginemetrics"
	"lintel.dev/lintel/pkg/internal/live"
	"lintel.dev/lintel/pkg/internal/serving"
	"lintel.dev/lintel/pkg/internal/translate"
	"lintel.dev/lintel/pkg/sharedmain"
)

const (
	// queueName is part of the Lease's name: to change it means two leaders during a rollout.
	queueName = "ingress"
	// workers spend their time waiting for the API server.
	workers = 8
)

// NewController needs Options, and the proxies that another part of the program's options provides.
func NewController(ctx context.Context, _ configmap.Watcher) *controller.Impl {
	impl, err := newController(ctx)
	if err != nil && ctx.Err() == nil {
		sharedmain.FromContext(ctx).Fail(fmt.Errorf("setting up the Ingress controller: %w", err))
	}
	return impl
}

func newController(ctx context.Context) (*controller.Impl, error) {
	options, _ := ctx.Value(optionsKey{}).(*Options)
	proxies := serving.From(ctx)
	if options == nil || proxies == nil {
		return nil, errors.New("give sharedmain.With both ingress.Options and stream.Options")
	}
	config, process, client := options.config, sharedmain.FromContext(ctx), kubeclient.Get(ctx)
	logger := logging.FromContext(ctx).Named(queueName)
	ctx = logging.WithLogger(ctx, logger)
	live.LogFindings(logger, options.notes)
	if err := registerViews(); err != nil {
		return nil, err
	}

	translation, err := translateCluster(ctx, config, proxies)
	if err != nil {
		return nil, err
	}
	r := &objectReconciler{
		client:       client,
		ingresses:    ingressinformer.Get(ctx).Lister(),
		translation:  translation,
		certificates: newCertificateWatch(translation.Engine.Certificates, time.Now),
		logger:       logger,
	}
	if config.Events {
		r.events = newEventLog(client.CoreV1(), logger)
	}
	addresses := newAddressBook(client.CoreV1(), config.Status, proxies.Nodes, logger)
	*live.SharedFrom(ctx) = live.Shared{Options: config.Translate, Translation: translation, Addresses: addresses.current}
	// With no election every replica would be a writer, so none is, as in ingress-nginx.
	if config.Status.Update && !config.Election.Disabled {
		r.addresses = addresses
	}
	impl := controller.NewContext(ctx, r, controller.ControllerOptions{
		WorkQueueName: queueName,
		Concurrency:   workers,
		Logger:        live.QueueLogger(logger),
	})

	enqueue := func(key translate.Key) { impl.EnqueueKey(live.QueueKey(key)) }
	enqueueAll := func() {
		for _, key := range append(translation.Reported(), r.certificates.users()...) {
			impl.EnqueueSlowKey(live.QueueKey(key))
		}
	}
	var leader leadership
	r.PromoteFunc = func(bucket reconciler.Bucket, _ func(reconciler.Bucket, types.NamespacedName)) error {
		leader.set(bucket, true)
		enqueueAll()
		return nil
	}
	r.DemoteFunc = func(bucket reconciler.Bucket) { leader.set(bucket, false) }

	// The translation passes over a change of status, which another writer may have made.
	if _, err := ingressinformer.Get(ctx).Informer().AddEventHandler(controller.HandleAll(impl.Enqueue)); err != nil {
		return nil, err
	}
	proxies.Notify(func() { r.waiting.Drain(enqueue) })

	process.AddReadyCheck("translation", translation.Ready)
	translation.Listen(live.Listener{All: enqueueAll, Object: enqueue, Certificates: r.certificates.changed.raise})
	process.Go("translating", func(context.Context) error { return translation.Run(ctx) })
	process.Go("checking certificates", func(ctx context.Context) error { return r.certificates.run(ctx, enqueue) })
	process.Go("resyncing", func(ctx context.Context) error { return every(ctx, config.Status.Interval, translation.Resync) })
	proxies.Notify(addresses.proxiesChanged.raise)
	if _, err := serviceinformer.Get(ctx).Informer().AddEventHandler(addresses.serviceHandler()); err != nil {
		return nil, err
	}
	process.Go("finding addresses", func(ctx context.Context) error {
		return addresses.run(ctx, config.Translate.WatchNamespace, translation.Resync)
	})
	process.Go("exporting gauges", func(ctx context.Context) error { return exportGauges(ctx, translation) })
	if config.Translate.Metrics.Enabled {
		process.AddGatherer(enginemetrics.New(config, translation.Engine, leader.get))
	}
	return impl, nil
}

func every(ctx context.Context, interval time.Duration, f func()) error {
	ticker := time.NewTicker(interval)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-ticker.C:
			f()
		}
	}
}

// signal wakes one goroutine. Raising it again before that has woken does nothing.
type signal chan struct{}

func newSignal() signal { return make(signal, 1) }

func (s signal) raise() {
	select {
	case s <- struct{}{}:
	default:
	}
}
