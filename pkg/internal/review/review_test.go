package review

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	admissionv1 "k8s.io/api/admission/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"

	"lintel.dev/lintel/pkg/internal/translate"
)

const system = "lintel-system"

type edit func(*networkingv1.Ingress)

func ingress(name string, edits ...edit) *networkingv1.Ingress {
	object := &networkingv1.Ingress{
		TypeMeta: metav1.TypeMeta{APIVersion: "networking.k8s.io/v1", Kind: "Ingress"},
		ObjectMeta: metav1.ObjectMeta{
			Namespace: "shop", Name: name, Annotations: map[string]string{}, CreationTimestamp: metav1.NewTime(time.Unix(1000, 0)),
		},
		Spec: networkingv1.IngressSpec{IngressClassName: new("nginx"), Rules: []networkingv1.IngressRule{{
			Host:             name + ".example",
			IngressRuleValue: networkingv1.IngressRuleValue{HTTP: &networkingv1.HTTPIngressRuleValue{}},
		}}},
	}
	for _, change := range append([]edit{paths("/")}, edits...) {
		change(object)
	}
	return object
}

func paths(texts ...string) edit {
	return func(object *networkingv1.Ingress) {
		rule := object.Spec.Rules[0].HTTP
		rule.Paths = nil
		for _, text := range texts {
			rule.Paths = append(rule.Paths, networkingv1.HTTPIngressPath{
				Path: text, PathType: new(networkingv1.PathTypePrefix),
				Backend: networkingv1.IngressBackend{Service: &networkingv1.IngressServiceBackend{Name: "web", Port: networkingv1.ServiceBackendPort{Number: 80}}},
			})
		}
	}
}

func annotated(name, value string) edit {
	return func(object *networkingv1.Ingress) { object.Annotations["nginx.ingress.kubernetes.io/"+name] = value }
}

func host(name string) edit {
	return func(object *networkingv1.Ingress) { object.Spec.Rules[0].Host = name }
}

func service(name string) edit {
	return func(object *networkingv1.Ingress) { object.Spec.Rules[0].HTTP.Paths[0].Backend.Service.Name = name }
}

func foreign(object *networkingv1.Ingress) { object.Spec.IngressClassName = new("another") }

var badRanges = annotated("whitelist-source-range", "10.0.0.0/33")

func configMap(namespace, name string, pairs ...string) *corev1.ConfigMap {
	object := &corev1.ConfigMap{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "ConfigMap"},
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}, Data: map[string]string{},
	}
	for pair := range slices.Chunk(pairs, 2) {
		object.Data[pair[0]] = pair[1]
	}
	return object
}

func newReviewer(stored ...runtime.Object) *Reviewer {
	source := translate.NewMemory(translate.Secret)
	for _, object := range append(stored,
		&networkingv1.IngressClass{ObjectMeta: metav1.ObjectMeta{Name: "nginx"}, Spec: networkingv1.IngressClassSpec{Controller: "k8s.io/ingress-nginx"}},
		&corev1.Service{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "web"}, Spec: corev1.ServiceSpec{Ports: []corev1.ServicePort{{Port: 80}}}},
		&corev1.Service{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "next"}, Spec: corev1.ServiceSpec{Ports: []corev1.ServicePort{{Port: 80}}}},
	) {
		if object != nil {
			source.Put(object.(translate.Object))
		}
	}
	options := translate.DefaultOptions()
	options.ConfigMap = types.NamespacedName{Namespace: system, Name: "config-ingress"}
	options.Metrics.Enabled = true
	return New(Options{Source: source, Translate: options, Namespace: system, Pod: "pod", Parsers: map[string]Parser{
		"config-words": func(configMap *corev1.ConfigMap) (err error) {
			for key, value := range configMap.Data {
				if value == "bad" {
					err = errors.Join(err, fmt.Errorf("%s: a bad word", key))
				}
			}
			return err
		},
	}})
}

func request(t *testing.T, object, old runtime.Object) *admissionv1.AdmissionRequest {
	encode := func(object runtime.Object) runtime.RawExtension {
		raw, err := json.Marshal(object)
		if err != nil {
			t.Fatal(err)
		}
		return runtime.RawExtension{Raw: raw}
	}
	r := &admissionv1.AdmissionRequest{
		Kind: metav1.GroupVersionKind(object.GetObjectKind().GroupVersionKind()), Operation: admissionv1.Create, Object: encode(object),
	}
	if old != nil {
		r.Operation, r.OldObject = admissionv1.Update, encode(old)
	}
	return r
}

func TestAdmit(t *testing.T) {
	younger := func(object *networkingv1.Ingress) { object.CreationTimestamp = metav1.NewTime(time.Unix(2000, 0)) }
	snippet := annotated("configuration-snippet", "return 200;")

	for name, test := range map[string]struct {
		object, old, stored runtime.Object
		// refusal and warning are texts that the response must have; empty means that there is none.
		refusal, warning string
	}{
		"a good Ingress":   {object: ingress("a")},
		"an invalid value": {object: ingress("a", badRanges), refusal: "metadata.annotations[nginx.ingress.kubernetes.io/whitelist-source-range]"},
		"a snippet":        {object: ingress("a", snippet), refusal: "allow-snippet-annotations"},
		"another class":    {object: ingress("a", badRanges, foreign)},
		"being deleted": {
			object: ingress("a", badRanges, func(i *networkingv1.Ingress) { i.DeletionTimestamp = new(metav1.Now()) }), old: ingress("a"),
		},

		"a missing Service": {object: ingress("a", service("absent")), warning: "absent"},
		"Secrets are unknown, not missing": {object: ingress("a", annotated("auth-type", "basic"), annotated("auth-secret", "users"),
			func(i *networkingv1.Ingress) {
				i.Spec.TLS = []networkingv1.IngressTLS{{Hosts: []string{"a.example"}, SecretName: "tls"}}
			})},
		"a misspelt annotation": {object: ingress("a", annotated("rewrite-targte", "/")), warning: "rewrite-target"},

		"a strict path":  {object: ingress("a", paths("/a(.*)")), refusal: "set pathType to ImplementationSpecific", warning: "use-regex"},
		"a dot in paths": {object: ingress("a", paths("/.well-known/acme-challenge/x_y-z"))},
		"strictness is off": {
			object: ingress("a", paths("/a~b")), stored: configMap(system, "config-ingress", "strict-validate-path-type", "false"),
		},

		"a conflict":              {object: ingress("z", host("b.example")), stored: ingress("b"), refusal: "shop/b"},
		"another path of a host":  {object: ingress("z", host("b.example"), paths("/z")), stored: ingress("b")},
		"a foreign namesake":      {object: ingress("z", host("b.example")), stored: ingress("b", foreign)},
		"a canary":                {object: ingress("z", host("b.example"), annotated("canary", "true"), annotated("canary-weight", "5"), service("next")), stored: ingress("b")},
		"no conflict with itself": {object: ingress("a", paths("/", "/more")), old: ingress("a")},
		"an elder takes a path":   {object: ingress("a", host("b.example")), old: ingress("a"), stored: ingress("b", younger), refusal: "shop/b"},

		"an update adds an error": {object: ingress("a", badRanges), old: ingress("a"), refusal: "whitelist-source-range"},
		"an update keeps one":     {object: ingress("a", badRanges, paths("/b")), old: ingress("a", badRanges), warning: "whitelist-source-range"},
		"an update moves one":     {object: ingress("a", paths("/first", "/a~b")), old: ingress("a", paths("/a~b")), warning: "paths[1]"},
		"an update repeats one":   {object: ingress("a", paths("/a~b", "/c~d")), old: ingress("a", paths("/a~b")), refusal: "paths[1]", warning: "paths[0]"},
		"an update uncovers one":  {object: ingress("a", badRanges), old: ingress("a", badRanges, snippet), warning: "whitelist-source-range"},
		"an update becomes ours":  {object: ingress("a", badRanges), old: ingress("a", badRanges, foreign), refusal: "whitelist-source-range"},
		"an update leaves us":     {object: ingress("a", badRanges, foreign), old: ingress("a")},

		"good settings":          {object: configMap(system, "config-ingress", "proxy-body-size", "8m")},
		"bad settings":           {object: configMap(system, "config-ingress", "whitelist-source-range", "nobody"), refusal: "data[whitelist-source-range]"},
		"somebody's ConfigMap":   {object: configMap("shop", "config-ingress", "whitelist-source-range", "nobody")},
		"a parsed ConfigMap":     {object: configMap(system, "config-words", "a", "bad"), refusal: "a: a bad word"},
		"its namesake elsewhere": {object: configMap("shop", "config-words", "a", "bad")},
		"one of two is mended": {
			object: configMap(system, "config-words", "a", "bad"), old: configMap(system, "config-words", "a", "bad", "b", "bad"), warning: "a: a bad word",
		},
	} {
		t.Run(name, func(t *testing.T) {
			checkResponse(t, newReviewer(test.stored, test.old).Admit(t.Context(), request(t, test.object, test.old)), test.refusal, test.warning)
		})
	}
}

func checkResponse(t *testing.T, response *admissionv1.AdmissionResponse, wantRefusal, wantWarning string) {
	t.Helper()
	refusal, warnings := "", strings.Join(response.Warnings, "\n")
	if !response.Allowed {
		refusal = response.Result.Message
	}
	if !strings.Contains(refusal, wantRefusal) || response.Allowed != (wantRefusal == "") {
		t.Errorf("Refusal %q, want %q", refusal, wantRefusal)
	}
	if !strings.Contains(warnings, wantWarning) || (warnings == "") != (wantWarning == "") {
		t.Errorf("Warnings %q, want %q", warnings, wantWarning)
	}
}

func TestOnlyWritesOfTheObjectAreJudged(t *testing.T) {
	for name, change := range map[string]func(*admissionv1.AdmissionRequest){
		"a delete": func(r *admissionv1.AdmissionRequest) {
			r.Operation, r.Object = admissionv1.Delete, runtime.RawExtension{}
		},
		"its status":   func(r *admissionv1.AdmissionRequest) { r.SubResource = "status" },
		"another kind": func(r *admissionv1.AdmissionRequest) { r.Kind.Group = "example.com" },
	} {
		r := request(t, ingress("a", badRanges), nil)
		change(r)
		if response := newReviewer().Admit(t.Context(), r); !response.Allowed {
			t.Errorf("%s is refused: %s", name, response.Result.Message)
		}
	}
}

func TestAResponseIsBounded(t *testing.T) {
	var texts []string
	for i := range 100 {
		texts = append(texts, fmt.Sprint("/~", i))
	}
	response := newReviewer().Admit(t.Context(), request(t, ingress("a", paths(texts...)), nil))
	if message := response.Result.Message; strings.Count(message, "\n") != maxListed+1 || !strings.Contains(message, "and 84 more") {
		t.Errorf("Refusal:\n%s", message)
	}
}

func TestMetrics(t *testing.T) {
	r := newReviewer(ingress("neighbour", host("a.example"), paths("/n")), ingress("unrelated"), ingress("distant"))
	for _, object := range []runtime.Object{ingress("a", badRanges), ingress("other", foreign), ingress("a"), ingress("a")} {
		r.Admit(t.Context(), request(t, object, nil))
	}
	families, err := r.Gatherer().Gather()
	if err != nil {
		t.Fatal(err)
	}
	got := map[string]float64{}
	for _, family := range families {
		for _, series := range family.GetMetric() {
			got[strings.TrimPrefix(family.GetName(), "nginx_ingress_controller_")] += series.GetCounter().GetValue() + series.GetGauge().GetValue()
		}
	}
	for name, want := range map[string]float64{"check_success": 2, "check_errors": 1, "admission_tested_ingresses": 2, "admission_render_ingresses": 3} {
		if got[name] != want {
			t.Errorf("%s = %v, want %v", name, got[name], want)
		}
	}
	for _, name := range []string{"admission_config_size", "admission_tested_duration", "admission_render_duration", "admission_roundtrip_duration"} {
		if got[name] <= 0 {
			t.Errorf("%s = %v", name, got[name])
		}
	}
}
