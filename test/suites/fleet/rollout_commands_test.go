//go:build linux && suite

package fleet

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"os/exec"
	"testing"
	"time"

	"lintel.dev/lintel/pkg/apis/fleet/v1alpha1"
)

// board is the part of `lintel fleet status -o json` that the tests read.
type board struct {
	Bundles []struct {
		Paused       bool
		GoodRevision int64
		History      []struct{ Outcome string }
	}
	Sites []struct {
		Name        string
		Assignments []struct{ Running int64 }
	}
}

func (f *fleet) testRolloutCommands(t *testing.T) {
	r := f.newRollout(t, "steered")
	r.establish(t, 1, "/one=web")
	r.policy = "soak: 0s, withoutProof: Proceed"
	refused := func(text string, args ...string) {
		t.Helper()
		_, err := f.hub.tryLintel(append([]string{"fleet"}, args...)...)
		expectText(t, fmt.Sprint(err), "exit status 2", text)
	}
	refused("has no earlier good revision", "rollback", r.name)
	refused("has no failure to retry", "resume", r.name, "--retry")
	refused("is not waiting for proof", "resume", r.name, "--without-proof")
	refused(`there is no Bundle "nothing"`, "pause", "nothing")
	refused(`there is no Bundle "nothing"`, "status", "nothing", "--watch")
	refused(`there is no Site "nowhere"`, "status", "--site=nowhere")
	watched := r.watch(t)

	f.hub.lintel(t, "fleet", "pause", r.name)
	r.publish(t, "/two=web")
	r.await(t, 2, v1alpha1.BundlePaused)
	r.expectUntouched(t, f.a)
	watched(func(b board) bool { return b.Bundles[0].Paused })
	f.hub.lintel(t, "fleet", "resume", r.name)
	watched(func(b board) bool {
		return b.Bundles[0].GoodRevision == 2 && len(b.Sites) == 2 && b.Sites[1].Assignments[0].Running == 2 && b.Bundles[0].History[0].Outcome == "Complete"
	})

	refused("has no earlier revision 7", "rollback", r.name, "--to=7")
	expectText(t, f.hub.lintel(t, "fleet", "rollback", r.name), "revision 2 was rolled back to revision 1")
	r.awaitRunning(t, 1, f.a, f.b)
	r.awaitAnswer(t, f.b, "/one", http.StatusOK)
	status, err := f.hub.tryLintel("fleet", "status", r.name)
	t.Logf("\n%s", status)
	expectText(t, fmt.Sprint(err), "exit status 1")
	expectText(t, status, "Bundle steered: RolledBack", "an operator asked for it", "Apply 1")
	refused("give --retry", "resume", r.name)
	refused("is rolled back already", "rollback", r.name)

	f.hub.lintel(t, "fleet", "resume", r.name, "--retry")
	r.await(t, 3, v1alpha1.BundleComplete)
	r.awaitAnswer(t, f.b, "/two", http.StatusOK)
	site, _ := f.hub.tryLintel("fleet", "status", "--site=b")
	all, _ := f.hub.tryLintel("fleet", "status")
	t.Logf("\n%s\n%s", site, all)
	expectText(t, site, "Site b: Online", "leading controller", "Apply 3")
	expectText(t, all, "Bundle steered: Complete", "name=b")
}

// watch runs `lintel fleet status --watch`, and returns a function that reads on until a board fits.
func (r *rollout) watch(t *testing.T) func(fits func(board) bool) {
	ctx, stop := context.WithTimeout(t.Context(), 10*time.Minute)
	cmd := exec.CommandContext(ctx, r.hub.cli, "fleet", "status", r.name, "--watch", "--output=json")
	cmd.Env = r.hub.Env()
	output, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		stop()
		_ = cmd.Wait()
	})
	boards := json.NewDecoder(output)
	return func(fits func(board) bool) {
		t.Helper()
		for {
			var b board
			if err := boards.Decode(&b); err != nil {
				t.Fatalf("The watch ended before it showed the change: %v", err)
			}
			if fits(b) {
				return
			}
		}
	}
}
