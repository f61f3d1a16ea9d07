//go:build linux && suite

// Package install tests Lintel as an operator installs it: from config/, with
// each program in a pod of its own, under its own ServiceAccount.
package install

import (
	"os/exec"
	"testing"

	"lintel.dev/lintel/test/cluster"
	"lintel.dev/lintel/test/program"
	"lintel.dev/lintel/test/registry"
)

func TestMain(m *testing.M) { cluster.Main(m) }

// TestInstall takes one installation through its life, so its steps depend on their order.
func TestInstall(t *testing.T) {
	t.Parallel()
	images := registry.Start(t)
	i := newInstallation(t, images)
	ko := exec.Command("ko", "apply", "-f", "config/")
	ko.Dir, ko.Env = program.Root(t), append(i.Env(), images.KoEnv()...)
	// The namespace warns of any pod that its Pod Security profile would refuse.
	mustNotContain(t, "The output of ko apply", program.Run(t, ko), "Warning:")
	i.awaitRollout(t, controller, proxy, webhook)
	i.openShop(t)

	for _, step := range []struct {
		name string
		run  func(*testing.T)
	}{
		{"a new Ingress is served and gets its address", i.testNewIngress},
		{"traffic is handled as it is standalone", i.testSameAsStandalone},
		{"one edit changes the log level of all three programs", i.testLogLevel},
		{"the webhook refuses a bad Ingress", i.testBadIngressRefused},
		{"the webhook refuses bad settings", i.testBadSettingsRefused},
		{"each program has only its own rights", i.testLeastPrivilege},
		{"a stream needs the proxy's token", i.testStreamRefusals},
		{"no request fails when a backend is rolled", i.testBackendRolled},
		{"no request fails when a certificate is replaced", i.testCertificateReplaced},
		{"the webhook was denied nothing", i.noneWasDenied(webhook)},
		{"with the webhook off a bad Ingress harms no other", i.testBadIngressContained},
		{"lintel status shows the installation", i.testStatus},
		{"no request fails when the leader is killed", i.testLeaderKilled},
		{"no request fails when the proxies are rolled", i.testProxiesRolled},
		{"no request fails when all controllers are killed", i.testControllersKilled},
		{"a proxy restarted with no controller serves from disk", i.testRestartFromDisk},
		{"a proxy with a corrupt file says so and stays unready", i.testCorruptFile},
		{"the controllers return with a new stream certificate", i.testControllersReturn},
		{"the controller and the proxy were denied nothing", i.noneWasDenied(controller, proxy)},
		{"no request fails while the API server is down", i.testAPIServerDown},
		{"no key is in a dump or a log", i.testNoKeyLeaks},
		{"no program panicked", i.testNoPanic},
	} {
		if !t.Run(step.name, step.run) {
			t.FailNow()
		}
	}
}
