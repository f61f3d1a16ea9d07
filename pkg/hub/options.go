// Package hub is the entry point of the hub: its flags, its informers and its webhooks.
package hub

import (
	"context"
	"errors"
	"fmt"
	"net/url"

	"github.com/spf13/pflag"
	"knative.dev/pkg/injection"

	"lintel.dev/lintel/pkg/apis/fleet/v1alpha1"
	"lintel.dev/lintel/pkg/client/fleet/informers/externalversions"
	fleetclient "lintel.dev/lintel/pkg/client/fleet/injection/client"
	"lintel.dev/lintel/pkg/client/fleet/injection/informers/factory"
	"lintel.dev/lintel/pkg/client/fleet/injection/informers/fleet/v1alpha1/assignment"
	"lintel.dev/lintel/pkg/client/fleet/injection/informers/fleet/v1alpha1/bundle"
	"lintel.dev/lintel/pkg/client/fleet/injection/informers/fleet/v1alpha1/bundlerevision"
	"lintel.dev/lintel/pkg/client/fleet/injection/informers/fleet/v1alpha1/site"
	"lintel.dev/lintel/pkg/internal/fleet/hubenv"
	"lintel.dev/lintel/pkg/internal/hook"
	"lintel.dev/lintel/pkg/sharedmain"
)

var informers = []injection.InformerInjector{site.WithInformer, bundle.WithInformer, bundlerevision.WithInformer, assignment.WithInformer}

// Options are the hub's flags.
type Options struct {
	settings hubenv.Settings
	webhook  hook.Options
}

var _ sharedmain.Options = (*Options)(nil)

// AddFlags implements sharedmain.Options.
func (o *Options) AddFlags(flags *pflag.FlagSet) {
	o.settings.Credential = v1alpha1.CredentialCertificate
	flags.Var(&o.settings.Credential, "credential", "What new Sites get: Certificate, or Token if this cluster signs no client certificates.")
	flags.DurationVar(&o.settings.CredentialLifetime, "credential-lifetime", v1alpha1.DefaultCredentialLifetime, "How long the credentials of new Sites last.")
	flags.StringVar(&o.settings.RecoveryURL, "recovery-url", "", "Where sites reach --recovery-port. Without it, a site whose credential has expired must join anew.")
	flags.Uint16Var(&o.settings.RecoveryPort, "recovery-port", 8080, "Port of the recovery endpoint.")
	o.webhook = hook.Options{ //nolint:gosec // These are names.
		Service: "lintel-hub", Secret: "lintel-hub-certs",
		Validation: "validation.fleet.lintel.dev", Defaulting: "defaulting.fleet.lintel.dev",
	}
	o.webhook.AddFlags(flags)
}

// Configure implements sharedmain.Options.
func (o *Options) Configure(ctx context.Context, config *sharedmain.Config) (context.Context, error) {
	if lifetime := o.settings.CredentialLifetime; lifetime < v1alpha1.MinCredentialLifetime || lifetime > v1alpha1.MaxCredentialLifetime {
		return nil, fmt.Errorf("--credential-lifetime=%v: give a duration from 10m to 8760h", lifetime)
	}
	if text := o.settings.RecoveryURL; text != "" {
		parsed, err := url.Parse(text)
		if err != nil || parsed.Scheme != "http" && parsed.Scheme != "https" || parsed.Host == "" || parsed.User != nil || parsed.RawQuery+parsed.Fragment != "" {
			return nil, errors.New("--recovery-url: give an http or https URL, with no user, query or fragment")
		}
	}

	hubenv.Register(injection.Default, o.settings)
	injection.Default.RegisterInformerFactory(func(ctx context.Context) context.Context {
		return context.WithValue(ctx, factory.Key{},
			externalversions.NewSharedInformerFactoryWithOptions(fleetclient.Get(ctx), 0, externalversions.WithTransform(hubenv.DropManagedFields)))
	})
	for _, informer := range informers {
		injection.Default.RegisterInformer(informer)
	}
	return o.webhook.Configure(ctx, config)
}
