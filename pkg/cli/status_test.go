package cli

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"

	"lintel.dev/lintel/pkg/internal/finding"
	"lintel.dev/lintel/pkg/internal/overview"
)

// runStatus runs the command against an API server whose status ConfigMap, in lintel-system, has this data.
func runStatus(t *testing.T, data map[string]string, args ...string) (output string, exit int) {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /api/v1/namespaces/lintel-system/configmaps/lintel-status", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(corev1.ConfigMap{Data: data})
	})
	server := httptest.NewServer(mux)
	defer server.Close()
	kubeconfig := filepath.Join(t.TempDir(), "kubeconfig")
	err := os.WriteFile(kubeconfig, fmt.Appendf(nil, `{"current-context": "c", "clusters": [{"name": "c", "cluster": {"server": %q}}],
		"contexts": [{"name": "c", "context": {"cluster": "c", "namespace": "not-lintel"}}]}`, server.URL), 0o600)
	if err != nil {
		t.Fatal(err)
	}
	var out strings.Builder
	exit = Main(append([]string{"status", "--kubeconfig", kubeconfig}, args...), nil, &out, &out)
	return out.String(), exit
}

func publishedStatus(t *testing.T, age time.Duration) map[string]string {
	var findings overview.Findings
	findings.Set(finding.Object{Kind: "Ingress", Namespace: "shop", Name: "web"},
		[]finding.Finding{{Severity: finding.Unresolved, Field: "spec.tls[0]", Message: "no Secret \x1b[2J", Fix: "create it"}})
	status := overview.Build(
		[]overview.Controller{{Name: "controller-a", Version: "v1", Leader: true, Synced: true}, {Name: "controller-b", Version: "v2"}},
		[]overview.Proxy{
			{Name: "proxy-a", Version: "v1", Node: "one", State: overview.InSync, Requests: 120, ServerErrors: 3},
			{Name: "proxy-b", Version: "v1", Node: "two", State: overview.Behind, Pending: 2},
			{Name: "proxy-c", State: overview.Disconnected},
		}, &findings)
	status.Updated = time.Now().Add(-age)
	encoded, err := json.Marshal(status)
	if err != nil {
		t.Fatal(err)
	}
	return map[string]string{overview.Key: string(encoded)}
}

func TestStatusText(t *testing.T) {
	output, exit := runStatus(t, publishedStatus(t, 0))
	_, got, _ := strings.Cut(output, " ago.\n")
	want := `
Controllers
  NAME          VERSION  STATE     ROLE
  controller-a  v1       Synced    leader
  controller-b  v2       Starting  follower

Proxies: 1 of 3 in sync
  NAME     VERSION  STATE         NODE  REQUESTS  5XX
  proxy-a  v1       InSync        one   120       3
  proxy-b  v1       Behind        two   0         0    lacks 2 resources
  proxy-c           Disconnected

1 object with findings
  Ingress shop/web
    unresolved spec.tls[0]: no Secret \x1b[2J; create it
`
	if diff := cmp.Diff(want, got); diff != "" || exit != 0 {
		t.Errorf("Exit status %d, output (-want, +got):\n%s", exit, diff)
	}
}

func TestStatusJSON(t *testing.T) {
	output, exit := runStatus(t, publishedStatus(t, time.Hour), "-o", "json")
	var got struct {
		Stale   bool
		Totals  struct{ ProxiesInSync, Requests int }
		Objects []struct{ Namespace string }
	}
	if err := json.Unmarshal([]byte(output), &got); err != nil || exit != exitFound {
		t.Fatalf("Exit status %d, %v in:\n%s", exit, err, output)
	}
	if !got.Stale || got.Totals.ProxiesInSync != 1 || got.Totals.Requests != 120 || got.Objects[0].Namespace != "shop" {
		t.Errorf("Got %+v", got)
	}
}

func TestStatusSaysWhatIsWrong(t *testing.T) {
	for want, test := range map[string]struct {
		data map[string]string
		args []string
		exit int
	}{
		"Stale: no leader has written for 1h": {publishedStatus(t, time.Hour), nil, exitFound},
		"no controller has published":         {nil, nil, exitFailed},
		"say where with -n":                   {nil, []string{"-n", "elsewhere"}, exitFailed},
	} {
		if output, exit := runStatus(t, test.data, test.args...); exit != test.exit || !strings.Contains(output, want) {
			t.Errorf("Exit status %d with %q, want %d with %q", exit, output, test.exit, want)
		}
	}
}
