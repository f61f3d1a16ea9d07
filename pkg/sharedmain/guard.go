package sharedmain

import (
	"context"
	"fmt"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/trace"
	"k8s.io/apimachinery/pkg/types"
	"knative.dev/pkg/controller"
	"knative.dev/pkg/reconciler"
)

// guarded gives each reconcile a span, a deadline and an end at shutdown, and turns its panic into an error,
// so that the key is retried with back-off while all others carry on.
type guarded struct {
	inner   controller.Reconciler
	queue   string
	tracer  trace.Tracer
	running context.Context
}

// guardedLeader is guarded for a reconciler that takes part in election.
type guardedLeader struct {
	guarded
	reconciler.LeaderAware
	fail func(error)
}

func (p *Process) guard(ctx context.Context, impl *controller.Impl) controller.Reconciler {
	g := guarded{inner: impl.Reconciler, queue: impl.Name, tracer: otel.Tracer("lintel.dev/lintel/pkg/sharedmain"), running: ctx}
	if aware, ok := impl.Reconciler.(reconciler.LeaderAware); ok {
		return guardedLeader{guarded: g, LeaderAware: aware, fail: p.Fail}
	}
	return g
}

func (g guarded) Reconcile(ctx context.Context, key string) error {
	// The queue is drained at shutdown, when the Lease may already be another replica's.
	if g.running.Err() != nil {
		return controller.NewSkipKey(key)
	}
	ctx, cancel := context.WithTimeout(ctx, reconciler.DefaultTimeout)
	defer cancel()
	defer context.AfterFunc(g.running, cancel)()

	ctx, span := g.tracer.Start(ctx, "reconcile "+g.queue, trace.WithAttributes(attribute.String("key", key)))
	defer span.End()
	err := recovered(func() error { return g.inner.Reconcile(ctx, key) })
	if requeue, _ := controller.IsRequeueKey(err); err != nil && !requeue && !controller.IsSkipKey(err) {
		span.SetStatus(codes.Error, err.Error())
	}
	return err
}

// Promote stops the process in good order on an error, where the elector would exit on the spot.
func (g guardedLeader) Promote(bucket reconciler.Bucket, enqueue func(reconciler.Bucket, types.NamespacedName)) error {
	if err := recovered(func() error { return g.LeaderAware.Promote(bucket, enqueue) }); err != nil {
		g.fail(fmt.Errorf("promoting controller %s: %w", g.queue, err))
	}
	return nil
}
