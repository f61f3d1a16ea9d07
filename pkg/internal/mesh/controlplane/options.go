package controlplane

import (
	"context"
	"fmt"

	"github.com/spf13/pflag"

	"lintel.dev/lintel/pkg/apis/trust/v1alpha1"
	"lintel.dev/lintel/pkg/sharedmain"
)

// Options are the installer's flags.
type Options struct{ registry, directory string }

type optionsKey struct{}

// AddFlags implements sharedmain.Options.
func (o *Options) AddFlags(flags *pflag.FlagSet) {
	flags.StringVar(&o.registry, "registry", "", "Registry and path of Linkerd's images, for a Mesh that names none.")
	flags.StringVar(&o.directory, "manifests-dir", "/etc/lintel/manifests", "Folder below which a Mesh may name manifests.")
}

// Configure implements sharedmain.Options.
func (o *Options) Configure(ctx context.Context, _ *sharedmain.Config) (context.Context, error) {
	if err := v1alpha1.ValidateRegistry(o.registry); err != nil {
		return nil, fmt.Errorf("--registry %q: %s", o.registry, err.Details)
	}
	return context.WithValue(ctx, optionsKey{}, o), nil
}
