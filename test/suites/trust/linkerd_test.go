//go:build linux && suite

package trust

import (
	"cmp"
	"context"
	"encoding/base64"
	"fmt"
	"strings"
	"testing"
	"text/template"
	"time"

	"k8s.io/client-go/rest"

	"lintel.dev/lintel/test/await"
	"lintel.dev/lintel/test/program"
)

const meshNamespace = "linkerd"

var controlPlane = []string{"linkerd-identity", "linkerd-proxy-injector", "linkerd-destination"}

// linkerdOptions are what `linkerd install` would be told.
type linkerdOptions struct {
	// Version is the images' tag, v1 by default.
	Version string
	// Scheme is that of the issuer's Secret: by default linkerd.io/tls with Credentials, and kubernetes.io/tls without.
	Scheme string
	// A proxy's certificate lasts LeafLifetime, 24h by default, and ClockSkew more, 1s by default.
	LeafLifetime, ClockSkew time.Duration
	// Credentials, if set, are part of the manifests. Otherwise the control plane waits for someone to make them.
	Credentials *credentials
}

type linkerdWebhook struct {
	Name, Component string
	Port            int
	// Group is the API group that it validates. The injector has none.
	Group string
}

var (
	linkerdWebhooks = []linkerdWebhook{
		{"proxy-injector", "proxy-injector", 8443, ""},
		{"sp-validator", "destination", 8443, "linkerd.io"},
		{"policy-validator", "destination", 9443, "policy.linkerd.io"},
	}
	validatedKinds = map[string]string{"linkerd.io": "ServiceProfile", "policy.linkerd.io": "EgressNetwork"}
)

// linkerdManifests returns the stand-in's CRDs and control plane.
func linkerdManifests(t *testing.T, options linkerdOptions) string {
	t.Helper()
	if options.Credentials != nil {
		options.Scheme = cmp.Or(options.Scheme, "linkerd.io/tls")
	}
	options.Version, options.Scheme = cmp.Or(options.Version, "v1"), cmp.Or(options.Scheme, "kubernetes.io/tls")
	options.LeafLifetime, options.ClockSkew = cmp.Or(options.LeafLifetime, 24*time.Hour), cmp.Or(options.ClockSkew, time.Second)
	return render(t, "linkerd.yaml", struct {
		linkerdOptions
		Webhooks []linkerdWebhook
	}{options, linkerdWebhooks})
}

// render fills in a template from testdata.
func render[T any](t *testing.T, name string, data T) string {
	t.Helper()
	parsed, err := template.New(name).Funcs(template.FuncMap{
		"base64": func(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) },
		"kinds":  func() map[string]string { return validatedKinds },
		"list":   func(items ...string) []string { return items },
		"lower":  strings.ToLower,
		"trim":   strings.TrimSpace,
	}).ParseFiles("testdata/" + name)
	var text strings.Builder
	if err == nil {
		err = parsed.Execute(&text, data)
	}
	if err != nil {
		t.Fatal(err)
	}
	return text.String()
}

// awaitControlPlane waits until its pods are ready and the API server trusts its three webhooks.
func (s *site) awaitControlPlane(t *testing.T) {
	t.Helper()
	s.AwaitRollout(t, meshNamespace, controlPlane...)
	for _, webhook := range linkerdWebhooks {
		await.Until(t, webhook.Name+" to answer", func() error { return s.ask(webhook) })
	}
}

// ask tells whether a webhook was heard, which its failing open would hide.
func (s *site) ask(webhook linkerdWebhook) error {
	api, version, kind, sign := "/api/", "v1", "Pod", "linkerd-proxy"
	if webhook.Group != "" {
		api, version, kind, sign = "/apis/", webhook.Group+"/v1alpha1", validatedKinds[webhook.Group], "seen by "+webhook.Name
	}
	object := fmt.Appendf(nil, `{"apiVersion": %q, "kind": %q, "metadata": {"name": "probe", "annotations": {"linkerd.io/inject": "enabled"}},
		"spec": {"containers": [{"name": "app", "image": "images.example/app"}]}}`, version, kind)
	result := s.Client.Discovery().RESTClient().Post().AbsPath(api+version, "namespaces/default", strings.ToLower(kind)+"s").
		Param("dryRun", "All").SetHeader("Content-Type", "application/json").WarningHandler(rest.NoWarnings{}).Body(object).Do(context.Background())
	answer, err := result.Raw()
	output := fmt.Sprint(string(answer), result.Warnings())
	if err == nil && !strings.Contains(output, sign) {
		err = fmt.Errorf("%q is missing", sign)
	}
	return program.WithOutput(output, err)
}
