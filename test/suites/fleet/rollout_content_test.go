//go:build linux && suite

package fleet

import (
	"fmt"
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	"lintel.dev/lintel/pkg/apis/fleet/v1alpha1"
	"lintel.dev/lintel/test/await"
	"lintel.dev/lintel/test/program"
)

func (f *fleet) testBundleContent(t *testing.T) {
	example := filepath.Join(program.Root(t), "docs", "examples", "fleet", "bundle.yaml")
	expectText(t, f.hub.MustKubectl(t, "apply", "--dry-run=server", "--filename="+example), "Warning: it selects no Site")

	r := f.newRollout(t, "valued")
	r.policy = "soak: 0s, withoutProof: Proceed"
	manifest := func(barred, more string) string {
		return strings.Replace(r.manifest("/$(site.name)=$(values.service)"), "namespace: shop,",
			`namespace: shop, annotations: {nginx.ingress.kubernetes.io/denylist-source-range: "`+barred+`"},`, 1) +
			"  historyLimit: 1\n  values: {service: web}\n" + more
	}
	output, err := f.hub.Kubectl(manifest("nobody", ""), "apply", "--filename=-")
	expectText(t, fmt.Sprint(output, err), "denied the request", "Ingress shop/valued", "denylist-source-range")

	f.hub.Apply(t, manifest("192.0.2.1", "  overrides: [{site: b, values: {service: broken}}]"))
	r.await(t, 1, v1alpha1.BundleComplete)
	r.awaitAnswer(t, f.a, "/a", http.StatusOK)
	r.awaitAnswer(t, f.b, "/b", http.StatusInternalServerError)

	for _, patch := range []string{
		`[{"op": "replace", "path": "/spec/values/service", "value": "other"}]`,
		`[{"op": "replace", "path": "/spec/manifests/0/spec/ingressClassName", "value": "other"}]`,
	} {
		output, err = f.hub.Kubectl("", "patch", "bundlerevision", "valued-1", "--type=json", "--patch="+patch)
		expectText(t, fmt.Sprint(output, err), "a revision cannot be changed")
	}

	// What is invalid for one site stops no other, and heals with that site's label.
	f.hub.MustKubectl(t, "label", "site", "a", "barred=192.0.2.2")
	f.hub.MustKubectl(t, "label", "site", "b", "barred=nobody")
	defer f.hub.MustKubectl(t, "label", "site", "a", "b", "barred-")
	f.hub.Apply(t, manifest("$(site.labels.barred)", ""))
	if status := r.await(t, 2, v1alpha1.BundleSitesFailed); len(status.Problems) != 1 || status.Problems[0].Site != "b" {
		t.Errorf("The problems are %+v", status.Problems)
	}
	r.expectUntouched(t, f.b)
	f.hub.MustKubectl(t, "label", "--overwrite", "site", "b", "barred=192.0.2.3")
	r.awaitRunning(t, 2, f.a, f.b)

	f.withoutBundleWebhook(t, func() { f.hub.Apply(t, manifest("nobody", "")) })
	expectText(t, r.await(t, 2, v1alpha1.BundleInvalid).Conditions[0].Message, "denylist-source-range")

	f.hub.lintel(t, "fleet", "pause", r.name)
	for revision := int64(3); revision <= 5; revision++ {
		f.hub.Apply(t, manifest(fmt.Sprint("192.0.2.", revision), ""))
		r.await(t, revision, v1alpha1.BundlePaused)
	}
	await.Until(t, "the history to be pruned", func() error {
		kept := f.hub.MustKubectl(t, "get", "bundlerevisions", `--output=jsonpath={.items[?(@.spec.bundle=="valued")].spec.number}`)
		return expect(kept == "1 2 4 5", "it has %s", kept)
	})

	// A restore brings back no status.
	f.hub.MustKubectl(t, "patch", "bundle", r.name, "--subresource=status", "--type=json", `--patch=[{"op": "remove", "path": "/status"}]`)
	if status := r.await(t, 5, v1alpha1.BundlePaused); status.GoodRevision != 2 {
		t.Errorf("The good revision is now %d", status.GoodRevision)
	}
}

// withoutBundleWebhook runs write while the API server does not ask the hub's validation.
func (f *fleet) withoutBundleWebhook(t *testing.T, write func()) {
	set := func(selector string, refuses bool) {
		f.hub.MustKubectl(t, "patch", "validatingwebhookconfiguration", "validation.fleet.lintel.dev", "--type=json",
			`--patch=[{"op": "add", "path": "/webhooks/1/objectSelector", "value": `+selector+`}]`)
		await.Until(t, "the API server to follow", func() error {
			faulty := strings.Replace((&rollout{name: "probe"}).manifest("/=web"), "rules", "rulez", 1)
			output, err := f.hub.Kubectl(faulty, "create", "--dry-run=server", "--filename=-")
			return expect((err != nil) == refuses, "it says %s", output)
		})
	}
	set(`{"matchLabels": {"never": "set"}}`, false)
	defer set(`{}`, true)
	write()
}

// testUninstall must come last, since it leaves the hub without Bundles.
func (f *fleet) testUninstall(t *testing.T) {
	r := f.newRollout(t, "kept")
	r.establish(t, 1, "/=web")
	f.hub.MustKubectl(t, "delete", "customresourcedefinition", "bundles.fleet.lintel.dev", "--timeout=2m")
	r.expectUntouched(t, f.a)
	r.expectUntouched(t, f.b)
	r.awaitAnswer(t, f.a, "/", http.StatusOK)
}
