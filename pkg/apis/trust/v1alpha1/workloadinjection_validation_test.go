package v1alpha1

import (
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestWorkloadInjectionValidate(t *testing.T) {
	all := &metav1.LabelSelector{}
	broken := &metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{{Key: "app", Operator: "In"}}}
	for _, c := range []struct {
		spec WorkloadInjectionSpec
		want string
	}{
		{WorkloadInjectionSpec{Namespaces: []string{"shop"}}, ""},
		{WorkloadInjectionSpec{NamespaceSelector: all, PodSelector: all}, ""},
		{WorkloadInjectionSpec{PodSelector: all}, "nothing is chosen"},
		{WorkloadInjectionSpec{Namespaces: []string{"shop", "Shop"}}, "spec.namespaces[1]"},
		{WorkloadInjectionSpec{Namespaces: []string{"kube-system"}}, "never injects"},
		{WorkloadInjectionSpec{NamespaceSelector: broken}, "spec.namespaceSelector"},
		{WorkloadInjectionSpec{NamespaceSelector: all, PodSelector: broken}, "spec.podSelector"},
		{WorkloadInjectionSpec{NamespaceSelector: all, Mesh: "linkerd/linkerd"}, "spec.mesh"},
	} {
		w := WorkloadInjection{Spec: c.spec}
		w.SetDefaults(t.Context())
		if err := w.Validate(t.Context()); (err == nil) != (c.want == "") || err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("%+v: got %v, want %q", c.spec, err, c.want)
		}
	}
}
