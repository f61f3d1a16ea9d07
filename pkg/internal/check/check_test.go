package check

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"lintel.dev/lintel/pkg/internal/installation"
	"lintel.dev/lintel/pkg/internal/manifest"
)

// checkEstate checks the sample estate, with more manifests on top.
func checkEstate(t *testing.T, more, namespace string) *Report {
	t.Helper()
	in, err := installation.FromFiles([]string{"testdata/estate", manifest.Stdin}, strings.NewReader(more), installation.Options{})
	if err != nil {
		t.Fatal(err)
	}
	report, err := Run(t.Context(), in, namespace)
	if err != nil {
		t.Fatal(err)
	}
	return report
}

// digest gives each Ingress's verdict, and the lines of its findings.
func digest(report *Report) map[string]string {
	verdicts := map[string]string{}
	for _, s := range report.Ingresses {
		verdicts[s.Name] = string(s.Verdict)
		for _, f := range s.Findings {
			verdicts[s.Name] += fmt.Sprintf(" %s:%d", f.Severity, f.Place.Line)
		}
	}
	for _, s := range report.Skipped {
		verdicts[s.Name] = "skipped"
	}
	return verdicts
}

func TestVerdicts(t *testing.T) {
	report := checkEstate(t, "", "")
	if diff := cmp.Diff(map[string]string{
		"plain":     "same",
		"neighbour": "same warning:14",
		"rewriter":  "same warning:33",
		"mistyped":  "same warning:49 warning:48",
		"scripted":  "refused invalid:66",
		"unquoted":  "refused invalid:81",
		"elsewhere": "skipped",
		"open":      "differs warning:110 warning:110",
	}, digest(report)); diff != "" {
		t.Error(diff)
	}
	if diff := cmp.Diff(Summary{Same: 4, Differs: 1, Refused: 2, Traps: 3}, report.Summary); diff != "" || !report.AnyRefused() {
		t.Error(diff)
	}
	if other := checkEstate(t, "", "blog"); len(digest(other)) > 0 || other.AnyRefused() {
		t.Errorf("Another namespace has %v", digest(other))
	}
}

func TestBrokenSettingsRefuseEveryIngress(t *testing.T) {
	report := checkEstate(t, "{apiVersion: v1, kind: ConfigMap, metadata: {namespace: ingress, name: settings}, data: {block-cidrs: office}}", "")
	if report.Summary.Refused != len(report.Ingresses) || report.Summary.OthersRefused != 1 {
		t.Errorf("Got %+v for %v", report.Summary, digest(report))
	}
}

func TestEveryControllerIsChecked(t *testing.T) {
	report := checkEstate(t, `{apiVersion: apps/v1, kind: DaemonSet, metadata: {name: inner},
  spec: {template: {spec: {containers: [{args: [/nginx-ingress-controller, --ingress-class=internal]}]}}}}`, "")
	if got := digest(report); len(report.Controllers) != 2 || got["elsewhere"] != "same" || got["plain"] != "same" {
		t.Errorf("Got %v from %v", got, report.Controllers)
	}
}

func TestMissingReferences(t *testing.T) {
	const secure = `{apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: secure}, spec: {ingressClassName: public, tls: [{hosts: [a.test], secretName: a}],
  rules: [{host: a.test, http: {paths: [{path: /, pathType: Prefix, backend: {service: {name: web, port: {number: 80}}}}]}}]}}`
	for more, want := range map[string]string{
		"": "same",
		"\n---\n{apiVersion: v1, kind: Secret, metadata: {name: other}}":  "same unresolved:1",
		"\n---\n{apiVersion: v1, kind: Service, metadata: {name: other}}": "same unresolved:2",
	} {
		if got := digest(checkEstate(t, secure+more, ""))["secure"]; got != want {
			t.Errorf("With %q: got %q, want %q", more, got, want)
		}
	}
}

func TestUsersTextStaysText(t *testing.T) {
	report := checkEstate(t, `{apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: "<img src=x>\e[2J"}, spec: {rules: 1}}`, "")
	var text, page strings.Builder
	encoded, err := json.Marshal(report)
	for _, err := range []error{err, report.WriteText(&text, true), report.WriteHTML(&page)} {
		if err != nil {
			t.Fatal(err)
		}
	}
	for _, tc := range []struct{ output, want, unwanted string }{
		{text.String(), `refused Ingress default/<img src=x>\x1b[2J`, "shop/plain"},
		{page.String(), "default/&lt;img src=x&gt;", "<img"},
		{page.String(), "<style>:root", "<link"},
		{string(encoded), `"file":"testdata/estate/ingresses.yaml","line":66`, "null"},
	} {
		if !strings.Contains(tc.output, tc.want) || strings.Contains(tc.output, tc.unwanted) {
			t.Errorf("Want %q and no %q in:\n%s", tc.want, tc.unwanted, tc.output)
		}
	}
}

func TestGatewayAPIVerdicts(t *testing.T) {
	object := func(kind, name, spec string) string {
		return fmt.Sprintf("---\n{apiVersion: gateway.networking.k8s.io/v1, kind: %s, metadata: {name: %s}, spec: {%s}}\n", kind, name, spec)
	}
	report := checkEstate(t,
		object("Gateway", "ours", "gatewayClassName: lintel, listeners: [{name: https, protocol: HTTPS, port: 443, tls: {certificateRefs: [{name: issued-later}]}}]")+
			object("Gateway", "theirs", "gatewayClassName: other, listeners: [{name: http, protocol: HTTP, port: 80}]")+
			object("HTTPRoute", "good", "parentRefs: [{name: ours}], rules: [{backendRefs: [{name: web, port: 80}]}]")+
			object("HTTPRoute", "ungranted", "parentRefs: [{name: ours}], rules: [{backendRefs: [{namespace: far, name: web, port: 80}]}]")+
			object("HTTPRoute", "unattached", "parentRefs: [{name: ours, sectionName: http}]")+
			object("HTTPRoute", "foreign", "parentRefs: [{name: theirs}]"), "default")
	report.Ingresses = report.GatewayAPI
	if diff := cmp.Diff(map[string]string{
		"ours": "served", "good": "served", "ungranted": "refused unresolved:8", "unattached": "refused unresolved:10", "theirs": "skipped", "foreign": "skipped",
	}, digest(report)); diff != "" {
		t.Error(diff)
	}
}
