//go:build linux && suite

package fleet

import (
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"lintel.dev/lintel/test/await"
	"lintel.dev/lintel/test/cluster"
	"lintel.dev/lintel/test/echo"
	"lintel.dev/lintel/test/node"
	"lintel.dev/lintel/test/program"
	"lintel.dev/lintel/test/traffic"
)

const (
	siteNamespace    = "lintel-system"
	bootstrapSecret  = "lintel-hub-bootstrap"
	credentialSecret = "lintel-hub-kubeconfig"
)

// site is a cluster that runs Lintel and an agent. Its namespace shop has the Services web, which echoes, and broken, which answers 500.
type site struct {
	*cluster.Cluster
	*uplink
	hub   *hub
	name  string
	front traffic.Proxy
	agent *workload
}

func startSite(t *testing.T, h *hub, name string) *site {
	for _, command := range []string{"controller", "proxy", "agent"} {
		program.Build(t, "./cmd/"+command)
	}
	c := cluster.Start(t)
	s := &site{
		Cluster: c, uplink: startUplink(t, h.APIServer()), hub: h, name: name,
		agent: &workload{cluster: c, node: node.Start(t, c, node.Options{}), namespace: siteNamespace, component: "agent"},
	}
	// A site works without the webhook, and the install suite has it.
	install(t, c, map[string][]string{"agent": agentFlags, "controller": controllerFlags}, "[1-5]*", "agent/*")
	c.MustKubectl(t, "create", "namespace", "shop")
	s.addService(t, "web", echo.Handler("web"))
	s.addService(t, "broken", http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusInternalServerError) }))
	return s
}

func (s *site) addService(t *testing.T, name string, handler http.Handler) {
	listener := s.Listen(t)
	server := &http.Server{Handler: handler}
	go server.Serve(listener) //nolint:errcheck // It ends with the test.
	t.Cleanup(func() { server.Close() })
	address := netip.MustParseAddrPort(listener.Addr().String())
	s.Apply(t, fmt.Sprintf(`
apiVersion: v1
kind: Service
metadata: {namespace: shop, name: %[1]s}
spec: {ports: [{name: http, port: 80}]}
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata: {namespace: shop, name: %[1]s, labels: {kubernetes.io/service-name: %[1]s}}
addressType: IPv4
ports: [{name: http, port: %[3]d}]
endpoints: [{addresses: [%[2]s]}]
`, name, address.Addr(), address.Port()))
}

func (s *site) awaitServing(t *testing.T) {
	t.Helper()
	await.Until(t, "the proxy of site "+s.name, func() error {
		service, err := s.Client.CoreV1().Services(siteNamespace).Get(t.Context(), "lintel-proxy", metav1.GetOptions{})
		if err != nil || len(service.Status.LoadBalancer.Ingress) == 0 {
			return fmt.Errorf("it has no address (%w)", err)
		}
		address := service.Status.LoadBalancer.Ingress[0].IP
		s.front = traffic.Proxy{HTTP: net.JoinHostPort(address, "80"), HTTPS: net.JoinHostPort(address, "443")}
		return s.front.Expect(t.Context(), "http://nothing.test/", http.StatusNotFound)
	})
}

// token returns what to apply at the site, for it to join by way of its uplink.
func (s *site) token(t *testing.T, flags ...string) string {
	t.Helper()
	return s.hub.lintel(t, append([]string{"fleet", "token", s.name, "--hub-url=https://" + s.address}, flags...)...)
}

func (s *site) awaitJoined(t *testing.T) {
	t.Helper()
	s.hub.awaitReason(t, s.name, "Online")
	await.Until(t, "the bootstrap Secret of site "+s.name+" to go", func() error {
		_, err := s.Client.CoreV1().Secrets(siteNamespace).Get(t.Context(), bootstrapSecret, metav1.GetOptions{})
		return expect(apierrors.IsNotFound(err), "reading it gives %v", err)
	})
}
