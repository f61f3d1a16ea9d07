// Package hook serves a program's admission webhooks, with rights to one Secret and one registration of each kind.
// The program needs Options among its options, and knative's certificates.NewController among its constructors.
package hook

import (
	"context"
	"errors"
	"time"

	"github.com/spf13/pflag"
	"k8s.io/client-go/informers"
	kubeclient "knative.dev/pkg/client/injection/kube/client"
	"knative.dev/pkg/injection"
	systemfactory "knative.dev/pkg/injection/clients/namespacedkube/informers/factory"
	"knative.dev/pkg/system"
	"knative.dev/pkg/webhook"

	"lintel.dev/lintel/pkg/internal/feed"
	"lintel.dev/lintel/pkg/sharedmain"
)

const (
	// quietPeriod is how long after the last request a stopping webhook goes on listening.
	quietPeriod = 5 * time.Second
	// certificateCheck is how often the certificate's age is looked at. The library has no timer of its own.
	certificateCheck = time.Hour
)

// Options name the webhook's objects. What they hold before AddFlags is the flags' defaults.
type Options struct {
	Service, Secret        string
	Validation, Defaulting string
	port                   uint16
}

var _ sharedmain.Options = (*Options)(nil)

type optionsKey struct{}

// AddFlags implements sharedmain.Options.
func (o *Options) AddFlags(set *pflag.FlagSet) {
	set.Uint16Var(&o.port, "admission-port", 8443, "Port on which the API server calls the webhook.")
	set.StringVar(&o.Service, "admission-service", o.Service, "Service of the webhook, for the name in its certificate.")
	set.StringVar(&o.Secret, "admission-secret", o.Secret, "Secret in which the webhook keeps its certificate.")
	set.StringVar(&o.Validation, "admission-validation", o.Validation, "ValidatingWebhookConfiguration whose CA bundles the webhook fills in.")
	set.StringVar(&o.Defaulting, "admission-defaulting", o.Defaulting, "MutatingWebhookConfiguration whose CA bundles the webhook fills in.")
}

// Configure implements sharedmain.Options.
func (o *Options) Configure(ctx context.Context, _ *sharedmain.Config) (context.Context, error) {
	// To knative.dev/pkg, no Secret means plain HTTP.
	if o.Secret == "" {
		return nil, errors.New("--admission-secret is empty; name the Secret for the webhook's certificate")
	}

	// The library's own factory would watch every Secret of the namespace, the stream's key among them.
	injection.Default.RegisterInformerFactory(func(ctx context.Context) context.Context {
		return context.WithValue(ctx, systemfactory.Key{}, informers.NewSharedInformerFactoryWithOptions(
			kubeclient.Get(ctx), certificateCheck, informers.WithNamespace(system.Namespace()), informers.WithTweakListOptions(feed.Named(o.Secret))))
	})
	ctx = webhook.WithOptions(ctx, webhook.Options{ServiceName: o.Service, SecretName: o.Secret, Port: int(o.port), GracePeriod: quietPeriod})
	return context.WithValue(ctx, optionsKey{}, o), nil
}
