// Package stream connects the controller to its proxies. It serves the delivery
// stream, keeps the stream's certificate, and publishes what `lintel status` shows.
package stream

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/pflag"
	"knative.dev/pkg/system"

	"lintel.dev/lintel/pkg/internal/delivery/server"
	"lintel.dev/lintel/pkg/internal/diagnostics"
	"lintel.dev/lintel/pkg/internal/serving"
	"lintel.dev/lintel/pkg/sharedmain"
)

// Options are the flags of the stream.
type Options struct {
	port           uint16
	serviceAccount string
	service        string
	diagnostics    diagnostics.Port

	server *server.Server
}

var _ sharedmain.Options = (*Options)(nil)

type optionsKey struct{}

// AddFlags implements sharedmain.Options.
func (o *Options) AddFlags(flags *pflag.FlagSet) {
	flags.Uint16Var(&o.port, "delivery-port", 9443, "Port on which proxies open their streams.")
	flags.StringVar(&o.serviceAccount, "proxy-service-account", "lintel-proxy",
		"ServiceAccount, in the controller's namespace, of the Ingress proxies.")
	flags.StringVar(&o.service, "proxy-service", "lintel-proxy",
		"Service, in the controller's namespace, whose ready pods must all have a change before it counts as served. "+
			"If empty, only the proxies that are connected must.")
	o.diagnostics.AddFlag(flags)
}

// Configure implements sharedmain.Options. It makes the stream the proxies that other constructors deliver to.
func (o *Options) Configure(ctx context.Context, _ *sharedmain.Config) (context.Context, error) {
	if o.serviceAccount == "" {
		return nil, errors.New("--proxy-service-account is empty; name the ServiceAccount of the proxies")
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
