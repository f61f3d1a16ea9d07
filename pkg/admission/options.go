// Package admission is the entry point of the webhook.
package admission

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
	"lintel.dev/lintel/pkg/internal/flags"
	"lintel.dev/lintel/pkg/sharedmain"
)

const (
	// quietPeriod is how long after the last request a stopping webhook goes on listening.
	quietPeriod = 5 * time.Second
	// certificateCheck is how often the certificate's age is looked at. The library has no timer of its own.
	certificateCheck = time.Hour
)

// Options are the webhook's flags: its own, and those of the controller that bear on translation.
// Give both programs the same values, or they will judge an object differently.
type Options struct {
	controller *flags.Config
	http3      *bool
	port       uint16
	service    string
	secret     string
	validation string
	defaulting string
}

var _ sharedmain.Options = (*Options)(nil)

type optionsKey struct{}

// AddFlags implements sharedmain.Options.
func (o *Options) AddFlags(set *pflag.FlagSet) {
	o.controller = flags.Defaults()
	o.controller.RegisterTranslation(set)
	// The two programs share their environment, and an unknown gate would stop this one.
	o.http3 = sharedmain.Gate(set, "HTTP3", false)
	set.Uint16Var(&o.port, "admission-port", 8443, "Port on which the API server calls the webhook.")
	set.StringVar(&o.service, "admission-service", "lintel-webhook", "Service of the webhook, for the name in its certificate.")
	set.StringVar(&o.secret, "admission-secret", "lintel-webhook-certs", "Secret in which the webhook keeps its certificate.")
	set.StringVar(&o.validation, "admission-validation", "validation.webhook.lintel.dev",
		"ValidatingWebhookConfiguration whose CA bundles the webhook fills in.")
	set.StringVar(&o.defaulting, "admission-defaulting", "defaulting.webhook.lintel.dev",
		"MutatingWebhookConfiguration whose CA bundles the webhook fills in.")
}

// Configure implements sharedmain.Options.
func (o *Options) Configure(ctx context.Context, config *sharedmain.Config) (context.Context, error) {
	if err := o.controller.Complete(); err != nil {
		return nil, err
	}
	o.controller.Translate.HTTP3 = *o.http3
	// To knative.dev/pkg, no Secret means plain HTTP.
	if o.secret == "" {
		return nil, errors.New("--admission-secret is empty; name the Secret for the webhook's certificate")
	}
	config.HealthHost, config.HealthPort = o.controller.Process.HealthHost, int(o.controller.Process.HealthPort)

	// The library's own factory would watch every Secret of the namespace, the stream's key among them.
	injection.Default.RegisterInformerFactory(func(ctx context.Context) context.Context {
		return context.WithValue(ctx, systemfactory.Key{}, informers.NewSharedInformerFactoryWithOptions(
			kubeclient.Get(ctx), certificateCheck, informers.WithNamespace(system.Namespace()), informers.WithTweakListOptions(feed.Named(o.secret))))
	})
	ctx = webhook.WithOptions(ctx, webhook.Options{ServiceName: o.service, SecretName: o.secret, Port: int(o.port), GracePeriod: quietPeriod})
	return context.WithValue(ctx, optionsKey{}, o), nil
}
