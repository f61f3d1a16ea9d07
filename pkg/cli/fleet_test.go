package cli

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"lintel.dev/lintel/pkg/apis/fleet/v1alpha1"
)

func TestASitesTextStaysTextInAnError(t *testing.T) {
	var bundle v1alpha1.Bundle
	bundle.Status.Mark(metav1.Now(), v1alpha1.BundleReady, metav1.ConditionFalse, v1alpha1.BundleRolledBack, "site a: \x1b[2J\r\u009b\n\tnext")
	hub := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(bundle)
	}))
	defer hub.Close()

	var out strings.Builder
	exit := Main([]string{"fleet", "resume", "shop", "--kubeconfig", os.DevNull, "--server", hub.URL}, nil, &out, &out)
	if want := `site a: \x1b[2J\r\u009b` + "\n\tnext"; exit != exitFailed || !strings.Contains(out.String(), want) {
		t.Errorf("Exit status %d with %q, want %q in it", exit, out.String(), want)
	}
}
