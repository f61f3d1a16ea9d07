// Package gateway feeds Gateway API objects and RoutePolicies to the cluster's translation, gives each Gateway
// its proxies, and writes their status. Each kind starts when its CRD is there.
package gateway

import (
	"context"
	"errors"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"knative.dev/pkg/configmap"
	"knative.dev/pkg/controller"
	"knative.dev/pkg/logging"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"lintel.dev/lintel/pkg/internal/live"
	"lintel.dev/lintel/pkg/internal/serving"
	"lintel.dev/lintel/pkg/internal/translate"
	"lintel.dev/lintel/pkg/sharedmain"
)

const (
	// queueName is part of the Lease's name: to change it means two leaders during a rollout.
	queueName = "gateway"
	workers   = 8
)

// NewController must come after ingress.NewController, whose translation it shares.
func NewController(ctx context.Context, _ configmap.Watcher) *controller.Impl {
	shared, process := live.SharedFrom(ctx), sharedmain.FromContext(ctx)
	if shared.Translation == nil {
		process.Fail(errors.New("the Gateway controller needs the Ingress controller before it"))
		return nil
	}
	logger := logging.FromContext(ctx).Named(queueName)
	ctx = logging.WithLogger(ctx, logger)

	kinds := &dispatcher{}
	impl := controller.NewContext(ctx, kinds, controller.ControllerOptions{WorkQueueName: queueName, Concurrency: workers, Logger: live.QueueLogger(logger)})
	kinds.enqueue = func(key translate.Key) { impl.EnqueueSlowKey(live.QueueKey(key)) }
	enqueue := func(key translate.Key) {
		if kinds.has(key.Kind) {
			impl.EnqueueKey(live.QueueKey(key))
		}
	}

	w := &writer{
		translation:     shared.Translation,
		controllerName:  gatewayv1.GatewayController(shared.Options.GatewayController),
		sharedAddresses: shared.Addresses,
		now:             time.Now,
	}
	shared.Translation.Listen(live.Listener{All: kinds.enqueueAll, Object: enqueue})
	serving.From(ctx).Notify(func() { w.waiting.Drain(enqueue) })

	s := &starter{shared: shared, writer: w, kinds: kinds, enqueue: enqueue}
	// Kinds that are installed now are part of the first delivery. Without them it would take their routes from live proxies.
	if err := s.startInstalled(ctx); err != nil && ctx.Err() == nil {
		process.Fail(fmt.Errorf("setting up the Gateway controller: %w", err))
	}
	process.Go("watching for CRDs", func(context.Context) error { return s.run(ctx) })
	return impl
}

func keyOf(kind string, name types.NamespacedName) translate.Key {
	return translate.Key{Kind: kind, Namespace: name.Namespace, Name: name.Name}
}
