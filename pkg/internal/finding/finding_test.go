package finding

import (
	"slices"
	"testing"
)

func TestSteps(t *testing.T) {
	for field, want := range map[Field][]string{
		"": nil,
		Field("spec.rules").Index(2).Child("http").Child("paths").Index(0): {"spec", "rules", "2", "http", "paths", "0"},
		Annotation("example.com/a.b"):                                      {"metadata", "annotations", "example.com/a.b"},
		Data("tls.crt"):                                                    {"data", "tls.crt"},
	} {
		if got := field.Steps(); !slices.Equal(got, want) {
			t.Errorf("the steps of %q are %q, want %q", field, got, want)
		}
	}
}

func TestNormalize(t *testing.T) {
	shop, class := Object{"Ingress", "default", "shop"}, Object{Kind: "IngressClass", Name: "nginx"}
	note := Finding{Object: shop, Severity: Note, Message: "mild"}
	var got []string
	for _, f := range Normalize([]Finding{
		{Object: class, Severity: Warning, Message: "odd"}, note,
		{Object: shop, Severity: Invalid, Field: Annotation("a"), Line: 3, Message: "wrong", Fix: "mend it"}, note,
	}) {
		got = append(got, f.String())
	}
	want := []string{
		"invalid: Ingress default/shop: metadata.annotations[a], line 3: wrong; mend it",
		"note: Ingress default/shop: mild",
		"warning: IngressClass nginx: odd",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
