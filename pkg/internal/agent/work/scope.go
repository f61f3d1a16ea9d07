package work

import (
	"cmp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"

	"lintel.dev/lintel/pkg/internal/provision"
	"lintel.dev/lintel/pkg/internal/tally"
)

const (
	gatewayGroup = "gateway.networking.k8s.io"
	// everyHost is the name of a route that has none.
	everyHost = "*"
)

// scope is the traffic that a change bears on.
type scope struct {
	// Hosts are sorted names, in which a leading star stands for any text.
	Hosts []string `json:"hosts,omitempty"`
	// Namespaces are those whose Gateways are believed. The owner of any other could report what they like.
	Namespaces []string `json:"namespaces,omitempty"`
}

// scopeOf returns the hosts of the routes that differ. Any other object may bear on
// every route of the Bundle or, if it has none, of the site.
func scopeOf(from, to release) scope {
	stamps := func(r release) sets.Set[string] {
		set := sets.New[string]()
		for _, object := range r.Objects {
			set.Insert(stampOf(object))
		}
		return set
	}
	differing := stamps(from).SymmetricDifference(stamps(to))
	changed, all, namespaces := sets.New[string](), sets.New[string](), sets.New[string]()
	indirect := false
	for _, object := range slices.Concat(from.Objects, to.Objects) {
		differs := object.GetKind() != "Namespace" && differing.Has(stampOf(object))
		namespaces.Insert(cmp.Or(object.GetNamespace(), metav1.NamespaceDefault))
		if !isRoute(object) {
			indirect = indirect || differs
			// These also reach the routes that others have written.
			if kind := object.GetKind(); differs && (kind == "Gateway" || kind == "ListenerSet") {
				changed.Insert(everyHost)
			}
			continue
		}
		hosts, parents := readRoute(object)
		all.Insert(hosts...)
		namespaces.Insert(parents...)
		if differs {
			changed.Insert(hosts...)
		}
	}
	if indirect {
		if changed = changed.Union(all); changed.Len() == 0 {
			changed.Insert(everyHost)
		}
	}
	return scope{Hosts: sets.List(changed), Namespaces: sets.List(namespaces)}
}

func isRoute(object *unstructured.Unstructured) bool {
	kind := object.GroupVersionKind()
	return kind.Group == "networking.k8s.io" && kind.Kind == "Ingress" || kind.Group == gatewayGroup && strings.HasSuffix(kind.Kind, "Route")
}

// readRoute returns the hosts of an Ingress or of any route of Gateway API, and the namespaces that its parents name.
func readRoute(object *unstructured.Unstructured) (hosts, parents []string) {
	var route struct {
		Spec struct {
			Hostnames  []string `json:"hostnames"`
			ParentRefs []struct {
				Namespace string `json:"namespace"`
			} `json:"parentRefs"`
			Rules []struct {
				Host string `json:"host"`
			} `json:"rules"`
			TLS []struct {
				Hosts []string `json:"hosts"`
			} `json:"tls"`
		} `json:"spec"`
	}
	if runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &route) != nil {
		return []string{everyHost}, nil
	}
	hosts = route.Spec.Hostnames
	for _, parent := range route.Spec.ParentRefs {
		if parent.Namespace != "" {
			parents = append(parents, parent.Namespace)
		}
	}
	switch object.GetKind() {
	case "TCPRoute", "UDPRoute": // They carry no requests.
		return nil, parents
	case "Ingress":
		for _, rule := range route.Spec.Rules {
			hosts = append(hosts, cmp.Or(rule.Host, everyHost))
		}
		hosts = append(hosts, moreNames(object.GetAnnotations(), hosts)...)
		for _, tls := range route.Spec.TLS {
			hosts = append(hosts, tls.Hosts...)
		}
	}
	if len(hosts) == 0 {
		hosts = []string{everyHost}
	}
	return hosts, parents
}

// moreNames returns those that an Ingress's annotations add, under whatever prefix the site's controller reads.
// What a pattern or a trailing star matches is counted for the host itself.
func moreNames(annotations map[string]string, hosts []string) (names []string) {
	for key, value := range annotations {
		switch _, name, _ := strings.Cut(key, "/"); name {
		case "server-alias":
			for alias := range strings.SplitSeq(strings.ToLower(value), ",") {
				switch alias = strings.TrimSpace(alias); {
				case alias == "", alias[0] == '~', strings.HasSuffix(alias, "*"):
				case alias[0] == '.':
					names = append(names, alias[1:], "*"+alias)
				default:
					names = append(names, alias)
				}
			}
		case "from-to-www-redirect":
			for _, host := range hosts {
				if bare, found := strings.CutPrefix(host, "www."); found {
					names = append(names, bare)
				} else if host[0] != '*' {
					names = append(names, "www."+host)
				}
			}
		}
	}
	return names
}

func (s scope) union(other scope) scope {
	both := func(a, b []string) []string { return sets.List(sets.New(a...).Insert(b...)) }
	return scope{Hosts: both(s.Hosts, other.Hosts), Namespaces: both(s.Namespaces, other.Namespaces)}
}

func (s scope) empty() bool { return len(s.Hosts) == 0 }

func (s scope) has(name string) bool {
	return slices.ContainsFunc(s.Hosts, func(host string) bool {
		suffix, wild := strings.CutPrefix(host, "*")
		return host == name || wild && strings.HasSuffix(name, suffix)
	})
}

// pick returns the counts within the scope, summed over the groups of proxies.
func (s scope) pick(counts byOrigin) tally.ByHost {
	picked := tally.ByHost{}
	for from, count := range counts {
		if s.has(from.name) && (from.group == "" || slices.Contains(s.Namespaces, provision.GatewayOf(from.group).Namespace)) {
			picked[from.name] = picked[from.name].Plus(count)
		}
	}
	return picked
}
