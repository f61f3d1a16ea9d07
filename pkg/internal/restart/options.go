package restart

import (
	"context"
	"fmt"
	"time"

	"github.com/spf13/pflag"

	"lintel.dev/lintel/pkg/sharedmain"
)

const defaultBackoff = 30 * time.Second

// Options are the flags of every Restarter in a program.
type Options struct {
	backoff time.Duration
}

type backoffKey struct{}

// AddFlags implements sharedmain.Options.
func (o *Options) AddFlags(flags *pflag.FlagSet) {
	flags.DurationVar(&o.backoff, "restart-backoff", defaultBackoff,
		"How long to wait before restarting a workload again that a restart did not cure. Each further wait is three times as long.")
}

// Configure implements sharedmain.Options.
func (o *Options) Configure(ctx context.Context, _ *sharedmain.Config) (context.Context, error) {
	if o.backoff <= 0 || o.backoff > time.Hour {
		return nil, fmt.Errorf("--restart-backoff is %v; it must be above zero, and at most 1h", o.backoff)
	}
	return context.WithValue(ctx, backoffKey{}, o.backoff), nil
}

func backoffFrom(ctx context.Context) time.Duration {
	if backoff, ok := ctx.Value(backoffKey{}).(time.Duration); ok {
		return backoff
	}
	return defaultBackoff
}
