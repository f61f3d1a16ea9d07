// Package trust is the entry point of the trust controller.
package trust

import (
	"context"

	"github.com/spf13/pflag"
	"knative.dev/pkg/injection"

	meshinformer "lintel.dev/lintel/pkg/client/trust/injection/informers/trust/v1alpha1/mesh"
	injectioninformer "lintel.dev/lintel/pkg/client/trust/injection/informers/trust/v1alpha1/workloadinjection"
	"lintel.dev/lintel/pkg/internal/hook"
	"lintel.dev/lintel/pkg/internal/mesh/controlplane"
	"lintel.dev/lintel/pkg/internal/restart"
	"lintel.dev/lintel/pkg/reconciler/mesh"
	"lintel.dev/lintel/pkg/sharedmain"
)

// Options returns the options of every part of the program.
func Options() []sharedmain.Options {
	return []sharedmain.Options{
		informers{meshinformer.WithInformer, injectioninformer.WithInformer},
		&mesh.Options{},
		&controlplane.Options{},
		&restart.Options{},
		&hook.Options{ //nolint:gosec // These are names.
			Service: "lintel-trust", Secret: "lintel-trust-webhook-certs",
			Validation: "validation.trust.lintel.dev", Defaulting: "defaulting.trust.lintel.dev",
		},
	}
}

// informers are those of the group, which do not register themselves on import.
type informers []injection.InformerInjector

func (informers) AddFlags(*pflag.FlagSet) {}

func (i informers) Configure(ctx context.Context, _ *sharedmain.Config) (context.Context, error) {
	for _, informer := range i {
		injection.Default.RegisterInformer(informer)
	}
	return ctx, nil
}
