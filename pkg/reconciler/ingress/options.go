package ingress

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/util/validation"
	"knative.dev/pkg/injection"

	"lintel.dev/lintel/pkg/internal/finding"
	"lintel.dev/lintel/pkg/internal/flags"
	"lintel.dev/lintel/pkg/internal/live"
	"lintel.dev/lintel/pkg/sharedmain"
)

// Options are ingress-nginx's flags, which NewController needs.
type Options struct {
	set    *pflag.FlagSet
	config *flags.Config
	http3  *bool
	// notes are about the flags themselves, and are logged at start.
	notes []finding.Finding
}

var _ sharedmain.Options = (*Options)(nil)

type optionsKey struct{}

// AddFlags implements sharedmain.Options.
func (o *Options) AddFlags(set *pflag.FlagSet) {
	o.set, o.config = set, flags.Defaults()
	o.config.Register(set)
	o.addGates()
}

func (o *Options) addGates() { o.http3 = sharedmain.Gate(o.set, "HTTP3", false) }

// Configure implements sharedmain.Options.
func (o *Options) Configure(ctx context.Context, process *sharedmain.Config) (context.Context, error) {
	if err := o.config.Complete(); err != nil {
		return nil, err
	}
	o.notes = flags.Notes(o.set)
	if name := "post-shutdown-grace-period"; o.set.Changed(name) {
		o.notes = append(o.notes, finding.Finding{
			Object: flags.Object(name), Severity: finding.Note, Message: "the controller serves no traffic", Fix: "give this flag to the proxy",
		})
	}
	process.HealthHost, process.HealthPort = o.config.Process.HealthHost, int(o.config.Process.HealthPort)
	process.HealthPath = o.config.Translate.HealthCheckPath
	process.ShutdownDelay = o.config.Process.ShutdownGrace
	return o.apply(ctx, process)
}

// apply carries over the flags that mean the same with the proxy in this process and without.
func (o *Options) apply(ctx context.Context, process *sharedmain.Config) (context.Context, error) {
	config := o.config
	config.Translate.HTTP3 = *o.http3
	if !config.Election.Disabled && len(validation.IsDNS1123Subdomain(strings.ToLower(config.Election.ID))) > 0 {
		return nil, fmt.Errorf("--election-id %q cannot be part of a Lease's name; use letters, digits, hyphens and dots", config.Election.ID)
	}
	// The id is only a part of the Lease's name, so ingress-nginx can run beside us with the same one.
	process.Election = sharedmain.Election{Disabled: config.Election.Disabled, Group: config.Election.ID, LeaseDuration: config.Election.TTL}

	process.Cluster.Kubeconfig = config.Cluster.Kubeconfig
	process.Cluster.APIServer, process.Cluster.CAFile = config.Cluster.APIServer, config.Cluster.CAFile
	process.ProfilerHost, process.ProfilerPort = config.Process.ProfilerAddress.String(), int(config.Process.ProfilerPort)
	process.Profiling = config.Process.Profiling && o.set.Changed("profiling")
	process.Debug = config.Process.Debug()

	ctx = injection.WithNamespaceScope(ctx, config.Translate.WatchNamespace)
	return context.WithValue(live.WithShared(ctx), optionsKey{}, o), nil
}
