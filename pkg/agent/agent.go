// Package agent is the entry point of the agent.
package agent

import (
	"context"
	"fmt"
	"time"

	"github.com/spf13/pflag"
	"go.opencensus.io/stats/view"
	kubeclient "knative.dev/pkg/client/injection/kube/client"
	"knative.dev/pkg/configmap"
	"knative.dev/pkg/controller"
	"knative.dev/pkg/injection"
	"knative.dev/pkg/system"

	"lintel.dev/lintel/pkg/internal/agent/link"
	"lintel.dev/lintel/pkg/internal/agent/work"
	"lintel.dev/lintel/pkg/internal/gauge"
	"lintel.dev/lintel/pkg/sharedmain"
)

// Options are the agent's flags.
type Options struct {
	work      work.Options
	heartbeat time.Duration
}

var _ sharedmain.Options = (*Options)(nil)

type optionsKey struct{}

// AddFlags implements sharedmain.Options.
func (o *Options) AddFlags(flags *pflag.FlagSet) {
	o.work = work.DefaultOptions()
	o.work.AddFlags(flags)
	flags.DurationVar(&o.heartbeat, "heartbeat", link.MaxHeartbeat, "How often the hub hears from this site, from 1s to 15s.")
}

// Configure implements sharedmain.Options.
func (o *Options) Configure(ctx context.Context, _ *sharedmain.Config) (context.Context, error) {
	if o.heartbeat < time.Second || o.heartbeat > link.MaxHeartbeat {
		return nil, fmt.Errorf("--heartbeat=%v: give a duration from 1s to %v", o.heartbeat, link.MaxHeartbeat)
	}
	return context.WithValue(ctx, optionsKey{}, o), nil
}

// NewController needs Options among the program's options. It adds no liveness check: no outage is mended by a restart.
func NewController(ctx context.Context, _ configmap.Watcher) *controller.Impl {
	options, process, kube := ctx.Value(optionsKey{}).(*Options), sharedmain.FromContext(ctx), kubeclient.Get(ctx)
	site, err := work.Connect(injection.GetConfig(ctx), system.Namespace(), options.work)
	if err != nil {
		process.Fail(err)
		return nil
	}
	worker := work.New(site, options.work)
	hub := link.New(link.Options{
		Secrets:   kube.CoreV1().Secrets(site.Home()),
		Heartbeat: options.heartbeat,
		Observer:  newObserver(ctx),
		Check:     preflight{kube: kube, home: site.Home(), options: options.work}.check,
		Follow:    worker.Follow,
	})
	process.Go("running Bundles", worker.Run)
	process.Go("keeping in touch with the hub", func(ctx context.Context) error {
		if err := view.Register(views...); err != nil {
			return err
		}
		return hub.Run(ctx)
	})
	process.Go("measuring the link to the hub", func(ctx context.Context) error { return gauge.Export(ctx, gauges{hub}) })
	process.AddReadyCheck("local-copy", worker.Ready)
	process.AddReadyCheck("cluster", func() error { return hub.State().Cluster })
	process.AddReadyCheck("hub", func() error { return hub.State().Hub })
	return nil
}
