package nginx

import (
	"cmp"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"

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
				f := defaultBackend.on(in).failed(err)
				f.Message += ignoredFor("")
				in.report(f)
			}
		}
	},
}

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
	return cmp.Or(s.liveBackend(in.customDefault()), s.globalDefaultBackend())
}
