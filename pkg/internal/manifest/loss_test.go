package manifest

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestWhatMayHideAGuardIsNotServed(t *testing.T) {
	const (
		policy = "{apiVersion: edge.lintel.dev/v1alpha1, kind: RoutePolicy, metadata: {name: a}, spec: {"
		target = "{group: networking.k8s.io, kind: Ingress, name: a}"
	)
	for text, cause := range map[string]string{
		"{apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: a, annotations: {x: true}}}":          "Ingress default/a: metadata.annotations[x]",
		"{apiVersion: extensions/v1beta1, kind: Ingress, metadata: {name: a}}":                                    "does not serve Ingress",
		"{apiVersion: networking.k8s.io/v1, kind: Ingres, metadata: {name: a}}":                                   "there is no kind",
		"{apiVersion: gateway.networking.k8s.io/v1, kind: HTTPRoute, metadata: {name: a}, spec: {hostname: [a]}}": "spec.hostname",
		"{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {enable-modsecurity: true}}":                "ConfigMap default/a",
		"kind: Ingress\nmetadata: [":                                                                                "not valid YAML",
		policy + "targetRef: " + target + "}}":                                                                      "spec.targetRef",
		policy + "targetRefs: [" + target + ", {kind: Ingress, nam: b}]}}":                                          "spec.targetRefs[1].nam",
		policy + "targetRefs: [" + target + "], basicAut: {}}}":                                                     "",
		"{apiVersion: v1, kind: Service, metadata: {name: a}, spec: {port: 80}}":                                    "",
		"{apiVersion: v1, kind: Secret, metadata: {name: a}, data: {auth: '!'}}":                                    "",
		"{apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: a, labels: {x: one, x: other}}}\n---\n": "",
	} {
		live, err := Watch([]string{Stdin}, strings.NewReader(text))
		if err == nil {
			must(t, live.Close())
		}
		if (err == nil) != (cause == "") || err != nil && (!strings.Contains(err.Error(), cause) || !strings.Contains(err.Error(), "<stdin>:")) {
			t.Errorf("%s\ngives %v, want the cause %q", text, err, cause)
		}
	}
}

func TestAMalformedFileAddsNothingAndLosesNothing(t *testing.T) {
	dir := t.TempDir()
	f := follow(t, dir)
	first, renamed := filepath.Join(dir, "first.yaml"), filepath.Join(dir, "renamed.yaml")
	garble := func() Change {
		must(t, os.WriteFile(first+"~", []byte("{apiVersion: v1, kind: ConfigMap, metadata: {name: broad}}\n---\nkind: ["), 0o600))
		must(t, os.Rename(first+"~", first))
		return f.next()
	}
	if change := garble(); f.String() != "" || !slices.Equal(change.Withheld, []string{first}) {
		t.Errorf("The set holds %q, by the change %+v", f, change)
	}
	write(t, first, "a", "1")
	f.await("a=1")
	for len(garble().Kept) == 0 {
		t.Log("That was a late event of the last write")
	}
	must(t, os.Rename(first, renamed))
	change := f.next()
	for !slices.Contains(change.Files, renamed) {
		change = f.next()
	}
	if f.String() != "a=1" || !slices.Equal(change.Kept, []string{renamed}) {
		t.Errorf("After the rename the set holds %q, by the change %+v", f, change)
	}
}
