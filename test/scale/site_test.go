//go:build linux && suite

package scale_test

import (
	"bytes"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"path/filepath"
	"testing"

	"golang.org/x/sync/errgroup"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"lintel.dev/lintel/test/cluster"
	"lintel.dev/lintel/test/program"
)

const (
	systemNamespace = "lintel-system"
	// writers fill the API server side by side.
	writers = 32
)

// site is a cluster with Lintel's rights and state, but none of its pods, and with the app single.
type site struct {
	*cluster.Cluster
	// backends answer with a kilobyte of their index. Every app starts on the first.
	backends [2]netip.AddrPort
	apps     []app
	lastPort int
}

func newSite(b *testing.B) *site {
	s := &site{Cluster: cluster.Start(b), lastPort: 20000}
	for i := range s.backends {
		s.backends[i] = serveBackend(b, s.Listen(b), byte(i))
	}
	for _, name := range []string{"100-namespace", "200-controller-role", "200-proxy-serviceaccount", "201-controller-clusterrole", "401-controller-state"} {
		s.MustKubectl(b, "apply", "--filename="+filepath.Join(program.Root(b), "config", name+".yaml"))
	}
	s.MustKubectl(b, "create", "namespace", namespace)
	// Traefik writes no access log by default.
	s.MustKubectl(b, "create", "configmap", "--namespace="+systemNamespace, "config-ingress", "--from-literal=disable-access-log=true")
	if *profiles != "" {
		s.MustKubectl(b, "create", "configmap", "--namespace="+systemNamespace, "config-observability", "--from-literal=runtime-profiling=enabled")
	}
	must(b, s.createApp(b, single))
	return s
}

func serveBackend(b *testing.B, listener net.Listener, index byte) netip.AddrPort {
	body := bytes.Repeat([]byte{index}, 1<<10)
	server := &http.Server{Handler: http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(body) })}
	go server.Serve(listener) //nolint:errcheck // It ends when it is closed.
	b.Cleanup(func() { server.Close() })
	return listener.Addr().(*net.TCPAddr).AddrPort()
}

func (s *site) newPort() int {
	s.lastPort++
	return s.lastPort
}

// grow adds apps until they have this many routes.
func (s *site) grow(b *testing.B, routes int) {
	first := len(s.apps)
	for len(s.apps) < routes / *perIngress {
		s.apps = append(s.apps, numbered(len(s.apps)))
	}
	inParallel(b, len(s.apps)-first, func(i int) error { return s.createApp(b, s.apps[first+i]) })
	progress(fmt.Sprintf("The cluster has %d routes", routes))
}

// targets has each app's requests far apart. Side by side, each would need a backend connection of its own,
// and those of all apps would exceed the ports there are for the one address that they share.
func (s *site) targets() []target {
	all := make([]target, len(s.apps)**perIngress)
	for i, a := range s.apps {
		for j, t := range a.targets() {
			all[j*len(s.apps)+i] = t
		}
	}
	return all
}

func (s *site) createApp(b *testing.B, a app) error {
	if _, err := s.Client.CoreV1().Services(namespace).Create(b.Context(), a.service(), metav1.CreateOptions{}); err != nil {
		return err
	}
	if _, err := s.Client.DiscoveryV1().EndpointSlices(namespace).Create(b.Context(), a.slice(s.backends[0]), metav1.CreateOptions{}); err != nil {
		return err
	}
	return s.createIngress(b, a.ingress())
}

func (s *site) createIngress(b *testing.B, object *networkingv1.Ingress) error {
	_, err := s.Client.NetworkingV1().Ingresses(namespace).Create(b.Context(), object, metav1.CreateOptions{})
	return err
}

func (s *site) updateIngress(b *testing.B, object *networkingv1.Ingress) error {
	_, err := s.Client.NetworkingV1().Ingresses(namespace).Update(b.Context(), object, metav1.UpdateOptions{})
	return err
}

func (s *site) pointAt(b *testing.B, a app, backend int) error {
	_, err := s.Client.DiscoveryV1().EndpointSlices(namespace).Update(b.Context(), a.slice(s.backends[backend]), metav1.UpdateOptions{})
	return err
}

func inParallel(b *testing.B, count int, do func(i int) error) {
	var group errgroup.Group
	group.SetLimit(writers)
	for i := range count {
		group.Go(func() error { return do(i) })
	}
	must(b, group.Wait())
}
