// Package admission is the entry point of the webhook.
package admission

import (
	"context"

	"github.com/spf13/pflag"

	"lintel.dev/lintel/pkg/internal/flags"
	"lintel.dev/lintel/pkg/internal/hook"
	"lintel.dev/lintel/pkg/sharedmain"
)

// Options are the webhook's flags: its own, and those of the controller that bear on translation.
// Give both programs the same values, or they will judge an object differently.
type Options struct {
	controller *flags.Config
	http3      *bool
	server     hook.Options
}

var _ sharedmain.Options = (*Options)(nil)

type optionsKey struct{}

// AddFlags implements sharedmain.Options.
func (o *Options) AddFlags(set *pflag.FlagSet) {
	o.controller = flags.Defaults()
	o.controller.RegisterTranslation(set)
	// The two programs share their environment, and an unknown gate would stop this one.
	o.http3 = sharedmain.Gate(set, "HTTP3", false)
	o.server = hook.Options{ //nolint:gosec // These are names.
		Service: "lintel-webhook", Secret: "lintel-webhook-certs",
		Validation: "validation.webhook.lintel.dev", Defaulting: "defaulting.webhook.lintel.dev",
	}
	o.server.AddFlags(set)
}

// Configure implements sharedmain.Options.
func (o *Options) Configure(ctx context.Context, config *sharedmain.Config) (context.Context, error) {
	if err := o.controller.Complete(); err != nil {
		return nil, err
	}
	o.controller.Translate.HTTP3 = *o.http3
	config.HealthHost, config.HealthPort = o.controller.Process.HealthHost, int(o.controller.Process.HealthPort)
	return o.server.Configure(context.WithValue(ctx, optionsKey{}, o), config)
}
