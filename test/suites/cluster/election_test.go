//go:build linux && suite

package cluster_test

import (
	"testing"

	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const leaseName = "controller.ingress-controller-leader.ingress.00-of-01"

func (s *site) lease(t *testing.T, name string) coordinationv1.LeaseSpec {
	t.Helper()
	lease, err := s.Client.CoordinationV1().Leases(systemNamespace).Get(t.Context(), name, metav1.GetOptions{})
	if err != nil {
		t.Fatal(err)
	}
	return lease.Spec
}

func TestElection(t *testing.T) {
	s := newSite(t)
	s.Apply(t, service("shop", s.backend(t, "web"))+ingress{name: "web"}.String()+`---
apiVersion: coordination.k8s.io/v1
kind: Lease
metadata: {namespace: lintel-system, name: ingress-controller-leader}
spec: {holderIdentity: ingress-nginx, leaseDurationSeconds: 3600}
`)

	// Each replica publishes an address of its own, which shows who writes.
	t.Run("a second replica takes over when the first stops", func(t *testing.T) {
		// The Lease outlasts the test, so only its release lets another lead.
		first := s.serve(t, "--election-ttl=1h", "--publish-status-address=192.0.2.1")
		s.awaitAddress(t, "web", "192.0.2.1")
		second := s.serve(t, "--election-ttl=1h", "--publish-status-address=192.0.2.2", "--enable-metrics")

		s.Apply(t, ingress{name: "new"}.String())
		second.awaitBackend(t, "http://new.test/", "web")
		s.awaitAddress(t, "new", "192.0.2.1")
		second.awaitMetric(t, "leader_election_status", false)

		first.stop(t)
		s.awaitAddress(t, "web", "192.0.2.2")
		s.awaitAddress(t, "new", "192.0.2.2")
		second.awaitMetric(t, `name="ingress-controller-leader"} 1`, true)

		second.stop(t)
		if holder := s.lease(t, leaseName).HolderIdentity; holder != nil && *holder != "" {
			t.Errorf("After a clean exit the Lease is held by %q", *holder)
		}
		s.awaitAddress(t, "web", "192.0.2.2")
	})

	t.Run("and when it crashes, as soon as config-leader-election says", func(t *testing.T) {
		s.Apply(t, configMap("config-leader-election", "lease-duration: 6s"))
		first := s.serve(t, "--election-ttl=1h", "--publish-status-address=192.0.2.3")
		s.awaitAddress(t, "web", "192.0.2.3")
		s.serve(t, "--publish-status-address=192.0.2.4")
		first.Kill()
		s.awaitAddress(t, "web", "192.0.2.4")
	})

	if holder := *s.lease(t, "ingress-controller-leader").HolderIdentity; holder != "ingress-nginx" {
		t.Errorf("The Lease of ingress-nginx went to %q", holder)
	}
}
