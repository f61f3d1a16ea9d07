package mesh

import (
	"context"
	"fmt"
	"time"

	"github.com/spf13/pflag"

	"lintel.dev/lintel/pkg/sharedmain"
)

// Options are the flags of the Mesh controller.
type Options struct{ period time.Duration }

type optionsKey struct{}

// AddFlags implements sharedmain.Options.
func (o *Options) AddFlags(flags *pflag.FlagSet) {
	flags.DurationVar(&o.period, "mesh-period", 30*time.Second, "How often the certificates of a Mesh at rest are read.")
}

// Configure implements sharedmain.Options.
func (o *Options) Configure(ctx context.Context, _ *sharedmain.Config) (context.Context, error) {
	if o.period < time.Second || o.period > time.Hour {
		return nil, fmt.Errorf("--mesh-period is %v; it must be from 1s to 1h", o.period)
	}
	return context.WithValue(ctx, optionsKey{}, o), nil
}
