//go:build linux && suite

package fleet

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"lintel.dev/lintel/pkg/apis/fleet/v1alpha1"
	"lintel.dev/lintel/test/await"
)

// rollout is a Bundle with one Ingress for the host NAME.test, which goes to site a before site b.
type rollout struct {
	*fleet
	name string
	// policy is more of spec.rollout, in flow style.
	policy string
}

func (f *fleet) newRollout(t *testing.T, name string) *rollout {
	t.Cleanup(func() { _, _ = f.hub.Kubectl("", "delete", "bundle", name, "--ignore-not-found", "--wait=false") })
	return &rollout{fleet: f, name: name, policy: "soak: 2s, minRequests: 20"}
}

// manifest takes routes as PATH=SERVICE.
func (r *rollout) manifest(routes ...string) string {
	var paths []string
	for _, route := range routes {
		path, service, _ := strings.Cut(route, "=")
		paths = append(paths, fmt.Sprintf("{path: %s, pathType: Prefix, backend: {service: {name: %s, port: {number: 80}}}}", path, service))
	}
	return fmt.Sprintf(`
apiVersion: fleet.lintel.dev/v1alpha1
kind: Bundle
metadata: {name: %[1]s}
spec:
  siteSelector: {matchExpressions: [{key: name, operator: In, values: [a, b]}]}
  rollout: {waves: [{name: canary, selector: {matchLabels: {name: a}}}], %[2]s}
  manifests:
    - apiVersion: networking.k8s.io/v1
      kind: Ingress
      metadata: {namespace: shop, name: %[1]s}
      spec: {ingressClassName: nginx, rules: [{host: %[1]s.test, http: {paths: [%[3]s]}}]}
`, r.name, r.policy, strings.Join(paths, ", "))
}

func (r *rollout) publish(t *testing.T, routes ...string) {
	t.Helper()
	r.hub.Apply(t, r.manifest(routes...))
}

// establish puts a revision on both sites with no ado.
func (r *rollout) establish(t *testing.T, revision int64, routes ...string) {
	t.Helper()
	quick := *r
	quick.policy = "soak: 0s, withoutProof: Proceed"
	quick.publish(t, routes...)
	r.await(t, revision, v1alpha1.BundleComplete)
	r.awaitRunning(t, revision, r.a, r.b)
}

func (r *rollout) await(t *testing.T, revision int64, reason string) (status v1alpha1.BundleStatus) {
	t.Helper()
	await.Until(t, fmt.Sprintf("revision %d to be %s", revision, reason), func() error {
		bundle, err := r.hub.fleet.FleetV1alpha1().Bundles().Get(t.Context(), r.name, metav1.GetOptions{})
		if err != nil {
			return err
		}
		status = bundle.Status
		return expect(status.Revision == revision && status.Ready().Reason == reason, "the status is %+v", status)
	})
	return status
}

func (r *rollout) assignment(t *testing.T, s *site) (*v1alpha1.Assignment, error) {
	return r.hub.fleet.FleetV1alpha1().Assignments(r.hub.site(t, s.name).HubNamespace()).Get(t.Context(), r.name, metav1.GetOptions{})
}

func (r *rollout) awaitRunning(t *testing.T, revision int64, sites ...*site) {
	t.Helper()
	for _, s := range sites {
		r.awaitPhase(t, s, revision, v1alpha1.AssignmentServing)
	}
}

func (r *rollout) awaitPhase(t *testing.T, s *site, revision int64, phase v1alpha1.AssignmentPhase) {
	t.Helper()
	await.Until(t, fmt.Sprintf("site %s to be %s revision %d", s.name, phase, revision), func() error {
		a, err := r.assignment(t, s)
		if err != nil {
			return err
		}
		return expect(a.Status.ID == a.Spec.ID && a.Status.Revision == revision && a.Status.Phase == phase,
			"it is asked for %d, and says %+v", a.Spec.Revision, a.Status)
	})
}

// expectUntouched fails if a site was ever asked for anything but its first revision.
func (r *rollout) expectUntouched(t *testing.T, s *site) {
	t.Helper()
	if a, err := r.assignment(t, s); err != nil {
		t.Fatal(err)
	} else if a.Generation != 1 {
		t.Fatalf("The Assignment of site %s was written %d times, last for revision %d", s.name, a.Generation, a.Spec.Revision)
	}
}

func (r *rollout) url(path string) string { return "http://" + r.name + ".test" + path }

func (r *rollout) awaitAnswer(t *testing.T, s *site, path string, status int) {
	t.Helper()
	await.Until(t, "the answer of site "+s.name, func() error { return s.front.Expect(t.Context(), r.url(path), status) })
}

// provoke asks for a new route that fails, until the site has taken it away again.
func (r *rollout) provoke(t *testing.T, s *site, path string) {
	t.Helper()
	r.awaitAnswer(t, s, path, http.StatusInternalServerError)
	await.Until(t, "site "+s.name+" to go back by itself", func() (err error) {
		for range 20 {
			err = s.front.Expect(t.Context(), r.url(path), http.StatusNotFound)
		}
		return err
	})
}

func (r *rollout) awaitEvent(t *testing.T, reason string) {
	t.Helper()
	await.Until(t, "the event "+reason, func() error {
		events, err := r.hub.Client.CoreV1().Events("").List(t.Context(), metav1.ListOptions{FieldSelector: "involvedObject.name=" + r.name + ",reason=" + reason})
		return expect(err == nil && len(events.Items) > 0, "there is none (%v)", err)
	})
}

// browse sends a site some 40 requests a second, whatever the answers, for the
// rest of the test and five minutes at most. It returns once they are an earlier level.
func (r *rollout) browse(t *testing.T, s *site, paths ...string) {
	ctx, stop := context.WithTimeout(t.Context(), 5*time.Minute)
	var client sync.WaitGroup
	t.Cleanup(func() {
		stop()
		client.Wait()
	})
	for i := range 60 {
		if err := s.front.Expect(ctx, r.url(paths[i%len(paths)]), http.StatusOK); err != nil {
			t.Fatal(err)
		}
	}
	client.Go(func() {
		for i := 0; ctx.Err() == nil; i++ {
			_, _ = s.front.Get(ctx, r.url(paths[i%len(paths)]), nil)
			time.Sleep(25 * time.Millisecond)
		}
	})
	await.Until(t, "the controller to publish the counts", func() error {
		status, err := s.Client.CoreV1().ConfigMaps(siteNamespace).Get(ctx, "lintel-status", metav1.GetOptions{})
		return expect(err == nil && strings.Contains(fmt.Sprint(status.Data), r.name+".test"), "they lack the host (%v)", err)
	})
}

func expectText(t *testing.T, output string, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if !strings.Contains(output, text) {
			t.Errorf("%q is missing from:\n%s", text, output)
		}
	}
}
