//go:build linux && suite

package cluster_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"k8s.io/client-go/util/cert"

	"lintel.dev/lintel/test/traffic"
)

func setStatus(t *testing.T, s *site, namespace, object, ip string) {
	t.Helper()
	s.MustKubectl(t, "patch", "--namespace="+namespace, object, "--subresource=status", "--type=merge",
		fmt.Sprintf(`--patch={"status": {"loadBalancer": {"ingress": [{"ip": %q}]}}}`, ip))
}

func TestStatus(t *testing.T) {
	s := newSite(t)
	s.Apply(t, service("shop", s.backend(t, "web"))+ingress{name: "web"}.String())

	t.Run("it follows the published Services", func(t *testing.T) {
		for _, name := range []string{"tcp", "udp"} {
			s.MustKubectl(t, "create", "service", "loadbalancer", name, "--namespace="+systemNamespace, "--tcp=80")
		}
		r := s.serve(t, "--publish-service=lintel-system/tcp", "--publish-service-udp=lintel-system/udp", "--status-update-interval=3600")
		setStatus(t, s, systemNamespace, "service/tcp", "192.0.2.1")
		s.awaitAddress(t, "web", "192.0.2.1")
		setStatus(t, s, systemNamespace, "service/udp", "192.0.2.2")
		s.awaitAddress(t, "web", "192.0.2.1,192.0.2.2")

		setStatus(t, s, "shop", "ingress/web", "192.0.2.99")
		s.awaitAddress(t, "web", "192.0.2.1,192.0.2.2")

		r.stop(t)
		s.awaitAddress(t, "web", "192.0.2.1,192.0.2.2")
	})

	// Each of these must leave web alone. The event of a later Ingress shows that it had its turn.
	for i, flag := range []string{"--publish-status-address=192.0.2.2,192.0.2.1", "--update-status=false", "--disable-leader-election"} {
		t.Run("it is not written with "+flag, func(t *testing.T) {
			_, before := s.status(t, "web")
			settings := []string{flag, "LINTEL_PUBLISH_STATUS_ADDRESS=192.0.2.7"}
			r := s.serve(t, settings...)
			for _, name := range []string{fmt.Sprint("early-", i), fmt.Sprint("late-", i)} {
				s.Apply(t, ingress{name: name}.String())
				s.awaitEvent(t, name, "Normal Sync")
			}
			r.stop(t)
			if addresses, after := s.status(t, "web"); after != before {
				t.Errorf("The Ingress was written, and has %q", addresses)
			}
		})
	}

	t.Run("the proxy's node gives the address and the zone", func(t *testing.T) {
		s.Apply(t, "apiVersion: v1\nkind: Node\nmetadata: {name: edge, labels: {topology.kubernetes.io/zone: west}}\n"+
			endpointSlice("shop", "web", s.backend(t, "east"), "hints: {forZones: [{name: east}]}")+
			endpointSlice("shop", "web-west", s.backend(t, "west"), "hints: {forZones: [{name: west}]}"))
		s.MustKubectl(t, "annotate", "--namespace=shop", "service/web", "service.kubernetes.io/topology-mode=auto")
		s.MustKubectl(t, "patch", "node/edge", "--subresource=status", "--type=merge",
			`--patch={"status": {"addresses": [{"type": "InternalIP", "address": "192.0.2.10"}, {"type": "ExternalIP", "address": "192.0.2.11"}]}}`)

		r := s.serve(t, "NODE_NAME=edge", "--enable-topology-aware-routing")
		s.awaitAddress(t, "web", "192.0.2.11")
		for range 10 {
			if answer, err := r.Get(t.Context(), "http://web.test/", nil); err != nil || answer.Seen.Backend != "west" {
				t.Fatalf("%q answered (%v), want the endpoint in the proxy's zone", answer.Seen.Backend, err)
			}
		}
		r.stop(t)
	})
}

func TestEvents(t *testing.T) {
	s := newSite(t)
	certificate, key, err := cert.GenerateSelfSignedCertKeyWithOptions(cert.SelfSignedCertKeyOptions{Host: "old.test", MaxAge: 9 * 24 * time.Hour})
	if err != nil {
		t.Fatal(err)
	}
	s.Apply(t, service("shop", s.backend(t, "web"))+
		traffic.Certificate{CertPEM: certificate, KeyPEM: key}.Secret("shop", "old")+ingress{name: "old", secret: "old"}.String()+
		s.authority.Issue(t, "fresh.test").Secret("shop", "fresh")+ingress{name: "fresh", secret: "fresh"}.String()+
		ingress{name: "lost", service: "missing"}.String()+
		ingress{name: "bad", annotations: "nginx.ingress.kubernetes.io/configuration-snippet: 'return 204;'"}.String())
	all := func() []string {
		return slices.Concat(s.events(t, "old"), s.events(t, "fresh"), s.events(t, "lost"), s.events(t, "bad"))
	}

	r := s.serve(t, "--publish-status-address=192.0.2.1", "--disable-sync-events")
	for _, name := range []string{"old", "fresh", "lost"} {
		s.awaitAddress(t, name, "192.0.2.1")
	}
	r.stop(t)
	if events := all(); len(events) > 0 {
		t.Fatalf("With events off there are %q", events)
	}

	r = s.serve(t, "--publish-status-address=192.0.2.1")
	s.awaitEvent(t, "old", "Warning CertificateExpiring: the certificate in Secret shop/old expires at")
	s.awaitEvent(t, "lost", "Warning Unresolved: spec.rules[0].http.paths[0].backend.service")
	s.awaitEvent(t, "bad", "Warning Invalid: metadata.annotations[nginx.ingress.kubernetes.io/configuration-snippet]")
	for _, name := range []string{"old", "fresh", "lost"} {
		s.awaitEvent(t, name, "Normal Sync")
	}
	if events := s.events(t, "fresh"); len(events) != 1 {
		t.Errorf("A sound Ingress has the events %q", events)
	}
	if addresses, _ := s.status(t, "bad"); addresses != "" {
		t.Errorf("A refused Ingress has the address %q", addresses)
	}
	r.stop(t)

	before := all()
	s.serve(t, "--publish-status-address=192.0.2.2")
	for _, name := range []string{"old", "fresh", "lost"} {
		s.awaitAddress(t, name, "192.0.2.2")
	}
	s.Apply(t, ingress{name: "last"}.String())
	s.awaitEvent(t, "last", "Normal Sync")
	if after := all(); !slices.Equal(before, after) {
		t.Errorf("A restart changed the events from %q to %q", before, after)
	}
}
