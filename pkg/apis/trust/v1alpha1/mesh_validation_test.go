package v1alpha1

import (
	"strings"
	"testing"

	"sigs.k8s.io/yaml"
)

func TestMeshValidate(t *testing.T) {
	for fields, want := range map[string]string{
		"":                                "",
		"spec: {issuer: {lifetime: 18m}}": "",
		"spec: {issuer: {lifetime: 17m}}": "spec.issuer.lifetime",
		"spec: {anchor: {lifetime: 1m}, rotation: {propagation: 5s}}":                          "",
		"spec: {anchor: {lifetime: 30s}, rotation: {propagation: 1s}}":                         "spec.anchor.lifetime",
		"spec: {anchor: {renewBefore: 17520h}}":                                                "",
		"spec: {anchor: {renewBefore: 17521h}}":                                                "spec.anchor.renewBefore",
		"spec: {webhooks: {renewBefore: 5m}}":                                                  "at least 6m0s",
		"spec: {certManager: {}, issuer: {lifetime: 59m}}":                                     "spec.issuer.lifetime",
		"spec: {certManager: {issuerRef: {name: The CA}}}":                                     "spec.certManager.issuerRef.name",
		"spec: {rotation: {propagation: 0s}}":                                                  "spec.rotation.propagation",
		"spec: {rotation: {leaves: wait}}":                                                     "spec.rotation.leaves",
		"spec: {restarts: {window: {start: noon, duration: 1h}}}":                              "spec.restarts.window.start",
		"spec: {namespace: Linkerd}":                                                           "spec.namespace",
		"metadata: {annotations: {trust.lintel.dev/rotate: " + strings.Repeat("x", 254) + "}}": "longer than 253",
	} {
		var mesh Mesh
		if err := yaml.UnmarshalStrict([]byte(fields), &mesh); err != nil {
			t.Fatal(err)
		}
		mesh.SetDefaults(t.Context())
		if err := mesh.Validate(t.Context()); (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", fields, err, want)
		}
	}
}
