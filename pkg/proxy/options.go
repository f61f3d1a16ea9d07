package proxy

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"regexp"
	"strconv"
	"strings"

	"github.com/spf13/pflag"

	"lintel.dev/lintel/pkg/internal/diagnostics"
	"lintel.dev/lintel/pkg/internal/envflag"
	"lintel.dev/lintel/pkg/internal/upstream"
)

var domainName = regexp.MustCompile(`^[a-z0-9-]+(\.[a-z0-9-]+)*$`)

// options concern the process alone. All that bears on traffic, ports included, comes from the controller.
type options struct {
	controllers       []string
	caFile, tokenFile string
	stateDir          string

	injection string
	linkerd   upstream.Sidecar

	address     netip.Addr
	healthHost  string
	healthPort  uint16
	diagnostics diagnostics.Port

	// These are whole seconds, as in ingress-nginx's flags of the same names.
	grace, linger uint32
	version       bool
}

// parseOptions returns pflag.ErrHelp once it has printed the help.
func parseOptions(args []string) (*options, error) {
	o := &options{}
	flags := pflag.NewFlagSet("proxy", pflag.ContinueOnError)
	flags.SortFlags = false
	flags.StringSliceVar(&o.controllers, "controller", []string{"lintel-controller.lintel-system.svc:9443"},
		"host:port of the controllers. Every address of the host is a replica.")
	flags.StringVar(&o.caFile, "ca-file", "/var/run/lintel/stream/ca.crt", "CA bundle that the controllers are checked against.")
	flags.StringVar(&o.tokenFile, "token-file", "/var/run/lintel/stream/token", "ServiceAccount token for the audience stream.lintel.dev.")
	flags.StringVar(&o.stateDir, "state-dir", "/var/lib/lintel", "Folder for the last good configuration, which holds private keys.")
	flags.TextVar(&o.address, "address", netip.Addr{}, "Address that traffic is accepted on, in place of the configuration's.")
	flags.StringVar(&o.healthHost, "healthz-host", "", "Address for probes and /metrics; empty is every address.")
	flags.Uint16Var(&o.healthPort, "healthz-port", 10254, "Port for /healthz, /readyz and /metrics.")
	o.diagnostics.AddFlag(flags)
	flags.StringVar(&o.injection, "linkerd-inject", "", "The pod's linkerd.io/inject. With \"ingress\", only the proxy sets l5d-dst-override.")
	flags.TextVar(&o.linkerd.Skipped, "linkerd-skip-outbound-ports", upstream.PortRanges{}, "Ports that bypass that sidecar. TCP streams may use no others.")
	flags.StringVar(&o.linkerd.ClusterDomain, "cluster-domain", "cluster.local", "What follows .svc in l5d-dst-override.")
	flags.Uint32Var(&o.grace, "shutdown-grace-period", 0, "Seconds to go on serving after SIGTERM, with failing probes, before the drain.")
	flags.Uint32Var(&o.linger, "post-shutdown-grace-period", 10, "Seconds to stay after the drain, so that the last metrics can be scraped.")
	flags.BoolVar(&o.version, "version", false, "Print the version and exit.")

	switch err := flags.Parse(args); {
	case err != nil:
		return nil, fmt.Errorf("%w; see --help", err)
	case flags.NArg() > 0:
		return nil, fmt.Errorf("unexpected argument %q; see --help", flags.Arg(0))
	}
	// In the environment, LINTEL_VERSION is more likely to hold a release's name than to ask for ours.
	flags.Lookup("version").Changed = true
	if err := envflag.Apply(flags); err != nil {
		return nil, err
	}
	return o, o.validate()
}

func (o *options) sidecar() *upstream.Sidecar {
	if o.injection != "ingress" {
		return nil
	}
	return &o.linkerd
}

func (o *options) validate() error {
	if !domainName.MatchString(o.linkerd.ClusterDomain) {
		return fmt.Errorf("--cluster-domain %q: write a name such as cluster.local", o.linkerd.ClusterDomain)
	}
	if len(o.controllers) == 0 {
		return errors.New("--controller is empty; give the host:port of the controllers")
	}
	for _, controller := range o.controllers {
		host, port, _ := net.SplitHostPort(controller)
		if _, err := strconv.ParseUint(port, 10, 16); err != nil || strings.TrimSpace(host) == "" {
			return fmt.Errorf("--controller %q: write host:port", controller)
		}
	}
	return nil
}
