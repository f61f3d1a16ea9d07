// Package stream connects the controller to its proxies. It serves the delivery
// stream, keeps the stream's certificate, and publishes what `lintel status` shows.
package stream

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/spf13/pflag"
	"knative.dev/pkg/system"

	"lintel.dev/lintel/pkg/internal/delivery/server"
	"lintel.dev/lintel/pkg/internal/diagnostics"
	"lintel.dev/lintel/pkg/internal/overview"
	"lintel.dev/lintel/pkg/internal/serving"
	"lintel.dev/lintel/pkg/sharedmain"
)

// Options are the flags of the stream.
type Options struct {
	port           uint16
	serviceAccount string
	service        string
	diagnostics    diagnostics.Port
	trafficPeriod  time.Duration
	flags          *pflag.FlagSet

	server *server.Server
}

var _ sharedmain.Options = (*Options)(nil)

type optionsKey struct{}

// ProxyAccount returns the name of the Ingress proxies' ServiceAccount.
func ProxyAccount(ctx context.Context) string {
	return ctx.Value(optionsKey{}).(*Options).serviceAccount
}

// AddFlags implements sharedmain.Options.
func (o *Options) AddFlags(flags *pflag.FlagSet) {
	flags.Uint16Var(&o.port, "delivery-port", 9443, "Port on which proxies open their streams.")
	flags.StringVar(&o.serviceAccount, "proxy-service-account", "lintel-proxy",
		"ServiceAccount, in the controller's namespace, of the Ingress proxies.")
	flags.StringVar(&o.service, "proxy-service", "lintel-proxy",
		"Service, in the controller's namespace, whose ready pods must all have a change before it counts as served. "+
			"If empty, only the proxies that are connected must.")
	flags.DurationVar(&o.trafficPeriod, "traffic-period", overview.Heartbeat,
		"How often the leader publishes the proxies' counts by host, by which a fleet's agent judges a change. From 1s to 15s.")
	o.diagnostics.AddFlag(flags)
	o.flags = flags
}

// Configure implements sharedmain.Options. It makes the stream the proxies that other constructors deliver to.
func (o *Options) Configure(ctx context.Context, _ *sharedmain.Config) (context.Context, error) {
	if o.serviceAccount == "" {
		return nil, errors.New("--proxy-service-account is empty; name the ServiceAccount of the proxies")
	}
	if o.trafficPeriod < time.Second || o.trafficPeriod > overview.Heartbeat {
		return nil, fmt.Errorf("--traffic-period is %s; give from 1s to %s", o.trafficPeriod, overview.Heartbeat)
	}
	name := system.PodName()
	if name == "" {
		var err error
		if name, err = os.Hostname(); err != nil {
			return nil, fmt.Errorf("naming this replica (set POD_NAME): %w", err)
		}
	}
	o.server = server.New(name)
	return context.WithValue(serving.With(ctx, o.server), optionsKey{}, o), nil
}
