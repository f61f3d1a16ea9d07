// Package standin supplies the Services and endpoints that manifests lack,
// because only a running cluster has pods.
package standin

import (
	"fmt"
	"maps"
	"net/netip"
	"slices"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"lintel.dev/lintel/pkg/internal/translate"
)

// Service is what a Policy is asked about.
type Service struct {
	types.NamespacedName
	// Defined is false for a Service that only routes mention.
	Defined bool
	// Reachable means that it has endpoints, or an external name, of its own.
	Reachable bool
}

// Policy returns the addresses that stand in for one port of a Service. If it
// gives none for any port, the Service stays as it is written.
type Policy func(Service, corev1.ServicePort) []netip.AddrPort

// Source is the written objects with stand-ins, for a translate.Engine.
type Source struct {
	*translate.Memory
	written *translate.Memory
	policy  Policy
}

// NewSource returns an empty source.
func NewSource(policy Policy) *Source {
	return &Source{translate.NewMemory(), translate.NewMemory(), policy}
}

// Apply takes changes to the written objects, and returns the keys that the engine must hear of.
func (s *Source) Apply(put []translate.Object, deleted []translate.Key) []translate.Key {
	var changed []translate.Key
	services := map[types.NamespacedName]bool{}
	// Both the old and the new form of an object say which Services to look at again.
	touch := func(key translate.Key) {
		if object, err := s.written.Get(key); err == nil {
			for _, term := range servicesOf(object) {
				services[types.NamespacedName(term)] = true
			}
		}
	}
	for _, key := range deleted {
		touch(key)
		s.written.Delete(key)
		s.Delete(key)
		changed = append(changed, key)
	}
	for _, object := range put {
		key, _ := translate.KeyOf(object)
		touch(key)
		s.written.Put(object)
		touch(key)
		if key.Kind != translate.Service && key.Kind != translate.EndpointSlice {
			changed = s.put(changed, object)
		}
	}
	for name := range services {
		changed = s.settle(changed, name)
	}
	return changed
}

func (s *Source) put(changed []translate.Key, object translate.Object) []translate.Key {
	if key, differs := s.Put(object); differs {
		return append(changed, key)
	}
	return changed
}

// settle brings one Service and its slices up to date.
func (s *Source) settle(changed []translate.Key, name types.NamespacedName) []translate.Key {
	stale := map[translate.Key]bool{serviceKey(name): true}
	for _, key := range s.Lookup(translate.SlicesByService, translate.Term(name)) {
		stale[key] = true
	}
	for _, object := range s.resolve(name) {
		key, _ := translate.KeyOf(object)
		delete(stale, key)
		changed = s.put(changed, object)
	}
	for key := range stale {
		s.Delete(key)
		changed = append(changed, key)
	}
	return changed
}

// resolve returns the Service and the slices that the engine is to see.
func (s *Source) resolve(name types.NamespacedName) []translate.Object {
	var written []translate.Object
	about := Service{NamespacedName: name}
	for _, key := range s.written.Lookup(translate.SlicesByService, translate.Term(name)) {
		slice, _ := s.written.Get(key) // The index lists only what exists.
		written = append(written, slice)
		about.Reachable = about.Reachable || len(slice.(*discoveryv1.EndpointSlice).Endpoints) > 0
	}
	service := &corev1.Service{ObjectMeta: metav1.ObjectMeta{Namespace: name.Namespace, Name: name.Name}}
	if object, err := s.written.Get(serviceKey(name)); err == nil {
		written, about.Defined = append(written, object), true
		service.Spec.Ports = object.(*corev1.Service).Spec.Ports
		about.Reachable = about.Reachable || object.(*corev1.Service).Spec.Type == corev1.ServiceTypeExternalName
	}
	if len(service.Spec.Ports) == 0 {
		service.Spec.Ports = s.mentionedPorts(name)
	}
	var standIns []translate.Object
	for _, port := range service.Spec.Ports {
		for _, address := range s.policy(about, port) {
			standIns = append(standIns, sliceFor(name, len(standIns), port, address))
		}
	}
	if len(standIns) == 0 {
		return written
	}
	// With no cluster IP, even service-upstream goes to the stand-ins.
	service.Spec.Type, service.Spec.ClusterIP = corev1.ServiceTypeClusterIP, corev1.ClusterIPNone
	return append(standIns, service)
}

// mentionedPorts makes up the ports that routes expect a Service to have.
func (s *Source) mentionedPorts(name types.NamespacedName) []corev1.ServicePort {
	ports := map[string]corev1.ServicePort{}
	for _, index := range routesByService {
		for _, key := range s.written.Lookup(index, translate.Term(name)) {
			route, _ := s.written.Get(key) // The index lists only what exists.
			for _, m := range mentionsIn(route) {
				if m.service == translate.Term(name) {
					ports[m.port.Name] = m.port
				}
			}
		}
	}
	var sorted []corev1.ServicePort
	for _, portName := range slices.Sorted(maps.Keys(ports)) {
		sorted = append(sorted, ports[portName])
	}
	return sorted
}

func sliceFor(service types.NamespacedName, number int, port corev1.ServicePort, address netip.AddrPort) *discoveryv1.EndpointSlice {
	family := discoveryv1.AddressTypeIPv4
	if address.Addr().Is6() {
		family = discoveryv1.AddressTypeIPv6
	}
	return &discoveryv1.EndpointSlice{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: service.Namespace,
			Name:      fmt.Sprintf("%s:%d", service.Name, number), // No real name has a colon.
			Labels:    map[string]string{discoveryv1.LabelServiceName: service.Name},
		},
		AddressType: family,
		Ports:       []discoveryv1.EndpointPort{{Name: &port.Name, Protocol: &port.Protocol, Port: new(int32(address.Port()))}},
		Endpoints:   []discoveryv1.Endpoint{{Addresses: []string{address.Addr().String()}, Conditions: discoveryv1.EndpointConditions{Ready: new(true)}}},
	}
}

func serviceKey(name types.NamespacedName) translate.Key {
	return translate.Key{Kind: translate.Service, Namespace: name.Namespace, Name: name.Name}
}
