// Package flags declares ingress-nginx's flags, and Lintel's additions to them,
// once. The controller, `lintel serve`, `lintel check` and the reference page
// all read this declaration.
package flags

import (
	"errors"
	"fmt"
	"net/netip"
	"strings"
	"time"

	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/types"

	"lintel.dev/lintel/pkg/internal/translate"
)

// Config holds what the flags decide. Start from Defaults, then call Register,
// parse, and call Complete.
type Config struct {
	Translate translate.Options
	Cluster   Cluster
	Election  Election
	Status    Status
	// Events is whether findings and syncs are recorded as Kubernetes events.
	Events bool
	// CompleteChains is whether missing intermediate certificates are downloaded.
	CompleteChains bool
	Process        Process
}

// Cluster says how to reach the API server. Empty means the pod's own ServiceAccount.
type Cluster struct {
	Kubeconfig string
	APIServer  string
	CAFile     string
}

// Election decides which replica writes status.
type Election struct {
	ID       string
	TTL      time.Duration
	Disabled bool
}

// Status decides which addresses are written to Ingresses.
type Status struct {
	Update         bool
	Service        types.NamespacedName
	UDPService     types.NamespacedName
	Addresses      []string
	NodeInternalIP bool
	Interval       time.Duration
}

// Process concerns the running program, and never reaches the model.
type Process struct {
	HealthHost      string
	HealthPort      uint16
	Profiling       bool
	ProfilerAddress netip.Addr
	ProfilerPort    uint16
	// ShutdownGrace is how long to go on serving, with failing probes, before the drain.
	ShutdownGrace time.Duration
	// Linger is how long to stay after the drain.
	Linger    time.Duration
	Verbosity int
	Version   bool
}

// Debug reports whether -v asks for debug logging, by ingress-nginx's threshold.
func (p Process) Debug() bool { return p.Verbosity >= 5 }

const (
	defaultElectionTTL = 30 * time.Second
	minStatusInterval  = 5 * time.Second
	// diagnosticsPort is where the proxy and the controller serve their dumps.
	diagnosticsPort = 10246
)

// Defaults returns ingress-nginx's defaults. A program may change them before Register.
func Defaults() *Config {
	return &Config{
		Translate: translate.DefaultOptions(),
		Election:  Election{ID: "ingress-controller-leader", TTL: defaultElectionTTL},
		Status:    Status{Update: true, Interval: time.Minute},
		Events:    true,
		Process: Process{
			HealthPort:      10254,
			Profiling:       true,
			ProfilerAddress: netip.AddrFrom4([4]byte{127, 0, 0, 1}),
			ProfilerPort:    10245,
			Linger:          10 * time.Second,
		},
	}
}

// Register declares every flag on fs, with the config's present values as the defaults.
func (c *Config) Register(fs *pflag.FlagSet) {
	for _, section := range c.Sections() {
		fs.AddFlagSet(section.Flags)
	}
}

// Complete reports every contradiction between the parsed flags, and fills in what follows from them.
func (c *Config) Complete() error {
	t := &c.Translate
	t.ReservedPorts = []uint16{c.Process.HealthPort, c.Process.ProfilerPort, diagnosticsPort}
	// ingress-nginx corrects these two without complaint, so its arguments may hold such values.
	c.Status.Interval = max(c.Status.Interval, minStatusInterval)
	if c.Election.TTL <= 0 {
		c.Election.TTL = defaultElectionTTL
	}

	var errs []error
	refuse := func(wrong bool, format string, args ...any) {
		if wrong {
			errs = append(errs, fmt.Errorf(format, args...))
		}
	}
	refuse(c.Status.Service.Name != "" && len(c.Status.Addresses) > 0,
		"--publish-service and --publish-status-address exclude each other; keep one")
	refuse(t.WatchNamespace != "" && t.NamespaceSelector != nil,
		"--watch-namespace and --watch-namespace-selector exclude each other; keep one")
	refuse(t.Metrics.PerUndefinedHost && !t.Metrics.PerHost,
		"--metrics-per-undefined-host needs --metrics-per-host=true")
	refuse(!strings.HasPrefix(t.HealthCheckPath, "/"),
		"--health-check-path %q must start with a slash", t.HealthCheckPath)
	refuse(t.AnnotationsPrefix == "" || strings.Contains(t.AnnotationsPrefix, "/"),
		"--annotations-prefix %q must be a domain, with no slash", t.AnnotationsPrefix)
	refuse(t.HTTPPort == t.HTTPSPort, "--http-port and --https-port are both %d; change one", t.HTTPPort)
	refuse(c.Process.HealthPort == t.HTTPPort || c.Process.HealthPort == t.HTTPSPort,
		"--healthz-port %d is also a traffic port; change one", c.Process.HealthPort)
	return errors.Join(errs...)
}
