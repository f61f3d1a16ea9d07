//go:build linux

package node

import (
	"context"
	"errors"
	"math/rand/v2"
	"net"
	"net/netip"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"
)

// frontend is one port of a Service, on one of its addresses.
type frontend struct {
	namespace, service, portName string
	protocol                     corev1.Protocol
	address                      string
	// keepsClient is set where backends see the client's own address.
	keepsClient bool
}

// forwarder listens on every frontend, and acts as the cloud's load balancer controller.
type forwarder struct {
	node *Node
	open map[frontend]context.CancelFunc
}

func newForwarder(n *Node) *forwarder {
	return &forwarder{node: n, open: map[frontend]context.CancelFunc{}}
}

func (f *forwarder) sync(ctx context.Context) {
	services, _ := f.node.services.List(labels.Everything()) // A lister's List cannot fail.
	wanted := map[frontend]bool{}
	for _, service := range services {
		for _, front := range f.frontends(service) {
			wanted[front] = true
		}
	}
	for front, closeFrontend := range f.open {
		if !wanted[front] {
			closeFrontend()
			delete(f.open, front)
		}
	}
	for front := range wanted {
		if f.open[front] != nil {
			continue
		}
		closeFrontend, err := f.node.forward(ctx, front)
		if err != nil {
			f.node.t.Errorf("The test node cannot forward Service %s/%s: %v", front.namespace, front.service, err)
			closeFrontend = func() {}
		}
		f.open[front] = closeFrontend
	}
	for _, service := range services {
		f.publishLoadBalancer(ctx, service)
	}
}

func (f *forwarder) frontends(service *corev1.Service) []frontend {
	if !hasClusterIP(service) {
		return nil
	}
	var fronts []frontend
	for _, port := range service.Spec.Ports {
		front := frontend{
			namespace: service.Namespace, service: service.Name, portName: port.Name,
			protocol: port.Protocol, address: hostPort(service.Spec.ClusterIP, port.Port),
		}
		fronts = append(fronts, front)
		if address := f.loadBalancerIP(service); address != "" {
			front.address = hostPort(address, port.Port)
			front.keepsClient = service.Spec.ExternalTrafficPolicy == corev1.ServiceExternalTrafficPolicyLocal
			fronts = append(fronts, front)
		}
	}
	return fronts
}

// loadBalancerIP is the one that the Service asks for, or else has the same place in its
// range as the cluster IP has in its own. It is empty for an address outside the range.
func (f *forwarder) loadBalancerIP(service *corev1.Service) string {
	network := f.node.cluster.Network
	if service.Spec.Type != corev1.ServiceTypeLoadBalancer {
		return ""
	}
	if wanted := service.Spec.LoadBalancerIP; wanted != "" {
		if address, err := netip.ParseAddr(wanted); err != nil || !network.LoadBalancers.Contains(address) {
			return ""
		}
		return wanted
	}
	address := netip.MustParseAddr(service.Spec.ClusterIP).As4()
	address[2] += network.LoadBalancers.Addr().As4()[2] - network.Services.Addr().As4()[2]
	return netip.AddrFrom4(address).String()
}

func (f *forwarder) publishLoadBalancer(ctx context.Context, service *corev1.Service) {
	var wanted []corev1.LoadBalancerIngress
	if address := f.loadBalancerIP(service); address != "" {
		wanted = append(wanted, corev1.LoadBalancerIngress{IP: address})
	}
	sameIP := func(a, b corev1.LoadBalancerIngress) bool { return a.IP == b.IP }
	if slices.EqualFunc(service.Status.LoadBalancer.Ingress, wanted, sameIP) {
		return
	}
	service = service.DeepCopy()
	service.Status.LoadBalancer.Ingress = wanted
	// The next pass tries again.
	_, _ = f.node.cluster.Client.CoreV1().Services(service.Namespace).UpdateStatus(ctx, service, metav1.UpdateOptions{})
}

// pickEndpoint chooses as kube-proxy does: at random among the ready endpoints,
// or else among those that still serve while they terminate.
func (n *Node) pickEndpoint(front frontend) (string, error) {
	var ready, draining []string
	for _, slice := range n.slicesOf(front.namespace, front.service) {
		for _, port := range slice.Ports {
			if ptr.Deref(port.Name, "") != front.portName || port.Port == nil {
				continue
			}
			for _, endpoint := range slice.Endpoints {
				address := hostPort(endpoint.Addresses[0], *port.Port)
				if ptr.Deref(endpoint.Conditions.Ready, true) {
					ready = append(ready, address)
				} else if ptr.Deref(endpoint.Conditions.Serving, false) {
					draining = append(draining, address)
				}
			}
		}
	}
	for _, candidates := range [][]string{ready, draining} {
		if len(candidates) > 0 {
			return candidates[rand.IntN(len(candidates))], nil
		}
	}
	return "", errors.New("no endpoint serves")
}

func (n *Node) slicesOf(namespace, service string) []*discoveryv1.EndpointSlice {
	selector := labels.SelectorFromSet(labels.Set{discoveryv1.LabelServiceName: service})
	found, _ := n.slices.EndpointSlices(namespace).List(selector) // A lister's List cannot fail.
	return found
}

func hasClusterIP(service *corev1.Service) bool {
	return service.Spec.ClusterIP != "" && service.Spec.ClusterIP != corev1.ClusterIPNone
}

func isAPIServer(service *corev1.Service) bool {
	return service.Namespace == metav1.NamespaceDefault && service.Name == "kubernetes"
}

func hostPort(host string, port int32) string { return net.JoinHostPort(host, strconv.Itoa(int(port))) }
