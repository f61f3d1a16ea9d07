package nginx

import (
	"lintel.dev/lintel/pkg/internal/filter/accel"
	"lintel.dev/lintel/pkg/internal/filter/access"
	"lintel.dev/lintel/pkg/internal/filter/customerrors"
	"lintel.dev/lintel/pkg/internal/filter/hideheaders"
	"lintel.dev/lintel/pkg/internal/translate/nginx/value"
)

// statusList keeps its good entries when others are bad, as ingress-nginx does.
type statusList struct {
	statuses []int
	faults   []error
}

var lenientStatuses = value.Refine(value.List(value.Text), "list of integer", "statuses between commas", func(entries []string) (list statusList, _ error) {
	for _, entry := range entries {
		if status, err := value.Between(300, 599).Parse(entry); err == nil {
			list.statuses = append(list.statuses, status)
		} else {
			list.faults = append(list.faults, err)
		}
	}
	return list, nil
})

var (
	customErrors = &option[[]int]{
		name: "custom-http-errors", in: annotation, kind: value.List(value.Between(400, 599)), onError: refuseIngress,
		doc: "Statuses, the backend's or the proxy's, that `default-backend` or else the controller's default backend answers instead. " +
			"The client gets that backend's status. It replaces the ConfigMap's list.",
	}
	globalCustomErrors = &option[statusList]{
		name: "custom-http-errors", in: configMap, kind: lenientStatuses,
		doc: "Statuses that the controller's default backend answers instead, on paths with neither a list of their own nor a sign-in URL.",
	}
	passBackendErrors = &option[bool]{
		name: "disable-proxy-intercept-errors", in: annotation, kind: value.Bool, fallback: "false",
		doc: "Limits the Ingress's `custom-http-errors` to the proxy's own errors, unless the ConfigMap has a list that covers the backend's.",
	}
	globalPassBackendErrors = &option[bool]{
		name: "disable-proxy-intercept-errors", in: configMap, kind: value.Bool, fallback: "false",
		doc: "Limits the ConfigMap's `custom-http-errors` to the proxy's own errors.",
	}
)

var customErrorsFeature = feature{
	title:   "Custom errors",
	options: []declaration{customErrors, globalCustomErrors, passBackendErrors, globalPassBackendErrors},
	settings: func(s *settings) {
		for _, fault := range globalCustomErrors.get(s).faults {
			s.report(globalCustomErrors.on(s).invalid(fault.Error()+", so that entry is left out", "write statuses from 300 to 599"))
		}
		if statuses := globalCustomErrors.get(s).statuses; len(statuses) > 0 && s.flags().DefaultBackendService.Name == "" {
			s.report(globalCustomErrors.on(s).warning("there is no default backend, so these statuses all become 404", "set --default-backend-service"))
		}
	},
	ingress: checkCustomErrors,
	host: func(h *host) {
		if statuses := globalCustomErrors.get(h).statuses; len(statuses) > 0 {
			// This is for what has no filter of its own: the host's refusals, closed routes, and snippets' locations.
			h.filters.add(customerrors.Config{
				Statuses: statuses, OwnOnly: !interceptsGlobally(h), Backend: h.globalDefaultBackend(),
				Filters: append(errorPageFilters(h), accel.Config{Ignore: []string{"X-Accel-Redirect"}}).encode(),
			})
		}
	},
	route: addCustomErrors,
}

func interceptsGlobally(h holder) bool {
	return len(globalCustomErrors.get(h).statuses) > 0 && !globalPassBackendErrors.get(h)
}

func checkCustomErrors(in *ingress) {
	own := len(customErrors.get(in)) > 0
	switch at := passBackendErrors.on(in); {
	case !passBackendErrors.get(in):
	case interceptsGlobally(in):
		in.report(at.warning("it has no effect while the ConfigMap's custom-http-errors covers the backends' errors",
			"set disable-proxy-intercept-errors in the controller's ConfigMap too"))
	case !own:
		in.report(at.note("it has no effect without custom-http-errors"))
	}
	if own && defaultBackend.get(in) == "" && in.flags().DefaultBackendService.Name == "" {
		in.report(customErrors.on(in).warning("there is no default backend, so these statuses all become 404", "name a Service in default-backend"))
	}
}

func addCustomErrors(r *route) {
	config, intercepts := customerrors.Config{}, interceptsGlobally(r)
	guard, _ := filterOf[access.Config](r.filters)
	switch own, global := customErrors.get(r), globalCustomErrors.get(r).statuses; {
	case len(own) > 0:
		config.Statuses, config.Backend = own, r.errorBackend(r.ingress)
		intercepts = intercepts || !passBackendErrors.get(r)
	case len(global) == 0:
		return
	case len(guard.SignIn) == 0:
		config.Statuses, config.Backend = global, r.globalDefaultBackend()
	}
	config.OwnOnly = !intercepts || !r.speaksHTTP1()
	config.Filters = errorPageFilters(r).encode()
	r.filters.add(config)
}

func errorPageFilters(h holder) (page filters) {
	if names := hideHeaders.get(h); len(names) > 0 {
		page.add(hideheaders.Config{Names: names})
	}
	return page
}
