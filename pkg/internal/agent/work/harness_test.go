package work

import (
	"cmp"
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/zap"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"knative.dev/pkg/logging"

	fleet "lintel.dev/lintel/pkg/apis/fleet/v1alpha1"
	"lintel.dev/lintel/pkg/internal/agent/work/worktest"
	"lintel.dev/lintel/pkg/internal/apply"
	"lintel.dev/lintel/pkg/internal/tally"
)

const (
	bundleName = "shop"
	soak       = time.Minute
	deadline   = 2 * time.Minute
)

var (
	check = &fleet.Check{Soak: metav1.Duration{Duration: soak}, Deadline: metav1.Duration{Duration: deadline}, MinRequests: 20, MaxErrorIncrease: 2}

	healthy  = tally.Counts{Requests: 200}
	failing  = tally.Counts{Requests: 200, ServerErrors: 100}
	notFound = tally.Counts{Requests: 200, NotFound: 200}
)

// fixture is a Worker on a fake clock, with the test as its hub.
type fixture struct {
	*testing.T
	site   *worktest.Site
	worker *Worker
	stop   func()
	// barred, if set, says whether the hub is out of reach.
	barred atomic.Pointer[func() bool]
}

func scenario(t *testing.T, name string, test func(f *fixture)) {
	t.Run(name, func(t *testing.T) {
		synctest.Test(t, func(t *testing.T) {
			f := &fixture{T: t, site: worktest.NewSite()}
			f.start(f.site)
			defer func() { f.stop() }()
			test(f)
		})
	})
}

func (f *fixture) start(site Site) {
	ctx, cancel := context.WithCancel(logging.WithLogger(f.Context(), zap.NewNop().Sugar()))
	f.worker = New(site, DefaultOptions())
	var running sync.WaitGroup
	running.Go(func() { _ = f.worker.Run(ctx) })
	running.Go(func() {
		f.worker.uplink.run(ctx, func(context.Context) bool {
			barred := f.barred.Load()
			return barred == nil || !(*barred)()
		}, f.worker.wakeAll)
	})
	f.stop = func() {
		cancel()
		running.Wait()
	}
	f.wait(time.Second)
}

func (f *fixture) restart() {
	f.stop()
	f.start(f.site)
}

func (*fixture) wait(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

func (f *fixture) ask(request fleet.AssignmentSpec) {
	request.Action, request.Issued = cmp.Or(request.Action, fleet.ActionApply), cmp.Or(request.Issued, metav1.NowMicro())
	f.worker.offer(bundleName, &request)
	f.wait(time.Second)
}

func revision(number int64, manifests ...string) fleet.AssignmentSpec {
	request := fleet.AssignmentSpec{ID: fmt.Sprint("id-", number), Revision: number, Check: check}
	for _, manifest := range manifests {
		request.Manifests = append(request.Manifests, runtime.RawExtension{Raw: []byte(manifest)})
	}
	return request
}

// establish takes a revision through its soak, with healthy traffic on a.test and b.test.
func (f *fixture) establish(request fleet.AssignmentSpec) {
	f.Helper()
	f.ask(request)
	f.serve(tally.ByHost{"a.test": healthy, "b.test": healthy})
	f.wait(soak + 20*time.Second)
	f.expect(fleet.AssignmentServing, "", request.Revision)
}

func (f *fixture) serve(traffic tally.ByHost) {
	f.site.Serve(traffic)
	f.wait(time.Second)
}

func (f *fixture) expect(phase fleet.AssignmentPhase, reason string, running int64) *fleet.AssignmentStatus {
	f.Helper()
	status := f.worker.answer(bundleName)
	if status == nil || status.Phase != phase || status.Reason != reason || status.Revision != running {
		f.Fatalf("The status is %+v, want %s %s with revision %d", status, phase, reason, running)
	}
	return status
}

// route is the Ingress NAME, which leads NAME.test to a Service.
func route(name, service string) string {
	return fmt.Sprintf(`{"apiVersion":"networking.k8s.io/v1","kind":"Ingress","metadata":{"namespace":"shop","name":%q},
		"spec":{"rules":[{"host":"%[1]s.test"}],"defaultBackend":{"service":{"name":%q}}}}`, name, service)
}

func (f *fixture) stored(name string) *unstructured.Unstructured {
	object, _ := f.site.Get(f.Context(), apply.Ref{Group: "networking.k8s.io", Kind: "Ingress", Namespace: "shop", Name: name}, "")
	return object
}

func (f *fixture) serviceOf(name string) (service string) {
	if object := f.stored(name); object != nil {
		service, _, _ = unstructured.NestedString(object.Object, "spec", "defaultBackend", "service", "name")
	}
	return service
}

// expectRoutes takes the Services of the routes a and b, or "" for one that should not exist.
func (f *fixture) expectRoutes(a, b string) {
	f.Helper()
	for name, want := range map[string]string{"a": a, "b": b} {
		if got := f.serviceOf(name); got != want {
			f.Fatalf("The route %s leads to %q, want %q", name, got, want)
		}
	}
}

func parse(t *testing.T, manifest string) *unstructured.Unstructured {
	object := &unstructured.Unstructured{}
	if err := object.UnmarshalJSON([]byte(manifest)); err != nil {
		t.Fatal(err)
	}
	return object
}

func (f *fixture) put(object *unstructured.Unstructured) {
	_, _ = f.site.Apply(f.Context(), object, metav1.ApplyOptions{})
}
