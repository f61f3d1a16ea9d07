//go:build linux && suite

package apply

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"lintel.dev/lintel/test/cluster"
)

// Defaults and server-side apply are the API server's own, so no fake would do here.
func TestMain(m *testing.M) { cluster.Main(m) }

type writeCounter struct {
	http.RoundTripper
	writes *atomic.Int32
}

func (c writeCounter) RoundTrip(r *http.Request) (*http.Response, error) {
	if r.Method != http.MethodGet && !r.URL.Query().Has("dryRun") {
		c.writes.Add(1)
	}
	return c.RoundTripper.RoundTrip(r)
}

const (
	widget     = `{apiVersion: example.com/v1, kind: Widget, metadata: {name: w}}`
	namespace  = `{apiVersion: v1, kind: Namespace, metadata: {name: shop}}`
	secret     = `{apiVersion: v1, kind: Secret, metadata: {name: s}, stringData: {a: x, b: z}}`
	definition = `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: widgets.example.com},
  spec: {group: example.com, scope: Namespaced, names: {kind: Widget, plural: widgets},
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]}}`
)

func service(name string) string {
	return fmt.Sprintf(`{apiVersion: v1, kind: Service, metadata: {name: %s, labels: {a: b}}, spec: {type: NodePort, ports: [{port: 80, nodePort: 30080}]}}`, name)
}

func TestAgainstAnAPIServer(t *testing.T) {
	c := cluster.Start(t)
	var writes atomic.Int32
	config := rest.CopyConfig(c.Config)
	config.Wrap(func(next http.RoundTripper) http.RoundTripper { return writeCounter{next, &writes} })
	start := func(manager string, adopt bool) *Applier {
		client, err := Connect(config)
		if err != nil {
			t.Fatal(err)
		}
		inventory := InConfigMap(kubernetes.NewForConfigOrDie(config).CoreV1().ConfigMaps("default"), manager)
		return New(client, Options{Manager: manager, Inventory: inventory, Namespace: "shop", Adopt: adopt})
	}
	expect := func(what string, a *Applier, manifests []string, want ...Action) Result {
		t.Helper()
		objects, err := Parse([]byte("---\n" + strings.Join(manifests, "\n---\n")))
		if err != nil {
			t.Fatal(err)
		}
		writes.Store(0)
		result, err := a.Apply(t.Context(), objects)
		var got []Action
		for _, outcome := range result {
			got = append(got, outcome.Action)
		}
		if err != nil || !slices.Equal(got, want) {
			t.Fatalf("%s: %v, want %v; %v; %v", what, got, want, err, result.Err())
		}
		if result.Count(Unchanged) == len(result) && writes.Load() > 0 && len(result) > 0 {
			t.Errorf("%s: %d writes", what, writes.Load())
		}
		return result
	}
	kubectl := func(args string) string { return c.MustKubectl(t, strings.Fields("-n shop "+args)...) }

	a, set := start("a", false), []string{widget, service("web"), secret, definition, namespace}
	unchanged := slices.Repeat([]Action{Unchanged}, len(set))
	expect("in the worst order", a, set, Created, Created, Created, Created, Created)
	expect("at rest", a, set, unchanged...)
	kubectl("label service web theirs=yes")
	expect("after another's addition", a, set, unchanged...)
	a = start("a", false)
	expect("after a restart", a, set, unchanged...)

	kubectl("label --overwrite service web a=drift")
	kubectl("annotate secret s " + OwnerAnnotation + "-")
	kubectl("delete widget w")
	result := expect("after drift", a, set, Created, Updated, Updated, Unchanged, Unchanged)
	if labels := result[1].Live.GetLabels(); labels["a"] != "b" || labels["theirs"] != "yes" {
		t.Errorf("The Service has the labels %v", labels)
	}

	ports := func(list string) []string {
		return append(slices.Clone(set), `{apiVersion: v1, kind: Service, metadata: {name: ports}, spec: {ports: [`+list+`]}}`)
	}
	const first, second = "{name: a, port: 80}", "{name: b, port: 90}"
	expect("with two ports", a, ports(first+","+second), append(unchanged, Created)...)
	kubectl(`patch service ports --type=json --patch=[{"op":"replace","path":"/spec/ports/0/port","value":81}]`)
	expect("after a port's number has drifted", a, ports(first+","+second), append(unchanged, Updated)...)
	expect("with the repaired port taken out", a, ports(second), append(unchanged, Updated)...)
	if numbers := kubectl("get service ports -o jsonpath={.spec.ports[*].port}"); numbers != "90" {
		t.Errorf("The Service has the ports %s", numbers)
	}
	expect("without the ports", a, set, append(unchanged, Pruned)...)

	kubectl("create configmap theirs")
	theirs := `{apiVersion: v1, kind: ConfigMap, metadata: {name: theirs}}`
	result = expect("with bad objects", a, []string{
		`{apiVersion: v1, kind: ConfigMap, metadata: {name: typo}, date: {}}`,
		`{apiVersion: v1, kind: Secret, metadata: {name: number}, data: {pin: 4711}}`,
		`{apiVersion: example.com/v9, kind: Widget, metadata: {name: w}}`,
		theirs, strings.Replace(secret, ", b: z", "", 1), service("renamed"),
	}, Failed, Failed, Failed, Failed, Updated, Created, Pruned)
	for _, outcome := range result[:4] {
		if (Result{outcome}).Lasting() == nil || strings.Contains(outcome.Err.Error(), "4711") {
			t.Errorf("%s: %v; want a lasting failure that quotes no secret", outcome.Ref, outcome.Err)
		}
	}
	if keys := kubectl("get secret s -o jsonpath={.data}"); keys != `{"a":"eA=="}` {
		t.Errorf("The Secret has %s", keys)
	}

	if result = expect("adopting", start("b", true), []string{theirs, secret}, Updated, Failed); !errors.Is(result.Err(), ErrForeign) {
		t.Errorf("Another set's Secret: %v", result.Err())
	}
	kubectl("annotate --overwrite service renamed " + OwnerAnnotation + "=b")
	expect("removing all", start("a", false), nil, Pruned, Pruned)
	kubectl("get service/renamed configmap/theirs namespace/shop crd/widgets.example.com")
}
