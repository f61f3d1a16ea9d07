//go:build linux && suite

package cluster_test

import (
	"cmp"
	"fmt"
	"net"
	"net/http"
	"slices"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"lintel.dev/lintel/test/await"
	"lintel.dev/lintel/test/echo"
)

func namespace(name, labels string) string {
	return fmt.Sprintf("---\napiVersion: v1\nkind: Namespace\nmetadata: {name: %s, labels: {%s}}\n", name, labels)
}

func configMap(name, data string) string {
	return fmt.Sprintf("---\napiVersion: v1\nkind: ConfigMap\nmetadata: {namespace: %s, name: %s}\ndata: {%s}\n", systemNamespace, name, data)
}

// ingress routes NAME.test to a Service of its namespace, by default shop/web.
type ingress struct {
	namespace, name, service string
	// secret turns TLS on.
	secret string
	// annotations are the inside of a YAML map. If they name a class, the spec does not.
	annotations string
}

func (i ingress) String() string {
	var more string
	if !strings.Contains(i.annotations, "ingress.class") {
		more += "  ingressClassName: nginx\n"
	}
	if i.secret != "" {
		more += fmt.Sprintf("  tls: [{hosts: [%s.test], secretName: %s}]\n", i.name, i.secret)
	}
	return fmt.Sprintf(`---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {namespace: %s, name: %s, annotations: {%s}}
spec:
%s  rules:
    - host: %[2]s.test
      http: {paths: [{path: /, pathType: Prefix, backend: {service: {name: %[5]s, port: {number: 80}}}}]}
`, cmp.Or(i.namespace, "shop"), i.name, i.annotations, more, cmp.Or(i.service, "web"))
}

// backend starts a server that answers under the given name.
func (s *site) backend(t *testing.T, name string) *net.TCPAddr {
	t.Helper()
	listener := s.Listen(t)
	server := &http.Server{Handler: echo.Handler(name)}
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(func() { server.Close() })
	return listener.Addr().(*net.TCPAddr)
}

// service returns the Service web of a namespace, with one endpoint.
func service(namespace string, endpoint *net.TCPAddr) string {
	return fmt.Sprintf("---\napiVersion: v1\nkind: Service\nmetadata: {namespace: %s, name: web}\nspec: {ports: [{port: 80}]}\n", namespace) +
		endpointSlice(namespace, "web", endpoint, "")
}

func endpointSlice(namespace, name string, endpoint *net.TCPAddr, more string) string {
	return fmt.Sprintf(`---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata: {namespace: %s, name: %s, labels: {kubernetes.io/service-name: web}}
addressType: IPv4
ports: [{name: "", port: %d}]
endpoints: [{addresses: [%s], %s}]
`, namespace, name, endpoint.Port, endpoint.IP, more)
}

// status returns the addresses of an Ingress in shop, joined by commas, and its resource version.
func (s *site) status(t *testing.T, name string) (addresses, version string) {
	t.Helper()
	found, err := s.Client.NetworkingV1().Ingresses("shop").Get(t.Context(), name, metav1.GetOptions{})
	if err != nil {
		t.Fatal(err)
	}
	var list []string
	for _, address := range found.Status.LoadBalancer.Ingress {
		list = append(list, address.IP+address.Hostname)
	}
	return strings.Join(list, ","), found.ResourceVersion
}

func (s *site) awaitAddress(t *testing.T, name, want string) {
	t.Helper()
	await.Until(t, "the status of Ingress "+name, func() error {
		if got, _ := s.status(t, name); got != want {
			return fmt.Errorf("it has %q, want %q", got, want)
		}
		return nil
	})
}

// events returns "Type Reason: message" for each event of an Ingress in shop, sorted, and as often as it happened.
func (s *site) events(t *testing.T, name string) []string {
	t.Helper()
	list, err := s.Client.CoreV1().Events("shop").List(t.Context(), metav1.ListOptions{FieldSelector: "involvedObject.kind=Ingress,involvedObject.name=" + name})
	if err != nil {
		t.Fatal(err)
	}
	var events []string
	for _, e := range list.Items {
		text := fmt.Sprintf("%s %s: %s", e.Type, e.Reason, e.Message)
		if events = append(events, text); !e.LastTimestamp.Equal(&e.FirstTimestamp) {
			events = append(events, text)
		}
	}
	slices.Sort(events)
	return events
}

func (s *site) awaitEvent(t *testing.T, name, text string) {
	t.Helper()
	await.Until(t, "an event of Ingress "+name, func() error {
		if events := strings.Join(s.events(t, name), "\n"); !strings.Contains(events, text) {
			return fmt.Errorf("no %q in:\n%s", text, events)
		}
		return nil
	})
}
