package nginx

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"lintel.dev/lintel/pkg/internal/filter/endpoints"
	"lintel.dev/lintel/pkg/internal/filter/requestheaders"
	"lintel.dev/lintel/pkg/internal/headeredit"
	"lintel.dev/lintel/pkg/internal/model"
	"lintel.dev/lintel/pkg/internal/translate/nginx/value"
)

var serviceName = value.Refine(value.Text, "Service name", "the name of a Service in this namespace", func(name string) (string, error) {
	if len(validation.IsDNS1035Label(name)) > 0 {
		return "", value.Not(name, "the name of a Service")
	}
	return name, nil
})

var defaultBackend = &option[string]{
	name: "default-backend", in: annotation, kind: serviceName, onError: refuseIngress,
	doc: "A Service whose first port answers while a path's own Service has no endpoints, and serves `custom-http-errors`.",
}

var defaultBackendFeature = feature{
	title:   "Default backend",
	options: []declaration{defaultBackend},
	ingress: func(in *ingress) {
		if service := in.customDefault().service; service.name != "" {
			if _, err := findTarget(in.c, service, corev1.ProtocolTCP); err != nil {
				in.report(because(defaultBackend.on(in).failed(err), "it is ignored"))
			}
		}
	},
	route: chooseBackend,
}

// chooseBackend gives a route its own Service, or else a default backend. With none, it answers 404.
func chooseBackend(r *route) {
	own := r.backendFor(r.path.service)
	var name string
	switch {
	case own.service.name == "":
		name = r.globalDefaultBackend()
	case defaultBackend.annotates(r.ingress) && r.liveBackend(own) == "" && r.liveBackend(r.ingress.customDefault()) != "":
		name = r.ingress.customDefault().name()
		r.filters.add(outageHeaders)
	default:
		name = r.useBackend(own)
		r.filters.add(endpoints.Config{Backend: name})
	}
	if name != "" {
		r.out.Backends = []model.RouteBackend{{Name: name}}
	}
}

// outageHeaders tell a default backend that it stands in for a Service without endpoints.
var outageHeaders = requestheaders.Config{Edits: []headeredit.Edit{
	{Op: headeredit.Set, Name: "X-Code", Value: model.Literal("503")},
	{Op: headeredit.Set, Name: "X-Format", Value: model.Template{{Variable: "http_accept"}}},
	{Op: headeredit.Set, Name: "X-Namespace", Value: model.Template{{Variable: "namespace"}}},
	{Op: headeredit.Set, Name: "X-Ingress-Name", Value: model.Template{{Variable: "ingress_name"}}},
	{Op: headeredit.Set, Name: "X-Service-Name", Value: model.Template{{Variable: "service_name"}}},
	{Op: headeredit.Set, Name: "X-Service-Port", Value: model.Template{{Variable: "service_port"}}},
}}

func (in *ingress) customDefault() backendUnit {
	return backendUnit{service: servicePort{namespace: in.key.Namespace, name: defaultBackend.get(in)}, purpose: forCustomDefault}
}

// globalDefaultBackend names --default-backend-service in the model. It is "" where the built-in 404 answers.
func (s step) globalDefaultBackend() string {
	name := s.flags().DefaultBackendService
	return s.liveBackend(backendUnit{service: servicePort{namespace: name.Namespace, name: name.Name}, purpose: forDefault})
}

// errorBackend names the backend for an Ingress's custom errors. It is "" where the built-in 404 answers.
func (s step) errorBackend(in *ingress) string {
	if name := s.liveBackend(in.customDefault()); name != "" {
		return name
	}
	return s.globalDefaultBackend()
}

func checkGlobalDefaultBackend(s step) {
	name := s.flags().DefaultBackendService
	if service := (servicePort{namespace: name.Namespace, name: name.Name}); service.name != "" {
		if _, err := findTarget(s.c, service, corev1.ProtocolTCP); err != nil {
			s.report(because(place{object: service.key()}.failed(err), "the built-in 404 stands in for --default-backend-service"))
		}
	}
}
