package standin

import (
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	"pgregory.net/rapid"

	"lintel.dev/lintel/pkg/internal/manifest"
	"lintel.dev/lintel/pkg/internal/model"
	"lintel.dev/lintel/pkg/internal/translate"
	"lintel.dev/lintel/pkg/internal/translate/nginx"
)

func ingress(name, service, port string) string {
	return fmt.Sprintf(`{apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: %s}, spec: {ingressClassName: nginx,
  rules: [{host: %[1]s.test, http: {paths: [{path: /, pathType: Prefix, backend: {service: {name: %s, port: {%s}}}}]}}]}}`, name, service, port)
}

const (
	service = `{apiVersion: v1, kind: Service, metadata: {name: web}, spec: {ports: [{name: http, port: 80}]}}`
	slice   = `{apiVersion: discovery.k8s.io/v1, kind: EndpointSlice, addressType: IPv4, metadata: {name: pods, labels: {kubernetes.io/service-name: web}},
  ports: [{name: http, port: 8080}], endpoints: [{addresses: [192.0.2.9]}]}`
)

// world is a source with an engine, and the endpoints of each backend that the engine has published.
type world struct {
	source   *Source
	engine   *translate.Engine
	backends map[string]string
}

func newWorld() *world {
	source := NewSource(func(s Service, _ corev1.ServicePort) []netip.AddrPort {
		if s.Reachable {
			return nil
		}
		return []netip.AddrPort{netip.MustParseAddrPort("[::1]:3000")}
	})
	options := translate.DefaultOptions()
	options.AssumeIngressClass = true
	return &world{source, translate.NewEngine(source, options, nginx.Translator{}), map[string]string{}}
}

func (w *world) apply(t rapid.TB, put []translate.Object, deleted ...translate.Key) {
	delta := w.engine.Update(w.source.Apply(put, deleted)...).Delta
	for _, key := range delta.Delete {
		delete(w.backends, key.Name)
	}
	for _, entry := range delta.Put {
		resource, err := entry.Decode()
		if err != nil {
			t.Fatal(err)
		}
		if backend, ok := resource.(*model.Backend); ok {
			w.backends[backend.Name] = strings.Join(backend.Endpoints, " ")
		}
	}
}

func objects(t rapid.TB, documents ...string) []translate.Object {
	set, err := manifest.Load([]string{manifest.Stdin}, strings.NewReader(strings.Join(documents, "\n---\n")))
	if err != nil || len(set.Problems()) > 0 {
		t.Fatal(err, set.Problems())
	}
	return set.Objects()
}

func TestStandInsGiveWayToWrittenEndpoints(t *testing.T) {
	w := newWorld()
	for _, step := range []struct{ put, want string }{
		{ingress("a", "web", "name: http"), "[::1]:3000"},
		{service, "[::1]:3000"},
		{slice, "192.0.2.9:8080"},
	} {
		w.apply(t, objects(t, step.put))
		if got := fmt.Sprint(w.backends); len(w.backends) != 1 || !strings.Contains(got, step.want) {
			t.Errorf("After %s\nthe backends are %s, want %s", step.put, got, step.want)
		}
	}
}

func TestEditsGiveWhatAFreshStartGives(t *testing.T) {
	pool := []string{
		service, slice, strings.Replace(slice, "name: web", "name: api", 1),
		ingress("a", "web", "name: http"), ingress("a", "api", "number: 81"), ingress("b", "web", "number: 80"), ingress("b", "api", "name: grpc"),
	}
	rapid.Check(t, func(t *rapid.T) {
		edited, written := newWorld(), map[translate.Key]translate.Object{}
		edited.apply(t, nil)
		for _, document := range rapid.SliceOfN(rapid.SampledFrom(pool), 1, 8).Draw(t, "edits") {
			object := objects(t, document)[0]
			key, _ := translate.KeyOf(object)
			if written[key] != nil && rapid.Bool().Draw(t, "delete") {
				delete(written, key)
				edited.apply(t, nil, key)
			} else {
				written[key] = object
				edited.apply(t, []translate.Object{object})
			}
		}
		fresh := newWorld()
		fresh.apply(t, slices.Collect(maps.Values(written)))
		if diff := cmp.Diff(fresh.backends, edited.backends) + cmp.Diff(fresh.engine.AllFindings(), edited.engine.AllFindings()); diff != "" {
			t.Fatal(diff)
		}
	})
}
