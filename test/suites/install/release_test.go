//go:build linux && suite

package install

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"lintel.dev/lintel/test/await"
	"lintel.dev/lintel/test/program"
	"lintel.dev/lintel/test/registry"
)

const (
	releaseVersion = "v0.0.0-test"
	exampleURL     = "http://shop.example/"
)

// release is what hack/release.sh made, with its archive unpacked outside the checkout.
type release struct {
	*installation
	manifest, unpacked, binary string
}

func TestRelease(t *testing.T) {
	t.Parallel()
	images, output, elsewhere := registry.Start(t), t.TempDir(), t.TempDir()
	script := exec.Command(filepath.Join(program.Root(t), "hack", "release.sh"), releaseVersion)
	script.Env = append(append(os.Environ(), images.KoEnv()...), "OUTPUT="+output, "PLATFORMS=linux/"+runtime.GOARCH)
	program.Run(t, script)

	name := fmt.Sprintf("lintel_%s_linux_%s", releaseVersion, runtime.GOARCH)
	check := exec.Command("sha256sum", "--check", "--strict", "SHA256SUMS")
	check.Dir = output
	if err := contains(program.Run(t, check), name+".tar.gz: OK", "lintel.yaml: OK", "hub.yaml: OK", "agent.yaml: OK"); err != nil {
		t.Fatal(err)
	}
	program.Run(t, exec.Command("tar", "--extract", "--file="+filepath.Join(output, name+".tar.gz"), "--directory="+elsewhere))
	r := &release{
		installation: newInstallation(t, images),
		manifest:     filepath.Join(output, "lintel.yaml"),
		unpacked:     filepath.Join(elsewhere, name),
		binary:       filepath.Join(elsewhere, name, "lintel"),
	}

	t.Run("the archive's binary serves the example", r.testArchive)
	if t.Run("the manifest installs under namespace Roles alone", r.testNamespaceRoles) {
		t.Run("applying the manifest again keeps state and settings", r.testReapply)
		t.Run("no program panicked", r.testNoPanic)
	}
}

func (r *release) testArchive(t *testing.T) {
	if err := contains(program.Run(t, exec.Command(r.binary, "--version")), releaseVersion); err != nil {
		t.Error(err)
	}
	notices, err := os.ReadFile(filepath.Join(r.unpacked, "THIRD-PARTY-NOTICES"))
	if err != nil {
		t.Fatal(err)
	}
	if err := contains(string(notices), "k8s.io/client-go", "Apache License"); err != nil {
		t.Error(err)
	}

	address := r.NewAddress().String()
	serve := exec.Command(r.binary, "serve", "-f", "docs/examples/shop", "--echo-backends", "--address="+address, "--http-port=80", "--https-port=443")
	serve.Dir, serve.Env = r.unpacked, []string{}
	process := program.Start(t, serve)
	await.Until(t, "the example to be served", func() error { return r.at(address).Expect(t.Context(), exampleURL, http.StatusOK) })
	if err := process.Stop(); err != nil {
		t.Errorf("Stopping lintel serve: %v", err)
	}
}

// withinNamespaces selects what needs no cluster-wide right.
const withinNamespaces = "--selector=lintel.dev/scope!=cluster,app.kubernetes.io/component!=webhook"

const clusterScoped = "clusterroles,clusterrolebindings,customresourcedefinitions,ingressclasses," +
	"validatingwebhookconfigurations,mutatingwebhookconfigurations"

// testNamespaceRoles follows docs/installing.md.
func (r *release) testNamespaceRoles(t *testing.T) {
	r.MustKubectl(t, "create", "namespace", system)
	r.MustKubectl(t, "create", "namespace", "shop")
	r.MustKubectl(t, inSystem, "create", "configmap", "config-flags",
		"--from-literal=LINTEL_WATCH_NAMESPACE=shop", "--from-literal=LINTEL_INGRESS_CLASS_BY_NAME=true")
	r.MustKubectl(t, inShop, "apply", "--filename="+filepath.Join(filepath.Dir(r.manifest), "namespace-role.yaml"))
	r.MustKubectl(t, "apply", "--filename="+r.manifest, withinNamespaces)
	mustNotContain(t, "The list of cluster-scoped objects",
		r.MustKubectl(t, "get", clusterScoped, "--output=custom-columns=:metadata.name,:metadata.labels"), "lintel")
	if r.can(t, controller, "list secrets --namespace=default") {
		t.Error("The controller may list the Secrets of a namespace that it does not watch")
	}

	r.Apply(t, ingress("default", "unwatched", ""))
	r.awaitRollout(t, controller, proxy)
	r.openShop(t)
	r.publish(t, "watched")
	r.awaitEvent(t, "watched", "Sync")
	if err := r.front.Expect(t.Context(), "http://unwatched.test/", http.StatusNotFound); err != nil {
		t.Error(err)
	}
	r.awaitSettled(t, r.binary, releaseVersion)
}

func (r *release) testReapply(t *testing.T) {
	state := func() string {
		return r.MustKubectl(t, inSystem, "get", "secret/lintel-stream-certs", "configmap/lintel-stream-ca", "configmap/config-flags",
			"--output=jsonpath={.items[*].data}")
	}
	before := state()
	r.undisturbed(t, func() { r.MustKubectl(t, "apply", "--filename="+r.manifest, withinNamespaces) })
	if after := state(); after != before || !strings.Contains(after, `"LINTEL_WATCH_NAMESPACE":"shop"`) {
		t.Error("The stream's certificate or the operator's flags were changed")
	}
}
