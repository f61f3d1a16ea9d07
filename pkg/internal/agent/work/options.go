package work

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"

	"lintel.dev/lintel/pkg/internal/apply"
)

// Options are a site's own decisions, which no hub can change.
type Options struct {
	// Kinds are written as Kind.group. Namespaces are names or patterns.
	Kinds, Namespaces []string
	// StateNamespace has the local copies.
	StateNamespace            string
	DriftPeriod, ReportPeriod time.Duration
	// CutOffAfter is how long the hub may be out of reach from the moment of a change, or zero for ever.
	CutOffAfter time.Duration
}

// DefaultOptions allow routing objects, but no Secrets and nothing that runs.
func DefaultOptions() Options {
	kinds := []string{"Namespace", "Service", "ConfigMap", "Ingress.networking.k8s.io", "RoutePolicy.edge.lintel.dev"}
	for _, kind := range []string{"Gateway", "ListenerSet", "HTTPRoute", "GRPCRoute", "TLSRoute", "TCPRoute", "UDPRoute", "ReferenceGrant", "BackendTLSPolicy"} {
		kinds = append(kinds, kind+"."+gatewayGroup)
	}
	return Options{
		Kinds: kinds, Namespaces: []string{"*"}, StateNamespace: "lintel-bundles",
		DriftPeriod: 30 * time.Second, ReportPeriod: 30 * time.Second, CutOffAfter: 5 * time.Minute,
	}
}

// AddFlags takes the present values as the defaults.
func (o *Options) AddFlags(flags *pflag.FlagSet) {
	flags.StringSliceVar(&o.Kinds, "allow-kinds", o.Kinds,
		"Kinds that Bundles may hold, as Kind.group. The agent also needs the right to get, create, patch and delete them.")
	flags.StringSliceVar(&o.Namespaces, "allow-namespaces", o.Namespaces,
		"Namespaces that Bundles may write to, as names or patterns such as shop-*. No pattern matches kube-*, lintel-*, linkerd or linkerd-*: name those in full.")
	flags.StringVar(&o.StateNamespace, "state-namespace", o.StateNamespace, "Namespace whose Secrets hold the local copies of Bundles. No Bundle may write to it.")
	flags.DurationVar(&o.DriftPeriod, "drift-period", o.DriftPeriod, "How often the objects of Bundles are checked and repaired.")
	flags.DurationVar(&o.ReportPeriod, "report-period", o.ReportPeriod, "How often the site's report is made. It is sent to the hub only if it has changed.")
	flags.DurationVar(&o.CutOffAfter, "cut-off-after", o.CutOffAfter,
		"If the hub is out of reach for this long from the moment that a change is served, the site tries whether undoing it helps. 0 turns that off.")
}

func (o *Options) validate() error {
	var errs []error
	for _, kind := range o.Kinds {
		if kind == "" || kind[0] < 'A' || kind[0] > 'Z' || strings.ContainsAny(kind, "/* ") {
			errs = append(errs, fmt.Errorf("--allow-kinds has %q; write Kind.group, such as Secret or Deployment.apps", kind))
		}
	}
	for _, pattern := range o.Namespaces {
		if len(validation.IsDNS1123Label(strings.ReplaceAll(pattern, "*", "x"))) > 0 {
			errs = append(errs, fmt.Errorf("--allow-namespaces has %q; write a name, in which * stands for any text", pattern))
		}
	}
	if len(validation.IsDNS1123Label(o.StateNamespace)) > 0 {
		errs = append(errs, fmt.Errorf("--state-namespace is %q; name a namespace", o.StateNamespace))
	}
	if o.DriftPeriod <= 0 || o.ReportPeriod <= 0 {
		errs = append(errs, errors.New("--drift-period and --report-period must be more than zero"))
	}
	if o.CutOffAfter < 0 {
		errs = append(errs, errors.New("--cut-off-after must be zero or more"))
	}
	return errors.Join(errs...)
}

// systemNamespaces would give a hub the cluster, or the agent's own rules.
var systemNamespaces = []string{"kube-*", "lintel-*", "linkerd", "linkerd-*"}

// allow returns an error unless a Bundle may hold the object, at a site whose agent runs in home.
func (o *Options) allow(ref apply.Ref, home string) error {
	if !slices.ContainsFunc(o.Kinds, func(kind string) bool { return schema.ParseGroupKind(kind) == ref.GroupKind() }) {
		return fmt.Errorf("the site does not allow this kind; add %s to its agent's --allow-kinds", ref.GroupKind())
	}
	namespace := ref.Namespace
	if ref.GroupKind() == (schema.GroupKind{Kind: "Namespace"}) {
		namespace = ref.Name
	}
	switch {
	case namespace == o.StateNamespace:
		return fmt.Errorf("the namespace %s is the agent's own; choose another", namespace)
	case namespace == "", slices.Contains(o.Namespaces, namespace):
		return nil
	case namespace != home && !matchesAny(systemNamespaces, namespace) && matchesAny(o.Namespaces, namespace):
		return nil
	default:
		return fmt.Errorf("the site does not allow this namespace; add %s to its agent's --allow-namespaces", namespace)
	}
}

func matchesAny(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		matches, _ := path.Match(pattern, name)
		return matches
	})
}
