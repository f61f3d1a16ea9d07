package feed

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	restfake "k8s.io/client-go/rest/fake"
	kubeclient "knative.dev/pkg/client/injection/kube/client"
)

// withReadyServer answers the probe with no socket, which a synthetic clock could not wait for.
func withReadyServer(ctx context.Context) context.Context {
	answering := restfake.CreateHTTPClient(func(*http.Request) (*http.Response, error) {
		return &http.Response{StatusCode: http.StatusOK, Body: http.NoBody}, nil
	})
	return context.WithValue(ctx, kubeclient.Key{}, kubernetes.NewForConfigOrDie(&rest.Config{Transport: answering.Transport}))
}

func TestOnlyAReadyServerCanWithholdARight(t *testing.T) {
	for name, test := range map[string]struct {
		// starting is how many requests the server refuses before it has read its roles.
		starting int32
		granted  bool
	}{
		"granted":                             {0, true},
		"withheld":                            {0, false},
		"granted, ready just after a refusal": {1, true},
		"granted, with the probe refused too": {2, true},
		"withheld, after a start":             {2, false},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var requests atomic.Int32
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				w.Header().Set("Content-Type", "application/json")
				if requests.Add(1) <= test.starting || r.URL.Path != "/readyz" && !test.granted {
					w.WriteHeader(http.StatusForbidden)
					return
				}
				_, _ = io.WriteString(w, "{}") // The client reports an answer that was cut short.
			}))
			defer server.Close()
			client := kubernetes.NewForConfigOrDie(&rest.Config{Host: server.URL})
			ctx := context.WithValue(t.Context(), kubeclient.Key{}, client)
			if allowed, err := MayList(ctx, client.NetworkingV1().IngressClasses().List); err != nil || allowed != test.granted {
				t.Errorf("Got %t and %v, want %t", allowed, err, test.granted)
			}
		})
	}
}
