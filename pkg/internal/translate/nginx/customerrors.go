package nginx

import (
	"lintel.dev/lintel/pkg/internal/filter/access"
	"lintel.dev/lintel/pkg/internal/filter/customerrors"
	"lintel.dev/lintel/pkg/internal/filter/hideheaders"
	"lintel.dev/lintel/pkg/internal/translate/nginx/value"
)

var (
	customErrors = &option[[]int]{
		name: "custom-http-errors", in: annotation, kind: value.List(value.Between(400, 599)), onError: refuseIngress,
		doc: "Statuses, the backend's or the proxy's, that `default-backend` or else the controller's default backend answers instead. " +
			"The client gets that backend's status. It replaces the ConfigMap's list.",
	}
	globalCustomErrors = &option[[]int]{
		name: "custom-http-errors", in: configMap, kind: value.List(value.Between(300, 599)),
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
		if statuses := globalCustomErrors.get(s); len(statuses) > 0 && s.flags().DefaultBackendService.Name == "" {
			s.report(globalCustomErrors.on(s).warning("there is no default backend, so these statuses all become 404", "set --default-backend-service"))
		}
	},
	ingress: checkCustomErrors,
	host: func(h *host) {
		if statuses := globalCustomErrors.get(h); len(statuses) > 0 {
			h.filters.add(customerrors.Config{Statuses: statuses, Unrouted: true, Backend: h.globalDefaultBackend()})
		}
	},
	route: addCustomErrors,
}

func interceptsGlobally(h holder) bool {
	return len(globalCustomErrors.get(h)) > 0 && !globalPassBackendErrors.get(h)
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
	switch own, global := customErrors.get(r), globalCustomErrors.get(r); {
	case len(own) > 0:
		config.Statuses, config.Backend = own, r.errorBackend(r.ingress)
		intercepts = intercepts || !passBackendErrors.get(r)
	case len(global) > 0 && len(guard.SignIn) == 0:
		config.Statuses, config.Backend = global, r.globalDefaultBackend()
	default:
		return
	}
	config.OwnOnly = !intercepts || !r.speaksHTTP1()
	if names := hideHeaders.get(r); len(names) > 0 {
		config.Filters = filters{hideheaders.Config{Names: names}}.encode()
	}
	r.filters.add(config)
}
