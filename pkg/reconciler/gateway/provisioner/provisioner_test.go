package provisioner

import (
	"net/netip"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"lintel.dev/lintel/pkg/internal/provision"
)

func TestResult(t *testing.T) {
	type assigned = []corev1.LoadBalancerIngress
	for name, test := range map[string]struct {
		serviceType         corev1.ServiceType
		asked               []string
		assigned            assigned
		addresses, unusable string
	}{
		"not assigned yet":     {asked: []string{"192.0.2.1"}},
		"any":                  {assigned: assigned{{IP: "192.0.2.9"}, {Hostname: "lb.example"}}, addresses: "IPAddress 192.0.2.9 Hostname lb.example"},
		"as asked":             {asked: []string{"2001:db8::1"}, assigned: assigned{{IP: "2001:DB8:0::1"}}, addresses: "IPAddress 2001:DB8:0::1"},
		"another":              {asked: []string{"192.0.2.1"}, assigned: assigned{{IP: "192.0.2.9"}}, addresses: "IPAddress 192.0.2.9", unusable: "not 192.0.2.1"},
		"two":                  {asked: []string{"192.0.2.1", "192.0.2.2"}, unusable: "192.0.2.2 cannot be used"},
		"in the cluster":       {serviceType: corev1.ServiceTypeNodePort, addresses: "IPAddress 198.51.100.1"},
		"asked of no balancer": {serviceType: corev1.ServiceTypeClusterIP, asked: []string{"192.0.2.1"}, addresses: "IPAddress 198.51.100.1", unusable: "LoadBalancer"},
	} {
		plan := &provision.Plan{Parameters: provision.DefaultParameters()}
		if test.serviceType != "" {
			plan.Parameters.ServiceType = test.serviceType
		}
		for _, address := range test.asked {
			plan.Addresses = append(plan.Addresses, netip.MustParseAddr(address))
		}
		service := &corev1.Service{Spec: corev1.ServiceSpec{ClusterIPs: []string{"198.51.100.1"}}}
		service.Status.LoadBalancer.Ingress = test.assigned

		result := resultOf(plan, service)
		var addresses []string
		for _, address := range result.Addresses {
			addresses = append(addresses, string(*address.Type), address.Value)
		}
		if got := strings.Join(addresses, " "); got != test.addresses {
			t.Errorf("%s: addresses %q, want %q", name, got, test.addresses)
		}
		if !strings.Contains(result.Unusable, test.unusable) || (result.Unusable == "") != (test.unusable == "") {
			t.Errorf("%s: unusable %q, want %q", name, result.Unusable, test.unusable)
		}
	}
}
