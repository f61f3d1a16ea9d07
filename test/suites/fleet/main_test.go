//go:build linux && suite

// Package fleet tests a hub and two sites, each a cluster of its own that runs what config/ ships.
package fleet

import (
	"testing"

	"lintel.dev/lintel/test/cluster"
)

func TestMain(m *testing.M) { cluster.Main(m) }

// The suite's programs take these beyond what config/ gives them.
var (
	hubFlags        = []string{}
	agentFlags      = []string{"--heartbeat=1s", "--drift-period=2s", "--report-period=1s", "--cut-off-after=3s"}
	controllerFlags = []string{"--traffic-period=1s"}
)

// fleet is a hub with the sites a and b. Each step finds them joined and running, and leaves them so.
type fleet struct {
	hub  *hub
	a, b *site
}

func TestFleet(t *testing.T) {
	f := newFleet(t)
	for _, step := range []struct {
		name string
		run  func(*testing.T)
	}{
		{"the webhook defaults and validates Sites", f.testSiteAdmission},
		{"joining serves a route and voids the token", f.testJoining},
		{"a bootstrap token buys one key for one name", f.testBootstrapToken},
		{"a site is confined to what is its own", f.testConfinement},
		{"the hub is confined to what belongs to sites", f.testHubRights},
		{"a revoked site stays out when its name is reused", f.testRevocation},
		{"a hub from an old backup learns the site's key", f.testRestoredHub},
		{"readiness reflects the site's own cluster", f.testReadiness},
		{"a certificate rotates and is recovered after expiry", f.testStaying},
		{"tokens do for a hub that signs nothing", f.testTokens},
		{"deleting a site that is gone does not hang", f.testGoneSite},
		{"rollouts", f.testRollouts},
		{"a hub killed in mid-rollout loses nothing", f.testHubKilledInMidRollout},
		{"an agent killed in mid-rollout loses nothing", f.testAgentKilledInMidRollout},
		{"an offline site holds nothing up", f.testOfflineSite},
		{"a site reports what it runs", f.testReport},
		{"a site looks after itself", f.testAutonomy},
		{"no log has a credential or a denial", f.testLogs},
		{"uninstalling the hub leaves the sites alone", f.testUninstall},
	} {
		if !t.Run(step.name, step.run) {
			t.FailNow()
		}
	}
}

func newFleet(t *testing.T) *fleet {
	h := startHub(t)
	f := &fleet{hub: h, a: startSite(t, h, "a"), b: startSite(t, h, "b")}
	h.awaitReady(t)
	for _, s := range []*site{f.a, f.b} {
		s.awaitServing(t)
		s.Apply(t, s.token(t, "--label=name="+s.name))
	}
	f.a.awaitJoined(t)
	f.b.awaitJoined(t)
	return f
}
