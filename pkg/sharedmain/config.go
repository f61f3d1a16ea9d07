package sharedmain

import (
	"fmt"
	"regexp"
	"time"

	"github.com/spf13/pflag"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"lintel.dev/lintel/pkg/internal/health"
	"lintel.dev/lintel/pkg/internal/version"
)

// Config holds what a process reads once, at start. Begin with DefaultConfig.
type Config struct {
	// Cluster says how to reach the API server.
	Cluster Cluster
	// Election is the part of leader election that config-leader-election does not decide.
	Election Election

	// HealthHost and HealthPort are where probes and /metrics are served. An empty host is every address.
	HealthHost string
	HealthPort int
	// HealthPath is a second path for /healthz, or empty.
	HealthPath string
	// Health is for a command of Lintel's that serves a health port already. The three fields above are then not read.
	Health *health.Server

	// ProfilerHost and ProfilerPort are where /debug/pprof/ is served while profiling is on.
	ProfilerHost string
	ProfilerPort int
	// Profiling turns profiling on while config-observability does not say.
	Profiling bool
	// Debug makes debug the log level while config-logging does not say.
	Debug bool

	// ShutdownDelay is how long everything keeps running, with failing probes, after the signal to stop.
	ShutdownDelay time.Duration

	// Flags are logged at start, and hold the feature gates. AddFlags sets this field.
	Flags *pflag.FlagSet
}

// Cluster names an API server and the credentials for it.
type Cluster struct {
	// REST is used as it is when set, and the other fields are then not read.
	REST *rest.Config
	// Kubeconfig is a file. Without one, $KUBECONFIG, ~/.kube/config and the pod's ServiceAccount are tried in turn.
	Kubeconfig string
	// APIServer replaces the server's URL, and CAFile then replaces its certificate authority.
	APIServer, CAFile string
	// QPS and Burst limit requests. With a QPS of 0, only the API server's own priority and fairness does.
	QPS   float32
	Burst int
}

// DefaultConfig returns the defaults of the standard flags.
func DefaultConfig() *Config {
	return &Config{
		Cluster:      Cluster{Burst: 100},
		Election:     Election{LeaseDuration: defaultLeaseDuration},
		HealthPort:   10254,
		ProfilerHost: "127.0.0.1",
		ProfilerPort: 10245,
	}
}

// AddFlags declares those of the standard flags that the set does not have yet.
func (c *Config) AddFlags(flags *pflag.FlagSet) {
	standard := pflag.NewFlagSet("", pflag.ContinueOnError)
	standard.StringVar(&c.Cluster.Kubeconfig, "kubeconfig", c.Cluster.Kubeconfig, "Credentials file, for running outside the cluster.")
	standard.StringVar(&c.Cluster.APIServer, "apiserver-host", c.Cluster.APIServer, "URL of the API server, in place of the credentials' own.")
	standard.StringVar(&c.Cluster.CAFile, "certificate-authority", c.Cluster.CAFile, "CA file for --apiserver-host.")
	standard.Float32Var(&c.Cluster.QPS, "kube-api-qps", c.Cluster.QPS, "Most requests a second to the API server; 0 leaves the limit to the server.")
	standard.IntVar(&c.Cluster.Burst, "kube-api-burst", c.Cluster.Burst, "Most requests at once under --kube-api-qps.")
	standard.BoolVar(&c.Election.Disabled, "disable-leader-election", c.Election.Disabled, "Take no Lease, and act as the leader.")
	standard.StringVar(&c.HealthHost, "healthz-host", c.HealthHost, "Address for probes and /metrics; empty is every address.")
	standard.IntVar(&c.HealthPort, "healthz-port", c.HealthPort, "Port for probes and /metrics.")
	standard.StringVar(&c.ProfilerHost, "profiler-address", c.ProfilerHost, "Address of the Go profiler, while it is on.")
	standard.IntVar(&c.ProfilerPort, "profiler-port", c.ProfilerPort, "Port of the Go profiler, while it is on.")
	flags.AddFlagSet(standard)
	gatesOf(flags)
	c.Flags = flags
}

func (c Cluster) restConfig(program string) (*rest.Config, error) {
	if c.REST != nil {
		return rest.CopyConfig(c.REST), nil
	}
	if c.QPS < 0 || c.QPS > 0 && c.Burst < 1 {
		return nil, fmt.Errorf("--kube-api-qps=%v with --kube-api-burst=%d: give a rate of 0 or more, and a burst of 1 or more", c.QPS, c.Burst)
	}

	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath = c.Kubeconfig
	overrides := &clientcmd.ConfigOverrides{}
	if c.APIServer != "" {
		overrides.ClusterInfo.Server, overrides.ClusterInfo.CertificateAuthority = c.APIServer, c.CAFile
	}
	config, err := c.load(rules, overrides)
	if err != nil {
		return nil, fmt.Errorf("reading the cluster's credentials (see --kubeconfig): %w", err)
	}

	config.UserAgent = "lintel-" + program + "/" + version.String()
	config.QPS, config.Burst = c.QPS, c.Burst
	if c.QPS == 0 {
		config.QPS = -1 // To client-go, 0 means 5.
	}
	return config, nil
}

func (c Cluster) load(rules *clientcmd.ClientConfigLoadingRules, overrides *clientcmd.ConfigOverrides) (*rest.Config, error) {
	file, err := rules.Load()
	if err != nil {
		return nil, err
	}
	if len(file.Clusters) > 0 {
		return clientcmd.NewNonInteractiveClientConfig(*file, "", overrides, rules).ClientConfig()
	}
	// Left to itself, clientcmd would drop the pod's token when given a server.
	config, err := rest.InClusterConfig()
	switch {
	case c.APIServer == "":
		return config, err
	case err != nil:
		config = &rest.Config{}
	}
	config.Host = c.APIServer
	if c.CAFile != "" {
		config.CAFile = c.CAFile
	}
	return config, nil
}

var credentialFlag = regexp.MustCompile(`key|token|password`)

// givenFlags lists the flags that were set, as they may be logged.
func (c *Config) givenFlags() []string {
	var given []string
	if c.Flags == nil {
		return given
	}
	c.Flags.Visit(func(flag *pflag.Flag) {
		value := flag.Value.String()
		if credentialFlag.MatchString(flag.Name) {
			value = "[redacted]"
		}
		given = append(given, "--"+flag.Name+"="+value)
	})
	return given
}
