package provisioner

import (
	"context"
	"fmt"
	"net"

	"github.com/spf13/pflag"

	"lintel.dev/lintel/pkg/sharedmain"
)

// Options are the flags that say how a Gateway's own proxies are run.
type Options struct {
	image, stream string
}

var _ sharedmain.Options = (*Options)(nil)

type optionsKey struct{}

// AddFlags implements sharedmain.Options.
func (o *Options) AddFlags(flags *pflag.FlagSet) {
	flags.StringVar(&o.image, "proxy-image", "", "Image of the proxies that a Gateway gets.")
	flags.StringVar(&o.stream, "delivery-address", "",
		"host:port at which those proxies find the controllers; empty is lintel-controller.NAMESPACE.svc:9443.")
}

// Configure implements sharedmain.Options.
func (o *Options) Configure(ctx context.Context, _ *sharedmain.Config) (context.Context, error) {
	if _, _, err := net.SplitHostPort(o.stream); o.stream != "" && err != nil {
		return nil, fmt.Errorf("--delivery-address %q: write host:port", o.stream)
	}
	return context.WithValue(ctx, optionsKey{}, o), nil
}
