package manifest

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"lintel.dev/lintel/pkg/internal/finding"
	"lintel.dev/lintel/pkg/internal/translate"
)

const shopYAML = `apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: shop
  annotations:
    example.com/snippet: |
      first café
      second
spec:
  rules:
  - host: shop.test
    http:
      paths:
      - path: /
        pathType: Prefix
        backend:
          service:
            name: web
            port:
              number: 80
`

const shopJSON = `{
	"apiVersion": "networking.k8s.io\/v1", "kind": "Ingress",
	"metadata": {"name": "shop", "annotations": {"example.com/snippet": "first caf\u00e9\nsecond\n"}},
	"spec": {"rules": [{"host": "shop.test", "http": {"paths": [
		{"path":"/","pathType":"Prefix","backend":{"service":{"name":"web","port":{"number":80}}}}
	]}}]}
}
`

var shop = &networkingv1.Ingress{
	TypeMeta:   metav1.TypeMeta{APIVersion: "networking.k8s.io/v1", Kind: "Ingress"},
	ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "shop", Annotations: map[string]string{"example.com/snippet": "first café\nsecond\n"}},
	Spec: networkingv1.IngressSpec{Rules: []networkingv1.IngressRule{{
		Host: "shop.test",
		IngressRuleValue: networkingv1.IngressRuleValue{HTTP: &networkingv1.HTTPIngressRuleValue{Paths: []networkingv1.HTTPIngressPath{{
			Path: "/", PathType: new(networkingv1.PathTypePrefix),
			Backend: networkingv1.IngressBackend{Service: &networkingv1.IngressServiceBackend{Name: "web", Port: networkingv1.ServiceBackendPort{Number: 80}}},
		}}}},
	}}},
}

func loadText(t *testing.T, text string) *Set {
	t.Helper()
	set, err := Load([]string{Stdin}, strings.NewReader(text))
	if err != nil {
		t.Fatal(err)
	}
	return set
}

func edit(old, replacement string) string { return strings.Replace(shopYAML, old, replacement, 1) }

func TestEverySpellingGivesTheSameObject(t *testing.T) {
	utf16 := func(order unicode.Endianness) string {
		text, err := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String("---\n" + shopYAML + "---\n")
		if err != nil {
			t.Fatal(err)
		}
		return text
	}
	const foreign = "apiVersion: serving.knative.dev/v1\nkind: Service\nmetadata: {name: x}\nspec: {template: {}}\n"
	for name, text := range map[string]string{
		"plain":           shopYAML,
		"CRLF":            strings.ReplaceAll("---\n"+shopYAML+"---\n", "\n", "\r\n"),
		"BOM":             "\ufeff---\n" + shopYAML,
		"UTF-16LE":        utf16(unicode.LittleEndian),
		"UTF-16BE":        utf16(unicode.BigEndian),
		"empty documents": "---\n---\n# Source: chart/templates/none.yaml\n--- # comment\n" + shopYAML + "...\n---\nnull\n",
		"directives":      "%YAML 1.1\n---\n" + foreign + "...\n%YAML 1.1\n---\n" + shopYAML,
		"other kinds":     foreign + "---\napiVersion: batch/v1\nkind: Job\nspec: 1\n---\n" + shopYAML,
		"List":            "apiVersion: v1\nkind: List\nitems:\n- " + strings.ReplaceAll(shopYAML, "\n", "\n  "),
		"status":          shopYAML + "status: {newerField: 1}\n",
		"merge":           edit("name: web", "<<: [{name: web}, {name: other}]"),
		"repeated label":  edit("name: shop", "name: shop\n  name: shop"),
		"null":            edit("name: shop", "name: shop\n  creationTimestamp: null\n  labels:"),
		"twice the same":  shopYAML + "---\n" + shopYAML,
		"JSON":            shopJSON,
		"JSON array":      "[" + shopJSON + "]",
		"JSON stream":     `{"apiVersion": "v1", "kind": "Pod"}` + "\n" + shopJSON,
		"emoji in JSON":   `{"apiVersion": "v1", "kind": "Pod", "x": "\ud83d\ude00 \\ud83d"}` + "\n" + shopJSON,
	} {
		t.Run(name, func(t *testing.T) {
			set := loadText(t, text)
			if problems := set.Problems(); len(problems) > 0 {
				t.Errorf("Problems: %v", problems)
			}
			if diff := cmp.Diff([]translate.Object{shop}, set.Objects()); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestMistakesAreNamedWithLineAndFix(t *testing.T) {
	annotated := func(value string) string { return edit("  annotations:\n", "  annotations:\n    a/b: "+value+"\n") }
	bomb := []byte("a0: &a0 [x, x, x, x, x, x, x, x, x]\n")
	for i := range 9 {
		bomb = fmt.Appendf(bomb, "a%d: &a%d [%s]\n", i+1, i+1, strings.Repeat(fmt.Sprintf("*a%d,", i), 9))
	}
	for name, tc := range map[string]struct {
		text    string
		line    int
		want    string
		objects int
	}{
		"unquoted number":  {annotated("10"), 6, `metadata.annotations[a/b]: is a number, and the API server takes only text; put it in quotes: "10"`, 0},
		"unquoted off":     {annotated("off"), 6, `is a boolean, and the API server takes only text; put it in quotes: "off"`, 0},
		"quoted port":      {edit("80", `"80"`), 20, "port.number: is text, and the API server takes only a number; remove the quotes", 0},
		"huge port":        {edit("80", "4294967376"), 20, "not a whole number within the field's range", 0},
		"unknown field":    {edit("annotations", "anotations"), 5, "metadata.anotations: is not a field of Ingress; write annotations", 0},
		"newer field":      {edit("name: shop", "name: shop\n  uid: abc\n  novelty: 1"), 6, "warning: Ingress default/shop: metadata.novelty", 1},
		"removed version":  {edit("networking.k8s.io/v1", "extensions/v1beta1"), 1, "write apiVersion: networking.k8s.io/v1, give each path a pathType", 0},
		"mistyped kind":    {edit("Ingress", "ingress"), 2, "write kind: Ingress", 0},
		"mistyped group":   {edit("k8s.io", "k8s.oi"), 1, "write apiVersion: networking.k8s.io/v1", 0},
		"wide letters":     {edit("Ingress", "Ｉｎｇｒｅｓｓ"), 1, "retype both in plain letters", 0},
		"bad namespace":    {edit("name: shop", "name: shop\n  namespace: Shop"), 5, `"Shop" is not a name that the API server takes`, 1},
		"no-break space":   {edit("kind: ", "kind:\u00a0"), 2, "no-break spaces", 0},
		"fence":            {"```yaml\n" + shopYAML, 1, "remove the Markdown fence", 0},
		"no kind":          {edit("kind: Ingress\n", ""), 1, "has no kind", 0},
		"no name":          {edit("  name: shop\n", ""), 1, "metadata.name is missing", 0},
		"repeated key":     {annotated("x\n    a/b: z"), 7, "given twice, and only this later value counts; remove it here or at line 6", 1},
		"repeated object":  {shopYAML + "---\n" + edit("web", "other"), 1, "is defined again at <stdin>:22", 1},
		"template":         {edit("shop.test", "{{ .Values.host }}"), 11, "render the template first", 0},
		"wildcard":         {edit("shop.test", "*.test"), 11, "put quotes around a value that starts with *", 0},
		"tab":              {edit("        pathType", "\tpathType"), 15, "indent with spaces", 0},
		"indentation":      {shopYAML + "---\n" + edit("        backend", "       backend"), 37, "check the indentation", 1},
		"open quote":       {edit("name: shop", `name: "shop`), 4, "not valid YAML", 0},
		"JSON comma":       {strings.NewReplacer(`n"}},`, `n"}}`, `\/`, "/").Replace(shopJSON), 3, "commas", 0},
		"Latin-1":          {edit("é", "\xe9"), 7, "save the file as UTF-8", 0},
		"plain text":       {"error: no such chart\n---\nnot yaml\n", 1, "has no kind and no metadata", 0},
		"alias bomb":       {string(bomb), 1, "more than 100 times its size", 0},
		"alias cycle":      {shopYAML + "x: &x {<<: *x}\n", 1, "nested more than 200 levels", 0},
		"nesting":          {strings.Repeat("[", 300) + strings.Repeat("]", 300), 1, "nested more than 200 levels", 0},
		"Secret's number":  {"apiVersion: v1\nkind: Secret\nmetadata: {name: s}\nstringData: {pin: 31337}", 4, "put it in quotes", 0},
		"Secret's text":    {"apiVersion: v1\nkind: Secret\nmetadata: {name: s}\ndata: {pin: x31337!}", 4, "move a Secret's plain text to stringData", 0},
		"Secret with star": {"apiVersion: v1\nkind: Secret\nmetadata: {name: s}\nstringData:\n  pin: *31337", 5, "starts with *", 0},
	} {
		t.Run(name, func(t *testing.T) {
			set := loadText(t, tc.text)
			problems := set.Problems()
			if len(problems) == 0 {
				t.Fatal("No problem was reported")
			}
			if got := problems[0]; got.Place.Line != tc.line || !strings.Contains(got.String(), tc.want) || strings.Contains(got.String(), "31337") {
				t.Errorf("Got %s\nwant line %d and %q", got, tc.line, tc.want)
			}
			if got := len(set.Objects()); got != tc.objects {
				t.Errorf("Read %d objects, want %d", got, tc.objects)
			}
		})
	}
}

func TestLocate(t *testing.T) {
	set := loadText(t, "# first\n---\n"+shopYAML)
	key, _ := translate.KeyOf(shop)
	for want, f := range map[int]finding.Finding{
		3:  {},
		8:  {Field: finding.Annotation("example.com/snippet")},
		10: {Field: finding.Annotation("example.com/snippet"), Line: 2},
		11: {Field: "spec.tls[0]"},
		20: {Field: "spec.rules[0].http.paths[0].backend.service.name"},
	} {
		f.Object = key
		if got := set.Locate(f).Place; got != (Place{"<stdin>", want}) {
			t.Errorf("Locate(%q, %d) = %v, want line %d", f.Field, f.Line, got, want)
		}
	}
}

func TestObjectsAreDefaultedAsInACluster(t *testing.T) {
	set := loadText(t, `
apiVersion: v1
kind: ServiceList
items:
- metadata: {name: web}
  spec: {publishNotReadyAddresses: yes, ports: [{port: 80}, {port: 81, targetPort: 8081}, {port: 53, protocol: UDP, targetPort: dns}]}
---
{apiVersion: v1, kind: Secret, metadata: {name: s, namespace: shop}, data: {a: YQ==, b: YQ==}, stringData: {b: plain}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: tcp}, data: {9000: "default/web:80"}}
---
{apiVersion: v1, kind: Endpoints, metadata: {name: web}, subsets: [{addresses: [{ip: "::1"}], ports: [{port: 8080}]}]}
`)
	if problems := set.Problems(); len(problems) > 0 {
		t.Fatal(problems)
	}
	get := func(kind, namespace, name string) translate.Object {
		return set.current(translate.Key{Kind: kind, Namespace: namespace, Name: name}).object
	}
	slice := get("EndpointSlice", "default", "web-mirrored-0").(*discoveryv1.EndpointSlice)
	for _, diff := range []string{
		cmp.Diff(corev1.ServiceSpec{Type: "ClusterIP", PublishNotReadyAddresses: true, Ports: []corev1.ServicePort{
			{Port: 80, Protocol: "TCP", TargetPort: intstr.FromInt32(80)},
			{Port: 81, Protocol: "TCP", TargetPort: intstr.FromInt32(8081)},
			{Port: 53, Protocol: "UDP", TargetPort: intstr.FromString("dns")},
		}}, get("Service", "default", "web").(*corev1.Service).Spec),
		cmp.Diff(map[string][]byte{"a": []byte("a"), "b": []byte("plain")}, get("Secret", "shop", "s").(*corev1.Secret).Data),
		cmp.Diff(map[string]string{"9000": "default/web:80"}, get("ConfigMap", "default", "tcp").(*corev1.ConfigMap).Data),
		cmp.Diff("IPv6 [::1] 8080 web", fmt.Sprint(slice.AddressType, " ", slice.Endpoints[0].Addresses, *slice.Ports[0].Port, " ", slice.Labels[discoveryv1.LabelServiceName])),
	} {
		if diff != "" {
			t.Error(diff)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{shopYAML, shopJSON, "%YAML 1.1\n---\n&a [*a]\n...\n", "kind: List\nitems: [{<<: {kind: Deployment}}]"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		var joined []byte
		for _, c := range split(text) {
			joined = append(joined, c.text...)
		}
		if string(joined) != string(text) {
			t.Errorf("The chunks make %q", joined)
		}
		for _, problem := range parse("f", text).problems {
			if problem.Message == "" || problem.Place.Line < 0 {
				t.Errorf("A problem that helps nobody: %+v", problem)
			}
		}
	})
}
