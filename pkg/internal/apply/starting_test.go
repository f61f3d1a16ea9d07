//go:build linux && suite

package apply

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/rest"

	"lintel.dev/lintel/test/cluster"
)

// startingServer answers in a real server's place while it is starting, wherever answer writes something.
type startingServer struct {
	http.RoundTripper
	starting *atomic.Bool
	answer   http.HandlerFunc
}

func (s startingServer) RoundTrip(r *http.Request) (*http.Response, error) {
	w := httptest.NewRecorder()
	switch {
	case !s.starting.Load():
	case r.URL.Path == "/readyz":
		http.Error(w, "readyz check failed", http.StatusInternalServerError)
	default:
		s.answer(w, r)
	}
	if w.Body.Len() == 0 {
		return s.RoundTripper.RoundTrip(r)
	}
	return w.Result(), nil
}

func TestAStartingServerRefusesNothingForGood(t *testing.T) {
	c := cluster.Start(t)
	c.Apply(t, definition)
	c.MustKubectl(t, "wait", "--for=condition=Established", "crd/widgets.example.com")
	widgets, err := Parse([]byte("---\n" + widget))
	if err != nil {
		t.Fatal(err)
	}

	for name, answer := range map[string]http.HandlerFunc{
		"with no roles": func(w http.ResponseWriter, r *http.Request) {
			if strings.Contains(r.URL.Path, "/widgets/") {
				http.Error(w, "forbidden", http.StatusForbidden)
			}
		},
		"with no path for the kind": func(w http.ResponseWriter, r *http.Request) {
			if strings.Contains(r.URL.Path, "/widgets/") {
				http.NotFound(w, r)
			}
		},
		"with no groups to discover": func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path == "/apis" {
				w.Header().Set("Content-Type", "application/json")
				_, _ = w.Write([]byte(`{"apiVersion": "v1", "kind": "APIGroupList"}`))
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			var starting atomic.Bool
			config := rest.CopyConfig(c.Config)
			config.Wrap(func(next http.RoundTripper) http.RoundTripper { return startingServer{next, &starting, answer} })
			acrossAStart := func(objects []*unstructured.Unstructured, want Action) {
				t.Helper()
				client, err := Connect(config)
				if err != nil {
					t.Fatal(err)
				}
				a := New(client, Options{Manager: "a", Inventory: InConfigMap(c.Client.CoreV1().ConfigMaps("default"), "a")})
				starting.Store(true)
				if result, err := a.Apply(t.Context(), objects); err != nil || result.Count(Failed) != 1 || result.Lasting() != nil {
					t.Errorf("While it starts: %v; %v; want one failure that may pass", result, err)
				}
				starting.Store(false)
				if result, err := a.Apply(t.Context(), objects); err != nil || result.Count(want) != 1 {
					t.Errorf("Once it is ready: %v; %v; want it %s", result, err, want)
				}
			}
			acrossAStart(widgets, Created)
			acrossAStart(nil, Pruned)
		})
	}
}
