package ingresstest

import (
	"cmp"
	"fmt"
	"net/netip"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"lintel.dev/lintel/pkg/internal/translate"
)

// meta takes "name" or "namespace/name".
func meta(name string) metav1.ObjectMeta {
	if namespace, short, found := strings.Cut(name, "/"); found {
		return metav1.ObjectMeta{Namespace: namespace, Name: short}
	}
	return metav1.ObjectMeta{Namespace: Namespace, Name: name}
}

// Minute is a time of creation, later for a greater n.
func Minute(n int) metav1.Time { return metav1.NewTime(time.Unix(int64(n)*60, 0)) }

// Ingress returns an undated Ingress of our class. An annotation with no slash
// gets the usual prefix. Each line is one of these, where HOST may be "-" for none:
//
//	HOST PATHTYPE PATH SERVICE[:PORT]
//	HOST
//	tls SECRET HOST...
//	default SERVICE[:PORT]
func Ingress(name string, annotations Values, lines ...string) *networkingv1.Ingress {
	ingress := &networkingv1.Ingress{ObjectMeta: meta(name), Spec: networkingv1.IngressSpec{IngressClassName: new("nginx")}}
	for key, text := range annotations {
		if !strings.Contains(key, "/") {
			key = translate.DefaultAnnotationsPrefix + "/" + key
		}
		metav1.SetMetaDataAnnotation(&ingress.ObjectMeta, key, text)
	}
	spec := &ingress.Spec
	for _, line := range lines {
		switch words := strings.Fields(line); words[0] {
		case "tls":
			spec.TLS = append(spec.TLS, networkingv1.IngressTLS{SecretName: strings.TrimPrefix(words[1], "-"), Hosts: words[2:]})
		case "default":
			spec.DefaultBackend = new(backend(words[1]))
		default:
			rule := networkingv1.IngressRule{Host: strings.TrimPrefix(words[0], "-")}
			if len(words) > 1 {
				rule.HTTP = &networkingv1.HTTPIngressRuleValue{Paths: []networkingv1.HTTPIngressPath{
					{PathType: new(networkingv1.PathType(words[1])), Path: words[2], Backend: backend(words[3])},
				}}
			}
			spec.Rules = append(spec.Rules, rule)
		}
	}
	return ingress
}

func backend(text string) networkingv1.IngressBackend {
	name, port, _ := strings.Cut(text, ":")
	service := &networkingv1.IngressServiceBackend{Name: name, Port: networkingv1.ServiceBackendPort{Name: port}}
	if number, err := strconv.ParseInt(cmp.Or(port, "80"), 10, 32); err == nil {
		service.Port = networkingv1.ServiceBackendPort{Number: int32(number)}
	}
	return networkingv1.IngressBackend{Service: service}
}

// Secret returns a Secret with that data.
func Secret(name string, data Values) *corev1.Secret {
	secret := &corev1.Secret{ObjectMeta: meta(name), Data: map[string][]byte{}}
	for key, text := range data {
		secret.Data[key] = []byte(text)
	}
	return secret
}

// Service returns a Service whose one port is "http", 80.
func Service(name string) *corev1.Service {
	return &corev1.Service{ObjectMeta: meta(name), Spec: corev1.ServiceSpec{Ports: []corev1.ServicePort{{Name: "http", Port: 80}}}}
}

// Slice returns the EndpointSlice of one replica of such a Service. It is called SERVICE-REPLICA.
func Slice(service string, replica int, address netip.AddrPort) *discoveryv1.EndpointSlice {
	slice := &discoveryv1.EndpointSlice{
		ObjectMeta: meta(fmt.Sprintf("%s-%d", service, replica)),
		Endpoints:  []discoveryv1.Endpoint{{Addresses: []string{address.Addr().String()}}},
		Ports:      []discoveryv1.EndpointPort{{Name: new("http"), Port: new(int32(address.Port()))}},
	}
	slice.Labels = map[string]string{discoveryv1.LabelServiceName: meta(service).Name}
	return slice
}
