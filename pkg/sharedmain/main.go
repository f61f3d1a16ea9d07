// Package sharedmain is the common main of Lintel's controllers and webhooks, and of any that others build beside them.
//
// It is composed from the parts of knative.dev/pkg and takes the same constructors as that module's own sharedmain.
// Unlike it, this one follows config-logging and config-observability live, answers probes before the API server does,
// and returns errors instead of exiting from deep inside.
package sharedmain

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/pflag"
	"knative.dev/pkg/injection"
	"knative.dev/pkg/signals"

	"lintel.dev/lintel/pkg/internal/envflag"
	"lintel.dev/lintel/pkg/internal/version"
)

// Main runs the constructors' controllers until SIGTERM or SIGINT, and exits with status 1 on the first error.
func Main(name string, constructors ...injection.ControllerConstructor) {
	With().Main(name, constructors...)
}

// Options are the flags of one part of a program.
type Options interface {
	// AddFlags declares flags and feature gates. A flag with the name of a standard one replaces it,
	// and Configure must then carry its value into the Config.
	AddFlags(*pflag.FlagSet)
	// Configure is called once the flags are parsed. It may change the Config, and returns the context
	// from which that of the informers and constructors derives.
	Configure(context.Context, *Config) (context.Context, error)
}

// Program is a main with flags of its own.
type Program struct{ options []Options }

// With returns a Program that takes the given options.
func With(options ...Options) Program { return Program{options} }

// Main is like the function Main.
func (p Program) Main(name string, constructors ...injection.ControllerConstructor) {
	if err := p.run(signals.NewContext(), name, os.Args[1:], constructors); err != nil {
		fmt.Fprintf(os.Stderr, "%s: %v\n", name, err)
		os.Exit(1)
	}
}

func (p Program) run(ctx context.Context, name string, args []string, constructors []injection.ControllerConstructor) error {
	config := DefaultConfig()
	flags := pflag.NewFlagSet(name, pflag.ContinueOnError)
	for _, options := range p.options {
		options.AddFlags(flags)
	}
	config.AddFlags(flags)
	if flags.Lookup("version") == nil {
		flags.Bool("version", false, "Print the version and exit.")
	}

	switch err := flags.Parse(args); {
	case errors.Is(err, pflag.ErrHelp):
		return nil
	case err != nil:
		return fmt.Errorf("%w; see --help", err)
	case flags.NArg() > 0:
		return fmt.Errorf("unexpected argument %q; see --help", flags.Arg(0))
	}
	// Before the environment is read, where LINTEL_VERSION is more likely to hold a release's name.
	if flags.Lookup("version").Value.String() == "true" {
		fmt.Println(name, version.String())
		return nil
	}
	if err := envflag.Apply(flags); err != nil {
		return err
	}

	for _, options := range p.options {
		var err error
		if ctx, err = options.Configure(ctx, config); err != nil {
			return err
		}
	}
	return New(name, config).Run(ctx, constructors...)
}
