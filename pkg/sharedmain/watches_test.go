package sharedmain

import (
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"
)

func TestOnlyAWatchWaitsForTheAPIServerToBeReady(t *testing.T) {
	const watch, list = "/k8s/api/v1/pods?watch=true", "/k8s/api/v1/pods"
	var (
		mu    sync.Mutex
		asked []string
	)
	// It is down for two requests, and starting for the third.
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		switch asked = append(asked, r.RequestURI); len(asked) {
		case 1, 2:
			panic(http.ErrAbortHandler)
		case 3:
			w.WriteHeader(http.StatusForbidden)
		}
	}))
	defer server.Close()
	client := http.Client{Transport: holdWatches(server.Client().Transport)}
	for _, target := range []string{list, watch} {
		response, err := client.Get(server.URL + target)
		if err == nil {
			response.Body.Close()
		}
		if (err == nil) != (target == watch) {
			t.Errorf("%s ended with %v", target, err)
		}
	}
	mu.Lock()
	defer mu.Unlock()
	if want := []string{list, watch, "/k8s/readyz", "/k8s/readyz", watch}; !slices.Equal(asked, want) {
		t.Errorf("The server was asked for %q, want %q", asked, want)
	}
}
