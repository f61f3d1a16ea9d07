// Package service finds the endpoints of a Service's port, for every routing API alike.
package service

import (
	"cmp"
	"net"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	"k8s.io/utils/ptr"

	"lintel.dev/lintel/pkg/internal/model"
	"lintel.dev/lintel/pkg/internal/translate"
)

// Target is a port of a Service.
type Target struct {
	Service *corev1.Service
	Port    corev1.ServicePort
}

// Fill gives a backend the target's endpoints.
func (t Target) Fill(c *translate.Context, backend *model.Backend) {
	t.Mesh(c, backend)
	if spec := &t.Service.Spec; spec.Type == corev1.ServiceTypeExternalName {
		backend.Endpoints, backend.Tenant = []string{hostPort(spec.ExternalName, t.targetNumber())}, true
		return
	}
	backend.Endpoints, backend.Zones = t.readyEndpoints(c)
}

func hostPort(host string, port int32) string { return net.JoinHostPort(host, strconv.Itoa(int(port))) }

// targetNumber is the target port if that is a number, which defaults to the port itself.
func (t Target) targetNumber() int32 { return cmp.Or(t.Port.TargetPort.IntVal, t.Port.Port) }

// readyEndpoints returns the ready addresses, and those for each zone if all of them are hinted.
func (t Target) readyEndpoints(c *translate.Context) (all []string, zones map[string][]string) {
	if c.Options().EnableTopologyAwareRouting && wantsTopology(t.Service) {
		zones = map[string][]string{}
	}
	for _, key := range c.Lookup(translate.SlicesByService, translate.Term{Namespace: t.Service.Namespace, Name: t.Service.Name}) {
		slice, err := translate.Get[*discoveryv1.EndpointSlice](c, key)
		if err != nil {
			continue
		}
		port, found := t.portIn(slice)
		for _, endpoint := range slice.Endpoints {
			if !found || !ptr.Deref(endpoint.Conditions.Ready, true) {
				continue
			}
			for _, address := range endpoint.Addresses {
				all = append(all, hostPort(address, port))
				zones = addToZones(zones, endpoint.Hints, all[len(all)-1])
			}
		}
	}
	for zone, endpoints := range zones {
		zones[zone] = slices.Compact(slices.Sorted(slices.Values(endpoints)))
	}
	slices.Sort(all)
	return slices.Compact(all), zones
}

func (t Target) portIn(slice *discoveryv1.EndpointSlice) (int32, bool) {
	for _, port := range slice.Ports {
		named := t.Port.Name == "" || t.Port.Name == ptr.Deref(port.Name, "")
		if named && port.Port != nil && ptr.Deref(port.Protocol, corev1.ProtocolTCP) == cmp.Or(t.Port.Protocol, corev1.ProtocolTCP) {
			return *port.Port, true
		}
	}
	// A slice that was written by hand often leaves its port unnamed, or out.
	return t.targetNumber(), t.Port.TargetPort.StrVal == ""
}

func wantsTopology(service *corev1.Service) bool {
	distribution := ptr.Deref(service.Spec.TrafficDistribution, "")
	return strings.EqualFold(service.Annotations[corev1.AnnotationTopologyMode], "auto") ||
		distribution == "PreferClose" || distribution == corev1.ServiceTrafficDistributionPreferSameZone
}

// addToZones returns nil, for good, at the first endpoint without a hint.
func addToZones(zones map[string][]string, hints *discoveryv1.EndpointHints, endpoint string) map[string][]string {
	if zones == nil || hints == nil || len(hints.ForZones) == 0 {
		return nil
	}
	for _, zone := range hints.ForZones {
		zones[zone.Name] = append(zones[zone.Name], endpoint)
	}
	return zones
}
