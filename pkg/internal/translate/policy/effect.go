package policy

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"lintel.dev/lintel/pkg/internal/filter/access"
	"lintel.dev/lintel/pkg/internal/filter/bodylimit"
	"lintel.dev/lintel/pkg/internal/filter/breaker"
	"lintel.dev/lintel/pkg/internal/filter/waf"
	"lintel.dev/lintel/pkg/internal/model"
	"lintel.dev/lintel/pkg/internal/translate"
)

// wafBodyBytes is the WAF's recommended limit. It reads a body whole, so without one a client could fill the disk.
const wafBodyBytes = 13107200

// Effect is what policies do to a route. Nil does nothing.
type Effect struct {
	// closed is why the route must answer 503.
	closed   string
	features []*feature
}

// feature is one field of a policy's spec, translated.
type feature struct {
	name    string
	filters []model.FilterConfig
	// guards join those of other features in one filter, which fixes their order.
	guards  access.Config
	breaker *breaker.Config
	check   Check
	secrets []model.Secret
}

// Apply changes a route that is otherwise complete. The route's own protections
// hold too, but for its limit on bodies, which a policy's replaces.
func (e *Effect) Apply(route *model.Route) {
	if e == nil || route.Closed != "" {
		return
	}
	if e.closed != "" {
		*route = model.Route{Match: route.Match, Origin: route.Origin, Closed: e.closed}
		return
	}
	route.Filters, route.Backends, route.Nested = slices.Clone(route.Filters), slices.Clone(route.Backends), slices.Clone(route.Nested)
	var guards access.Config
	for _, f := range e.features {
		for _, config := range f.filters {
			if _, replaces := config.(bodylimit.Config); replaces {
				route.Filters = slices.DeleteFunc(route.Filters, func(own model.Filter) bool { return own.Kind == config.Kind() })
			}
			route.Filters = append(route.Filters, model.NewFilter(config))
		}
		guards.Addresses = append(guards.Addresses, f.guards.Addresses...)
		guards.Password, guards.External = cmp.Or(guards.Password, f.guards.Password), cmp.Or(guards.External, f.guards.External)
		if f.breaker != nil {
			addBreakers(route, *f.breaker)
		}
	}
	has := func(config model.FilterConfig) bool {
		return slices.ContainsFunc(route.Filters, func(f model.Filter) bool { return f.Kind == config.Kind() })
	}
	// An Ingress with no limit has asked for none.
	if has(waf.Config{}) && !has(bodylimit.Config{}) && route.Origin.Kind != translate.Ingress {
		route.Filters = append(route.Filters, model.NewFilter(bodylimit.Config{MaxBytes: wafBodyBytes}))
	}
	if !guards.Empty() {
		route.Filters = append(route.Filters, model.NewFilter(guards))
	}
	for i := range route.Nested {
		e.Apply(&route.Nested[i])
	}
}

func addBreakers(route *model.Route, config breaker.Config) {
	for i, backend := range route.Backends {
		if config.Backend = backend.Name; backend.Status == 0 {
			route.Backends[i].Filters = append(slices.Clip(backend.Filters), model.NewFilter(config))
		}
	}
}

// HealthCheck is for the route's backends.
func (e *Effect) HealthCheck() (check Check) {
	if e != nil {
		for _, f := range e.features {
			check = cmp.Or(check, f.check)
		}
	}
	return check
}

// Check is an active health check, in a form that can be part of a unit's name. The zero value is none.
type Check struct {
	path                string
	interval, timeout   time.Duration
	failures, successes int
}

// Model is nil for the zero value.
func (c Check) Model() *model.HealthCheck {
	if c == (Check{}) {
		return nil
	}
	return &model.HealthCheck{Path: c.path, Interval: c.interval, Timeout: c.timeout, Failures: c.failures, Successes: c.successes}
}

// String tells checks apart, for the name of a backend.
func (c Check) String() string {
	return fmt.Sprintf("%s every %v within %v, %d down %d up", c.path, c.interval, c.timeout, c.failures, c.successes)
}
