package manifest

import (
	"cmp"
	"fmt"
	"net/netip"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"lintel.dev/lintel/pkg/internal/translate"
)

// endpoints is deprecated, and still how many Services without a selector are written.
type endpoints = corev1.Endpoints //nolint:staticcheck // See above.

// asStored returns what a cluster would hold once the object had been applied to it.
func asStored(object translate.Object) []translate.Object {
	switch o := object.(type) {
	case *corev1.Service:
		o.Spec.Type = cmp.Or(o.Spec.Type, corev1.ServiceTypeClusterIP)
		for i := range o.Spec.Ports {
			port := &o.Spec.Ports[i]
			port.Protocol = cmp.Or(port.Protocol, corev1.ProtocolTCP)
			if port.TargetPort.IntVal == 0 && port.TargetPort.StrVal == "" {
				port.TargetPort = intstr.FromInt32(port.Port)
			}
		}
	case *discoveryv1.EndpointSlice:
		for i := range o.Ports {
			port := &o.Ports[i]
			port.Name, port.Protocol = cmp.Or(port.Name, new("")), cmp.Or(port.Protocol, new(corev1.ProtocolTCP))
		}
	case *corev1.Secret:
		o.Type = cmp.Or(o.Type, corev1.SecretTypeOpaque)
		if o.Data == nil {
			o.Data = map[string][]byte{}
		}
		for key, value := range o.StringData {
			o.Data[key] = []byte(value)
		}
		o.StringData = nil
	case *corev1.Namespace:
		metav1.SetMetaDataLabel(&o.ObjectMeta, corev1.LabelMetadataName, o.Name)
	case *endpoints:
		return mirror(o)
	}
	return []translate.Object{object}
}

// mirror makes the EndpointSlices that a cluster's mirroring controller would.
func mirror(e *endpoints) []translate.Object {
	var mirrored []translate.Object
	for _, subset := range e.Subsets {
		var ports []discoveryv1.EndpointPort
		for _, port := range subset.Ports {
			ports = append(ports, discoveryv1.EndpointPort{Name: &port.Name, Port: &port.Port, Protocol: new(cmp.Or(port.Protocol, corev1.ProtocolTCP))})
		}
		families := map[discoveryv1.AddressType]*discoveryv1.EndpointSlice{}
		for _, address := range subset.Addresses {
			family := discoveryv1.AddressTypeIPv4
			if ip, _ := netip.ParseAddr(address.IP); ip.Is6() {
				family = discoveryv1.AddressTypeIPv6
			}
			if families[family] == nil {
				families[family] = &discoveryv1.EndpointSlice{AddressType: family, Ports: ports, ObjectMeta: metav1.ObjectMeta{
					Namespace: e.Namespace,
					Name:      fmt.Sprintf("%s-mirrored-%d", e.Name, len(mirrored)),
					Labels:    map[string]string{discoveryv1.LabelServiceName: e.Name},
				}}
				mirrored = append(mirrored, families[family])
			}
			families[family].Endpoints = append(families[family].Endpoints,
				discoveryv1.Endpoint{Addresses: []string{address.IP}, Conditions: discoveryv1.EndpointConditions{Ready: new(true)}})
		}
	}
	return mirrored
}
