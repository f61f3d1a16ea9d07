//go:build linux && suite

package scale_test

import (
	"fmt"
	"net/netip"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

const namespace = "shop"

// target is a request, which one route answers.
type target struct{ host, path string }

// app is an Ingress with a host of its own, a Service and an EndpointSlice.
type app string

// single has one route, and the numbered ones have -routes-per-ingress.
const single app = "single"

func numbered(i int) app { return app(fmt.Sprint("app-", i)) }

func (a app) targets() []target {
	all := []target{{string(a) + ".shop.test", "/"}}
	for i := 1; a != single && i < *perIngress; i++ {
		all = append(all, target{all[0].host, fmt.Sprint("/section-", i)})
	}
	return all
}

func (a app) ingress() *networkingv1.Ingress { return ingress(string(a), a, a.targets()...) }

// ingress names its class by annotation, which lets both controllers take the same objects.
func ingress(name string, backend app, targets ...target) *networkingv1.Ingress {
	var paths []networkingv1.HTTPIngressPath
	for _, t := range targets {
		paths = append(paths, networkingv1.HTTPIngressPath{
			Path: t.path, PathType: new(networkingv1.PathTypePrefix),
			Backend: networkingv1.IngressBackend{Service: &networkingv1.IngressServiceBackend{
				Name: string(backend), Port: networkingv1.ServiceBackendPort{Name: "http"},
			}},
		})
	}
	return &networkingv1.Ingress{
		TypeMeta:   metav1.TypeMeta{APIVersion: "networking.k8s.io/v1", Kind: "Ingress"},
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name, Annotations: map[string]string{"kubernetes.io/ingress.class": "nginx"}},
		Spec: networkingv1.IngressSpec{Rules: []networkingv1.IngressRule{{
			Host: targets[0].host, IngressRuleValue: networkingv1.IngressRuleValue{HTTP: &networkingv1.HTTPIngressRuleValue{Paths: paths}},
		}}},
	}
}

func (a app) service() *corev1.Service {
	return &corev1.Service{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "Service"},
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: string(a)},
		Spec: corev1.ServiceSpec{
			ClusterIP: corev1.ClusterIPNone,
			Ports:     []corev1.ServicePort{{Name: "http", Port: 80, TargetPort: intstr.FromString("http")}},
		},
	}
}

func (a app) slice(endpoint netip.AddrPort) *discoveryv1.EndpointSlice {
	return &discoveryv1.EndpointSlice{
		TypeMeta:    metav1.TypeMeta{APIVersion: "discovery.k8s.io/v1", Kind: "EndpointSlice"},
		ObjectMeta:  metav1.ObjectMeta{Namespace: namespace, Name: string(a), Labels: map[string]string{discoveryv1.LabelServiceName: string(a)}},
		AddressType: discoveryv1.AddressTypeIPv4,
		Ports:       []discoveryv1.EndpointPort{{Name: new("http"), Port: new(int32(endpoint.Port()))}},
		Endpoints: []discoveryv1.Endpoint{{
			Addresses:  []string{endpoint.Addr().String()},
			Conditions: discoveryv1.EndpointConditions{Ready: new(true), Serving: new(true)},
		}},
	}
}
