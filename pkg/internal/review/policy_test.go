package review

import (
	"encoding/json"
	"strings"
	"testing"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/yaml"

	edgev1alpha1 "lintel.dev/lintel/pkg/apis/edge/v1alpha1"
)

// policy keeps the fields as they are written, which the typed object would not.
func policy(t *testing.T, features string) runtime.Object {
	object := &unstructured.Unstructured{}
	err := yaml.Unmarshal([]byte(`{apiVersion: edge.lintel.dev/v1alpha1, kind: RoutePolicy, metadata: {namespace: shop, name: guard},
  spec: {targetRefs: [{group: networking.k8s.io, kind: Ingress, name: web}], `+features+`}}`), object)
	if err != nil {
		t.Fatal(err)
	}
	return object
}

func TestDefault(t *testing.T) {
	r := request(t, policy(t, `basicAuth: {}, externalAuth: {timeout: 1m}, apiKey: {}, jwt: {algorithms: []}, oidc: {}, waf: {coreRules: false},
  rateLimit: {limits: [{}, {per: 1h}], redis: {}}, compression: {}, circuitBreaker: {}, healthCheck: {}, ofALaterRelease: true`), nil)
	patch, err := jsonpatch.DecodePatch(Default(t.Context(), r).Patch)
	if err != nil {
		t.Fatal(err)
	}
	patched, err := patch.Apply(r.Object.Raw)
	if err != nil {
		t.Fatal(err)
	}

	var got, want edgev1alpha1.RoutePolicy
	if json.Unmarshal(patched, &got) != nil || json.Unmarshal(r.Object.Raw, &want) != nil {
		t.Fatalf("Cannot decode %s", patched)
	}
	want.SetDefaults(t.Context())
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("Patched (-want, +got):\n%s", diff)
	}
	for _, kept := range []string{`"ofALaterRelease":true`, `"timeout":"1m"`} {
		if !strings.Contains(string(patched), kept) {
			t.Errorf("%s is lost from %s", kept, patched)
		}
	}
	r.Object.Raw = patched
	if again := Default(t.Context(), r); !again.Allowed || again.PatchType != nil {
		t.Errorf("A second pass gives %+v", again)
	}
}

func TestAdmitPolicy(t *testing.T) {
	const good, bad = "ipRules: {allow: [10.0.0.0/8]}", "ipRules: {allow: [10.0.0.0/33]}"
	for name, test := range map[string]struct{ features, old, refusal, warning string }{
		"good":                    {features: good},
		"good with its defaults":  {features: "circuitBreaker: {}"},
		"bad":                     {features: bad, refusal: "RoutePolicy shop/guard is invalid:\n* spec.ipRules.allow[0]"},
		"undecodable":             {features: "healthCheck: {interval: soon}", refusal: "soon"},
		"an update adds an error": {features: bad, old: good, refusal: "10.0.0.0/33"},
		"an update keeps one":     {features: bad + ", bodyLimit: 1Mi", old: bad, warning: "10.0.0.0/33"},
		"an update mends one":     {features: good, old: "healthCheck: {interval: soon}"},
		"it stays undecodable":    {features: "healthCheck: {interval: soon}, " + good, old: "healthCheck: {interval: soon}", warning: "soon"},
		"it turns undecodable":    {features: "healthCheck: {interval: soon}", old: good, refusal: "soon"},
	} {
		var old runtime.Object
		if test.old != "" {
			old = policy(t, test.old)
		}
		t.Run(name, func(t *testing.T) {
			checkResponse(t, newReviewer().Admit(t.Context(), request(t, policy(t, test.features), old)), test.refusal, test.warning)
		})
	}
}

func TestAnUndecodablePolicyCanBeDeleted(t *testing.T) {
	leaving := policy(t, "healthCheck: {interval: soon}").(*unstructured.Unstructured)
	leaving.SetDeletionTimestamp(new(metav1.Now()))
	checkResponse(t, newReviewer().Admit(t.Context(), request(t, leaving, policy(t, "healthCheck: {interval: later}"))), "", "soon")
}
