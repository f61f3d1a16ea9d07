package content

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/yaml"
	"knative.dev/pkg/apis"
	"pgregory.net/rapid"

	"lintel.dev/lintel/pkg/apis/fleet/v1alpha1"
)

func parse(t rapid.TB, spec string) *v1alpha1.Bundle {
	t.Helper()
	bundle := &v1alpha1.Bundle{}
	if err := yaml.UnmarshalStrict([]byte(spec), &bundle.Spec); err != nil {
		t.Fatal(err)
	}
	return bundle
}

func configMap(data string) string {
	return `{apiVersion: v1, kind: ConfigMap, metadata: {name: c, namespace: shop}, data: ` + data + `}`
}

func ingress(host, annotations string) string {
	return fmt.Sprintf(`{apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: web, namespace: shop, annotations: {%s}},
  spec: {ingressClassName: nginx, tls: [{hosts: [%[2]q], secretName: at-the-site}],
  rules: [{host: %[2]q, http: {paths: [{path: /, pathType: Prefix, backend: {service: {name: web, port: {number: 80}}}}]}}]}}`, annotations, host)
}

func dataFor(t rapid.TB, bundle *v1alpha1.Bundle, site string, labels map[string]string) map[string]string {
	t.Helper()
	template, errs := Compile(&bundle.Spec.Content)
	if errs != nil {
		t.Fatal(errs)
	}
	variant, err := template.For(site, labels)
	if err != nil {
		t.Fatal(err)
	}
	manifests, err := variant.Render()
	if err != nil {
		t.Fatal(err)
	}
	var object struct{ Data map[string]string }
	if err := json.Unmarshal(manifests[0].Raw, &object); err != nil {
		t.Fatalf("%v in %s", err, manifests[0].Raw)
	}
	return object.Data
}

func TestValues(t *testing.T) {
	bundle := parse(t, `
values: {tier: basic}
overrides:
  - {site: a, values: {tier: early}}
  - {selector: {matchLabels: {example.com/region: north}}, values: {tier: north}}
  - {site: b, values: {tier: late}}
manifests:
  - `+configMap(`{v: "$(site.name).$(site.labels.example.com/region).$(values.tier)", others: '$$(site.name) $(POD) $host \$(site.name)'}`))
	for _, tc := range [][3]string{{"a", "south", "early"}, {"a", "north", "north"}, {"b", "north", "late"}, {"c", "south", "basic"}} {
		want := map[string]string{"v": strings.Join(tc[:], "."), "others": `$(site.name) $(POD) $host \` + tc[0]}
		if diff := cmp.Diff(want, dataFor(t, bundle, tc[0], map[string]string{"example.com/region": tc[1]})); diff != "" {
			t.Error(diff)
		}
	}
}

func TestAValueStaysText(t *testing.T) {
	part := rapid.OneOf(rapid.String(), rapid.SampledFrom([]string{`"`, `\`, `", "admin": "`, "\n---\n", "$(values.x)", "$(site.name)", `\u0022`, "}"}))
	rapid.Check(t, func(t *rapid.T) {
		value := strings.Join(rapid.SliceOf(part).Draw(t, "value"), "")
		bundle := parse(t, `manifests: [`+configMap(`{a: '\$(values.x)"', b: "$(values.x)$(values.x)"}`)+`]`)
		bundle.Spec.Values = map[string]string{"x": value}
		if diff := cmp.Diff(map[string]string{"a": `\` + value + `"`, "b": value + value}, dataFor(t, bundle, "a", nil)); diff != "" {
			t.Fatal(diff)
		}
	})
}

func FuzzCompile(f *testing.F) {
	for _, seed := range []string{"$(site.name)", `$$(values.x`, `\$(values.x)`, `$(site.labels.\")`, "$$$(site.name)", `\u0024(values.x)`} {
		f.Add(seed, `"`)
	}
	f.Fuzz(func(t *testing.T, text, value string) {
		bundle := parse(t, `manifests: [{}]`)
		bundle.Spec.Values = map[string]string{"x": value}
		bundle.Spec.Manifests[0].Raw = []byte(`{"apiVersion": "v1", "kind": "K", "metadata": {"name": "n"}, "data": {"a": "` + text + `"}}`)
		template, errs := Compile(&bundle.Spec.Content)
		if errs != nil {
			return
		}
		if variant, err := template.For("a", nil); err == nil {
			if manifests, err := variant.Render(); err == nil && !json.Valid(manifests[0].Raw) {
				t.Errorf("not JSON: %s", manifests[0].Raw)
			}
		}
	})
}

func TestDigestFollowsOnlyTheValuesInUse(t *testing.T) {
	template, _ := Compile(&parse(t, `manifests: [`+configMap(`{a: "$(site.labels.x)$(site.labels.y)"}`)+`]`).Spec.Content)
	digest := func(salt, site, x, y string) string {
		variant, err := template.For(site, map[string]string{"x": x, "y": y, "unused": site})
		if err != nil {
			t.Fatal(err)
		}
		return variant.Digest(salt)
	}
	base := digest("1", "a", "p", "q")
	if digest("1", "b", "p", "q") != base || digest("2", "a", "p", "q") == base || digest("1", "a", "p", "r") == base {
		t.Error("the digest must change with the salt and the values, and with nothing else")
	}
}

func TestWhatAClusterWroteIsDropped(t *testing.T) {
	got, err := canonical([]byte(`{"apiVersion":"v1","kind":"K","metadata":{"name":"n","uid":"u","resourceVersion":"1"},"n":9007199254740993,"status":{}}`))
	if want := `{"apiVersion":"v1","kind":"K","metadata":{"name":"n"},"n":9007199254740993}`; string(got) != want || err != nil {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestReview(t *testing.T) {
	const allow, good = `nginx.ingress.kubernetes.io/allowlist-source-range: `, `manifests: [{apiVersion: v1, kind: ConfigMap, metadata: {name: c}}]` + "\n"
	snippet := ingress("shop.example", `nginx.ingress.kubernetes.io/configuration-snippet: 'more_set_headers "A: b";'`)
	sites := []*v1alpha1.Site{
		{ObjectMeta: metav1.ObjectMeta{Name: "a", Labels: map[string]string{"range": "127.0.0.1", "word": "lots", "only-a": "x"}}},
		{ObjectMeta: metav1.ObjectMeta{Name: "b", Labels: map[string]string{"range": "lots", "word": "many"}}},
	}
	for name, tc := range map[string]struct{ spec, fault, warning string }{
		"valid, with objects that are at the site": {spec: `manifests: [` + ingress("$(site.name).shop.example", "") + `]`},
		"a snippet, which a site may allow":        {spec: `manifests: [` + snippet + `]`},
		"a snippet that the Bundle's settings forbid": {
			spec:  `manifests: [` + snippet + `, {apiVersion: v1, kind: ConfigMap, metadata: {namespace: lintel-system, name: config-ingress}}]`,
			fault: "Ingress shop/web",
		},
		"a bad annotation": {spec: `manifests: [` + ingress("shop.example", allow+"lots") + `]`, fault: "allowlist-source-range"},
		"a misspelt field": {spec: `manifests: [` + strings.Replace(ingress("shop.example", ""), "rules", "rulez", 1) + `]`, fault: "rulez"},
		"a bad override": {
			spec:  `{values: {range: 127.0.0.1}, overrides: [{site: z, values: {range: lots}}], manifests: [` + ingress("shop.example", allow+`"$(values.range)"`) + `]}`,
			fault: "spec.overrides[0]",
		},
		"bad for one site":     {spec: `manifests: [` + ingress("shop.example", allow+`"$(site.labels.range)"`) + `]`, warning: "for site b: Ingress shop/web"},
		"bad for every site":   {spec: `manifests: [` + ingress("shop.example", allow+`"$(site.labels.word)"`) + `]`, fault: "for site a: Ingress shop/web"},
		"a missing label":      {spec: `manifests: [` + configMap(`{a: "$(site.labels.only-a)"}`) + `]`, warning: "for site b: $(site.labels.only-a) has no value"},
		"an undefined value":   {spec: `manifests: [` + configMap(`{a: "$(values.x)"}`) + `]`, fault: "$(values.x) has no value"},
		"an unused value":      {spec: good + `overrides: [{site: a, values: {hots: x}}]`, warning: "no manifest has $(values.hots)"},
		"an unknown fact":      {spec: `manifests: [` + configMap(`{a: "$(site.nmae)"}`) + `]`, fault: "$(site.nmae) is not known"},
		"an open bracket":      {spec: `manifests: [` + configMap(`{a: "$(site.name"}`) + `]`, fault: "closing bracket"},
		"a placeholder as key": {spec: `manifests: [` + configMap(`{"$(site.name)": a}`) + `]`, fault: "only values may"},
		"a placeholder kind":   {spec: `manifests: [{apiVersion: v1, kind: "$(site.name)", metadata: {name: c}}]`, fault: "cannot differ"},
		"no name":              {spec: `manifests: [{apiVersion: v1, kind: ConfigMap}]`, fault: "spec.manifests[0]"},
		"a list":               {spec: `manifests: [{apiVersion: v1, kind: List, items: []}]`, fault: "this is a list"},
		"an object twice":      {spec: `manifests: [` + configMap("{}") + `,` + configMap("{}") + `]`, fault: "ConfigMap shop/c: it is there twice"},
		"a Secret":             {spec: `manifests: [{apiVersion: v1, kind: Secret, metadata: {name: s}}]`, warning: "can read it"},
		"another class":        {spec: `manifests: [` + strings.Replace(ingress("shop.example", ""), "nginx", "other", 1) + `]`, warning: "checks only its form"},
		"no site":              {spec: good + `siteSelector: {matchLabels: {a: b}}`, warning: "selects no Site"},
		"a bad selector":       {spec: good + `siteSelector: {matchExpressions: [{key: a, operator: Near}]}`, fault: "spec.siteSelector"},
		"too large":            {spec: `manifests: [` + configMap(`{a: `+strings.Repeat("x", v1alpha1.MaxManifestBytes)+`}`) + `]`, fault: "the limit is 256 KiB"},
		"too large with values": {
			spec:  `{values: {x: ` + strings.Repeat("x", 100<<10) + `}, manifests: [` + configMap(`{a: "`+strings.Repeat("$(values.x)", 10000)+`"}`) + `]}`,
			fault: "larger than 512 KiB",
		},
		"an override for nobody": {spec: good + `overrides: [{values: {}}]`, fault: "spec.overrides[0].site"},
		"a wave of both kinds":   {spec: good + `rollout: {waves: [{percent: 5, selector: {}}]}`, fault: "got both"},
		"a share that falls":     {spec: good + `rollout: {waves: [{percent: 50}, {percent: 20}]}`, fault: "write more than 50"},
		"a wave after all":       {spec: good + `rollout: {waves: [{percent: 100}, {selector: {}}]}`, fault: "no site is left"},
		"a name twice":           {spec: good + `rollout: {waves: [{percent: 5, name: wave-2}, {percent: 9}]}`, fault: "spec.rollout.waves[1].name"},
		"no time to serve":       {spec: good + `rollout: {deadline: 0s}`, fault: "spec.rollout.deadline"},
	} {
		t.Run(name, func(t *testing.T) {
			errs := Review(t.Context(), parse(t, tc.spec), sites)
			for level, want := range map[apis.DiagnosticLevel]string{apis.ErrorLevel: tc.fault, apis.WarningLevel: tc.warning} {
				if got := errs.Filter(level).Error(); !strings.Contains(got, want) || want == "" && got != "" {
					t.Errorf("%s: got %q, want %q", level, got, want)
				}
			}
		})
	}
}

// BenchmarkCheck is what the hub spends on each site that has manifests of its own.
func BenchmarkCheck(b *testing.B) {
	template, _ := Compile(&parse(b, `manifests: [`+ingress("$(site.name).shop.example", "")+`]`).Spec.Content)
	variant, _ := template.For("a", nil)
	b.ReportAllocs()
	for b.Loop() {
		if err := variant.Check(b.Context()); err != nil {
			b.Fatal(err)
		}
	}
}
