package controlplane

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"lintel.dev/lintel/pkg/internal/apply"
)

func parse(t *testing.T, documents ...string) []*unstructured.Unstructured {
	t.Helper()
	objects, err := apply.Parse([]byte("---\n" + strings.Join(documents, "\n---\n")))
	if err != nil {
		t.Fatal(err)
	}
	return objects
}

func config(values string) string {
	return `{apiVersion: v1, kind: ConfigMap, metadata: {name: linkerd-config}, data: {values: "` + values + `"}}`
}

func TestAdapt(t *testing.T) {
	const (
		namespace = `{apiVersion: v1, kind: Namespace, metadata: {name: linkerd}}`
		labelled  = `{apiVersion: v1, kind: Namespace, metadata: {name: linkerd, labels: {a: b}}}`
		foreign   = `{apiVersion: v1, kind: Secret, metadata: {namespace: other, name: linkerd-identity-issuer}}`
	)
	plain := config(`a: b\n`)
	webhook := func(name, client string) string {
		return `{apiVersion: admissionregistration.k8s.io/v1, kind: MutatingWebhookConfiguration, metadata: {name: ` + name + `},
  webhooks: [{name: a, clientConfig: {` + client + `}}]}`
	}
	cronJob := func(image string) string {
		return `{apiVersion: batch/v1, kind: CronJob, metadata: {name: a}, spec: {jobTemplate: {spec: {template: {spec: {
  initContainers: [{image: "` + image + `"}], containers: [{image: "` + image + `"}]}}}}}}`
	}
	for name, test := range map[string]struct {
		adapter            adapter
		in, want, withheld []string
	}{
		"Helm's manifests get a namespace": {in: []string{plain}, want: []string{plain, namespace}},
		"certificates are withheld": {
			in: []string{
				labelled, plain, foreign,
				`{apiVersion: v1, kind: Secret, metadata: {namespace: linkerd, name: linkerd-identity-issuer}}`,
				`{apiVersion: v1, kind: Secret, metadata: {namespace: linkerd, name: linkerd-sp-validator-k8s-tls}}`,
				`{apiVersion: v1, kind: ConfigMap, metadata: {namespace: linkerd, name: linkerd-identity-trust-roots}}`,
			},
			want:     []string{labelled, plain, foreign},
			withheld: []string{"linkerd-identity-issuer", "linkerd-sp-validator-k8s-tls", "linkerd-identity-trust-roots"},
		},
		"only Linkerd's webhooks lose their bundle": {
			in:   []string{namespace, plain, webhook("linkerd-proxy-injector-webhook-config", "url: a, caBundle: b"), webhook("tap", "caBundle: b")},
			want: []string{namespace, plain, webhook("linkerd-proxy-injector-webhook-config", "url: a"), webhook("tap", "caBundle: b")},
		},
		"the live anchors stay, and so does the text": {
			adapter: adapter{liveValues: "identityTrustAnchorsPEM: new # kept\na: b\n"},
			in:      []string{namespace, config(`a: b\nidentityTrustAnchorsPEM: old`)},
			want:    []string{namespace, config(`identityTrustAnchorsPEM: new # kept\na: b\n`)},
		},
		"other values are put right": {
			adapter: adapter{liveValues: "identityTrustAnchorsPEM: new\na: drift\n"},
			in:      []string{namespace, config(`a: b\nidentityTrustAnchorsPEM: old`)},
			want:    []string{namespace, config(`a: b\nidentityTrustAnchorsPEM: new\n`)},
		},
		"images move with their tags and digests": {
			adapter: adapter{registry: "mirror.example:5000/mesh"},
			in:      []string{namespace, config(`proxy: {image: {name: images.example/linkerd/proxy}}`), cronJob("images.example:1/a/b:v1@sha256:00")},
			want: []string{
				namespace, config(`proxy:\n  image:\n    name: mirror.example:5000/mesh/proxy\n`), cronJob("mirror.example:5000/mesh/b:v1@sha256:00"),
			},
		},
	} {
		t.Run(name, func(t *testing.T) {
			test.adapter.namespace = "linkerd"
			got, withheld, err := test.adapter.adapt(parse(t, test.in...))
			if err != nil {
				t.Fatal(err)
			}
			if diff := cmp.Diff(parse(t, test.want...), got); diff != "" {
				t.Errorf("Objects (-want +got):\n%s", diff)
			}
			for i, ref := range withheld {
				_, withheld[i], _ = strings.Cut(ref, "/")
			}
			if diff := cmp.Diff(test.withheld, withheld); diff != "" {
				t.Errorf("Withheld (-want +got):\n%s", diff)
			}
		})
	}
}

func TestAdaptRefuses(t *testing.T) {
	for manifest, want := range map[string]string{
		`{apiVersion: v1, kind: ConfigMap, metadata: {namespace: other, name: linkerd-config}}`: "rendered for that namespace",
		config("[unclosed"): "data.values",
	} {
		if _, _, err := (adapter{namespace: "linkerd"}).adapt(parse(t, manifest)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want an error with %q", manifest, err, want)
		}
	}
}
