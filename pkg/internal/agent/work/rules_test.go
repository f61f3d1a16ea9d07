package work

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/util/sets"

	"lintel.dev/lintel/pkg/internal/apply"
	"lintel.dev/lintel/pkg/internal/overview"
	"lintel.dev/lintel/pkg/internal/tally"
)

func releaseOf(t *testing.T, manifests ...string) release {
	if len(manifests) == 0 {
		return release{}
	}
	r, err := newRelease(new(revision(1, manifests...)))
	if err != nil {
		t.Fatal(err)
	}
	return r
}

const (
	service   = `{"apiVersion":"v1","kind":"Service","metadata":{"namespace":"shop","name":"web"}}`
	configMap = `{"apiVersion":"v1","kind":"ConfigMap","metadata":{"namespace":"shop","name":"web"}}`
	httpRoute = `{"apiVersion":"gateway.networking.k8s.io/v1","kind":"HTTPRoute","metadata":{"namespace":"shop","name":"r"},
		"spec":{"hostnames":["*.r.test"],"parentRefs":[{"namespace":"edge"}],"rules":[{}]}}`
)

func TestChangedHosts(t *testing.T) {
	a, b := route("a", "web"), route("b", "web")
	aliased := strings.Replace(a, `"name":"a"`, `"name":"a","annotations":{"x/server-alias":"c.test, .d.test,~^e","x/from-to-www-redirect":"true"}`, 1)
	for name, test := range map[string]struct{ from, to, want []string }{
		"nothing":            {[]string{a, b, service}, []string{service, b, a}, nil},
		"added and removed":  {[]string{a}, []string{b}, []string{"a.test", "b.test"}},
		"a Service":          {[]string{a, b}, []string{a, b, service}, []string{"a.test", "b.test"}},
		"a Service alone":    {nil, []string{service}, []string{"*"}},
		"a Namespace":        {[]string{a}, []string{a, `{"apiVersion":"v1","kind":"Namespace","metadata":{"name":"shop"}}`}, nil},
		"a rule for any":     {nil, []string{strings.Replace(a, `"host":"a.test"`, "", 1)}, []string{"*"}},
		"aliases":            {[]string{a}, []string{aliased}, []string{"*.d.test", "a.test", "c.test", "d.test", "www.a.test"}},
		"a route of Gateway": {[]string{a}, []string{a, httpRoute}, []string{"*.r.test"}},
	} {
		if got := scopeOf(releaseOf(t, test.from...), releaseOf(t, test.to...)).Hosts; !slices.Equal(got, test.want) {
			t.Errorf("%s: %v, want %v", name, got, test.want)
		}
	}
}

func TestAStrangersGatewayIsNotBelieved(t *testing.T) {
	got := scopeOf(release{}, releaseOf(t, httpRoute)).pick(byOrigin{
		{"", "x.r.test"}: healthy, {"edge/front", "x.r.test"}: healthy, {"stranger/front", "x.r.test"}: failing, {"", "other.test"}: failing,
	})
	if want := (tally.ByHost{"x.r.test": healthy.Plus(healthy)}); !maps.Equal(got, want) {
		t.Errorf("Picked %v, want %v", got, want)
	}
}

func TestAHostThatEntersAFullListBringsNoHistory(t *testing.T) {
	second := &overview.Overview{Traffic: overview.Traffic{Hosts: []tally.Total{{Name: "a.test", Counts: failing}}}}
	for omitted, want := range []tally.Counts{failing, {}} {
		if got := between(&overview.Overview{Traffic: overview.Traffic{Omitted: omitted}}, second)[origin{name: "a.test"}]; got != want {
			t.Errorf("With %d omitted: %v, want %v", omitted, got, want)
		}
	}
}

func TestAllowedNamespaces(t *testing.T) {
	options := DefaultOptions()
	options.Namespaces = []string{"*", "kube-public", options.StateNamespace}
	for namespace, want := range map[string]bool{
		"shop": true, "kube-public": true, "kube-system": false, "lintel-system": false, "linkerd": false, "home": false, options.StateNamespace: false,
	} {
		for _, ref := range []apply.Ref{{Kind: "Service", Namespace: namespace}, {Kind: "Namespace", Name: namespace}} {
			if err := options.allow(ref, "home"); (err == nil) != want {
				t.Errorf("%s: %v", ref, err)
			}
		}
	}
	if options.allow(apply.Ref{Group: "serving.knative.dev", Kind: "Service", Namespace: "shop"}, "home") == nil {
		t.Error("Another group's Service is allowed")
	}
	options.Kinds, options.Namespaces = []string{"secrets"}, []string{"shop-["}
	if err := options.validate(); err == nil || strings.Count(err.Error(), "--allow-") != 2 {
		t.Errorf("validate() = %v, want both flags named", err)
	}
}

func TestWhenAReleaseIsServed(t *testing.T) {
	r := releaseOf(t, configMap, route("a", "web"))
	config, ingress := stampOf(r.Objects[0]), stampOf(r.Objects[1])
	deployment := apply.Outcome{Ref: apply.Ref{Group: "apps", Kind: "Deployment"}, Live: parse(t,
		`{"apiVersion":"apps/v1","kind":"Deployment","spec":{"replicas":2},"status":{"replicas":3,"updatedReplicas":2,"availableReplicas":2}}`)}
	for _, test := range []struct {
		stamps overview.Stamps
		proxy  overview.State
		result apply.Result
		want   string
	}{
		{stamps: overview.Stamps{Served: []string{ingress}}},
		{stamps: overview.Stamps{Served: []string{config}}, want: "has not seen Ingress shop/a"},
		{stamps: overview.Stamps{Waiting: []string{ingress}}, want: "not every proxy"},
		{stamps: overview.Stamps{Served: []string{ingress, "old"}}, want: "still has"},
		{stamps: overview.Stamps{Served: []string{ingress}}, proxy: overview.Behind, want: "is behind"},
		{stamps: overview.Stamps{Served: []string{ingress}}, result: apply.Result{deployment}, want: "not rolled out"},
		{stamps: overview.Stamps{Failed: []overview.Failure{{Stamp: ingress, Reason: "why"}}}, want: "cannot be served: why"},
	} {
		p := progress{passed: true, result: test.result, replaced: sets.New("old", ingress)}
		got, refusal := p.pending(r, &overview.Overview{Census: overview.Census{Stamps: test.stamps}, Proxies: []overview.Proxy{{State: test.proxy}}})
		if refusal != nil {
			got = refusal.Error()
		}
		if !strings.Contains(got, test.want) || test.want == "" && got != "" {
			t.Errorf("%+v: %q, want %q", test.stamps, got, test.want)
		}
	}
}
