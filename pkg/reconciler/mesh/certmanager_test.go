package mesh

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"path"
	"slices"
	"strings"
	"sync"
	"testing"

	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/record"
	"knative.dev/pkg/controller"

	"lintel.dev/lintel/pkg/apis/trust/v1alpha1"
)

// orderServer holds objects by resource and name. It refuses the first deletion.
type orderServer struct {
	mu      sync.Mutex
	objects []string
	refused bool
}

func (s *orderServer) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	w.Header().Set("Content-Type", "application/json")
	switch at := slices.IndexFunc(s.objects, func(object string) bool { return strings.HasSuffix(r.URL.Path, object) }); {
	case at < 0:
		w.WriteHeader(http.StatusNotFound)
	case r.Method == http.MethodGet:
		fmt.Fprintf(w, `{"apiVersion": "v1", "kind": "Secret", "metadata": {"name": %q}}`, path.Base(s.objects[at]))
	case !s.refused:
		s.refused = true
		w.WriteHeader(http.StatusServiceUnavailable)
	default:
		s.objects = slices.Delete(s.objects, at, at+1)
	}
}

func (s *orderServer) left() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.objects)
}

func TestAFailedWithdrawalIsToldAndTriedAgain(t *testing.T) {
	open := []string{"certificates/lintel-new-issuer", "secrets/lintel-new-issuer"}
	all := append([]string{"certificates/lintel-new-anchor", "issuers/lintel-new-anchor", "secrets/lintel-new-anchor"}, open...)
	api := &orderServer{objects: slices.Clone(all)}
	server := httptest.NewServer(api)
	defer server.Close()
	events := record.NewFakeRecorder(10)
	ctx := controller.WithEventRecorder(t.Context(), events)
	client := kubernetes.NewForConfigOrDie(&rest.Config{Host: server.URL, QPS: -1})

	for _, want := range [][]string{all, open} {
		p := &pass{reconciler: &reconciler{client: client}, mesh: &v1alpha1.Mesh{}, namespace: "linkerd", openOrders: []string{issuerOrder}}
		certManager{p}.withdrawLeftovers(ctx)
		if got := api.left(); !slices.Equal(got, want) {
			t.Errorf("Left %q; want %q", got, want)
		}
	}
	if len(events.Events) != 1 || !strings.Contains(<-events.Events, "lintel-new-anchor") {
		t.Error("There is not just one event, which names the order")
	}
}
