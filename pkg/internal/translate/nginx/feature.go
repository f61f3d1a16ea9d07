package nginx

import "fmt"

// feature is a group of options with the hooks that act on them. Every hook is
// optional, and those of one kind run in the order of the list of features.
type feature struct {
	// title heads the feature's section in the reference.
	title   string
	options []declaration
	// protects marks a feature that keeps requests out, so that a fault in it must close routes.
	protects bool

	// settings runs once for each version of the controller's ConfigMap.
	settings func(*settings)
	// ingress runs once for each version of an Ingress, canaries too, unless it
	// is refused. Costly work and references belong here, with the result in its notes.
	ingress func(*ingress)
	// host runs once its routes are known, and before their hooks. It may add routes.
	host func(*host)
	// route runs for each route that comes from a rule or a default backend, until it is closed.
	route func(*route)
	// backend runs for each port of a Service that is in use.
	backend func(*backend)
}

// catalog is the features, with their options by name.
type catalog struct {
	features    []*feature
	entries     []*entry
	annotations map[string]*entry
	keys        map[string]*entry
}

func newCatalog(features ...*feature) *catalog {
	c := &catalog{features: features, annotations: map[string]*entry{}, keys: map[string]*entry{}}
	for _, f := range features {
		for _, declared := range f.options {
			e := declared.enlist(f)
			c.entries = append(c.entries, e)
			if e.in&annotation != 0 {
				addEntry(c.annotations, e.name, e)
			}
			if e.alias != "" {
				addEntry(c.annotations, e.alias, e)
			}
			if e.in&configMap != 0 {
				addEntry(c.keys, e.name, e)
			}
		}
	}
	return c
}

func addEntry(entries map[string]*entry, name string, e *entry) {
	if other, taken := entries[name]; taken {
		panic(fmt.Sprintf("nginx: %s is declared by both %q and %q", name, other.feature.title, e.feature.title))
	}
	entries[name] = e
}
