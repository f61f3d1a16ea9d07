package gateway

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"go.uber.org/zap"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"knative.dev/pkg/controller"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	edgev1alpha1 "lintel.dev/lintel/pkg/apis/edge/v1alpha1"
	"lintel.dev/lintel/pkg/internal/feed"
	"lintel.dev/lintel/pkg/internal/finding"
	"lintel.dev/lintel/pkg/internal/live"
	"lintel.dev/lintel/pkg/internal/model"
	"lintel.dev/lintel/pkg/internal/provision"
	"lintel.dev/lintel/pkg/internal/serving"
	"lintel.dev/lintel/pkg/internal/translate"
	"lintel.dev/lintel/pkg/reconciler/gateway/provisioner"
)

// world stands for the proxies and for what makes them.
type world struct {
	serving.Proxies
	// none means that no proxy is ready, and behind that they lack all but their settings.
	none, behind bool

	result provisioner.Result
	err    error
	calls  []string
}

func (*world) Deliver(model.Delta, time.Time)                {}
func (*world) SetFindings(finding.Object, []finding.Finding) {}

func (w *world) Verdict(key model.Key) serving.Verdict {
	return serving.Verdict{Served: !w.none && (!w.behind || key.Kind == model.KindSettings)}
}

func (w *world) Reconcile(context.Context, *provision.Plan) (provisioner.Result, error) {
	w.calls = append(w.calls, "make")
	return w.result, w.err
}

func (w *world) Remove(context.Context, types.NamespacedName) error {
	w.calls = append(w.calls, "remove")
	return nil
}

type fixture struct {
	*writer
	*world
	t       *testing.T
	clock   time.Time
	gateway *gatewayv1.Gateway
	route   *gatewayv1.HTTPRoute
}

// newFixture has a class of ours, a Gateway and a route, which the test may change before it translates them.
func newFixture(t *testing.T, options translate.Options) *fixture {
	f := &fixture{t: t, world: &world{}}
	f.result.Addresses = []gatewayv1.GatewayStatusAddress{{Value: "192.0.2.1"}}
	f.writer = &writer{
		translation:    live.New(options, nil, nil, f.world),
		controllerName: gatewayv1.GatewayController(options.GatewayController),
		sharedAddresses: func() []networkingv1.IngressLoadBalancerIngress {
			return []networkingv1.IngressLoadBalancerIngress{{Hostname: "shared.test"}}
		},
		provisioner: f.world,
		now:         func() time.Time { return f.clock },
	}
	f.gateway = &gatewayv1.Gateway{
		ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "edge", Generation: 1},
		Spec:       gatewayv1.GatewaySpec{GatewayClassName: "ours", Listeners: []gatewayv1.Listener{{Name: "http", Port: 80, Protocol: gatewayv1.HTTPProtocolType}}},
	}
	f.route = &gatewayv1.HTTPRoute{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "web", Generation: 1}}
	f.route.Spec.ParentRefs = []gatewayv1.ParentReference{withDefaults(gatewayv1.ParentReference{Name: "edge"})}
	f.route.Spec.Rules = []gatewayv1.HTTPRouteRule{{}}
	return f
}

func (f *fixture) translate(more ...translate.Object) {
	class := &gatewayv1.GatewayClass{ObjectMeta: metav1.ObjectMeta{Name: "ours"}, Spec: gatewayv1.GatewayClassSpec{ControllerName: f.controllerName}}
	theirs := &gatewayv1.GatewayClass{ObjectMeta: metav1.ObjectMeta{Name: "theirs"}, Spec: gatewayv1.GatewayClassSpec{ControllerName: "example.test/other"}}
	queue := feed.NewQueue()
	for _, o := range append(more, class, theirs, f.gateway.DeepCopy(), f.route.DeepCopy()) {
		key, _ := translate.KeyOf(o)
		queue.Add(feed.Change{Key: key, Object: o})
	}
	f.translation.Translate(zap.NewNop().Sugar(), queue.Take())
}

type recorder[T object] struct{ writes int }

func (r *recorder[T]) UpdateStatus(_ context.Context, o T, _ metav1.UpdateOptions) (T, error) {
	r.writes++
	return o, nil
}

// reconcile changes the object as the API would, and reports whether it wrote.
func reconcile[T object](f *fixture, kind string, o T, mark marker[T]) (bool, error) {
	api := &recorder[T]{}
	err := newKindReconciler(f.writer, kind, func(string) *recorder[T] { return api }, mark).ReconcileKind(f.t.Context(), o)
	return api.writes > 0, err
}

func (f *fixture) reconcileGateway() (bool, error) {
	return reconcile(f, translate.Gateway, f.gateway, f.markGateway)
}

func (f *fixture) reconcileRoute() (bool, error) {
	return reconcile(f, translate.HTTPRoute, f.route, markRoute(f.writer, func(r *gatewayv1.HTTPRoute) *gatewayv1.RouteStatus { return &r.Status.RouteStatus }))
}

// summary is the reason of the Gateway's Programmed, that of its listener's, and its addresses.
func (f *fixture) summary() string {
	var words []string
	if condition := meta.FindStatusCondition(f.gateway.Status.Conditions, programmed); condition != nil {
		words = append(words, condition.Reason)
	}
	for _, listener := range f.gateway.Status.Listeners {
		words = append(words, meta.FindStatusCondition(listener.Conditions, programmed).Reason)
	}
	for _, address := range f.gateway.Status.Addresses {
		words = append(words, address.Value)
	}
	return strings.Join(words, " ")
}

func TestGateway(t *testing.T) {
	for name, tc := range map[string]struct {
		change     func(*fixture)
		shared     bool
		want, call string
		wantError  bool
	}{
		"served":                 {want: "Programmed Programmed 192.0.2.1", call: "make"},
		"no proxy is ready":      {change: func(f *fixture) { f.none = true }, want: "Pending Pending 192.0.2.1", call: "make"},
		"a proxy is behind":      {change: func(f *fixture) { f.behind = true }, call: "make"},
		"no address":             {change: func(f *fixture) { f.result.Addresses = nil }, want: "AddressNotAssigned Programmed", call: "make"},
		"the wrong address":      {change: func(f *fixture) { f.result.Unusable = "taken" }, want: "AddressNotUsable Programmed 192.0.2.1", call: "make"},
		"proxies cannot be made": {change: func(f *fixture) { f.err = errors.New("quota") }, want: "NoResources Programmed", call: "make", wantError: true},
		"shared":                 {shared: true, want: "Programmed Programmed shared.test", call: "remove"},
		"another class":          {change: func(f *fixture) { f.gateway.Spec.GatewayClassName = "theirs" }, call: "remove"},
		"a missing class":        {change: func(f *fixture) { f.gateway.Spec.GatewayClassName = "gone" }},
		"invalid":                {change: func(f *fixture) { f.gateway.Spec.Listeners[0].Protocol = "example.test/x" }, want: "Invalid Invalid"},
	} {
		t.Run(name, func(t *testing.T) {
			options := translate.DefaultOptions()
			options.ShareGateways = tc.shared
			f := newFixture(t, options)
			if tc.change != nil {
				tc.change(f)
			}
			f.translate()
			wrote, err := f.reconcileGateway()
			if got, calls := f.summary(), strings.Join(f.calls, " "); got != tc.want || calls != tc.call || wrote != (tc.want != "") || (err != nil) != tc.wantError {
				t.Fatalf("Got %q after %q, written: %v, %v; want %q after %q", got, calls, wrote, err, tc.want, tc.call)
			}
			if wrote, _ := f.reconcileGateway(); wrote {
				t.Error("A second pass wrote again")
			}
		})
	}
}

func TestAGatewayWaitsForItsProxiesToReconnect(t *testing.T) {
	f := newFixture(t, translate.DefaultOptions())
	f.translate()
	for _, step := range []struct {
		after   time.Duration
		none    bool
		want    string
		requeue bool
	}{
		{0, false, "Programmed", false},
		{time.Hour, true, "Programmed", true},
		{reconnectGrace - time.Second, false, "Programmed", false},
		{time.Hour, true, "Programmed", true},
		{reconnectGrace, true, "Pending", false},
	} {
		f.clock, f.none = f.clock.Add(step.after), step.none
		_, err := f.reconcileGateway()
		if requeue, _ := controller.IsRequeueKey(err); !strings.HasPrefix(f.summary(), step.want) || requeue != step.requeue {
			t.Fatalf("After %+v: %q, %v", step, f.summary(), err)
		}
	}
}

func TestRouteStatusKeepsOthersEntries(t *testing.T) {
	f := newFixture(t, translate.DefaultOptions())
	long := metav1.NewTime(time.Unix(1, 0))
	accepted := []metav1.Condition{{Type: "Accepted", Status: metav1.ConditionTrue, Reason: "Accepted", LastTransitionTime: long}}
	f.route.Status.Parents = []gatewayv1.RouteParentStatus{
		{ParentRef: gatewayv1.ParentReference{Name: "left"}, ControllerName: f.controllerName, Conditions: accepted},
		{ParentRef: gatewayv1.ParentReference{Name: "edge"}, ControllerName: "example.test/other", Conditions: accepted},
		{ParentRef: gatewayv1.ParentReference{Name: "edge"}, ControllerName: f.controllerName, Conditions: append(slices.Clone(accepted),
			metav1.Condition{Type: "notlintel.dev/Audited", LastTransitionTime: long}, metav1.Condition{Type: "PartiallyInvalid"})},
	}
	expect := func(wantWrite bool, want ...string) {
		t.Helper()
		wrote, _ := f.reconcileRoute()
		var got []string
		for _, parent := range f.route.Status.Parents {
			for _, c := range parent.Conditions {
				got = append(got, fmt.Sprint(parent.ControllerName == f.controllerName, " ", c.Type, " ", c.ObservedGeneration, " ", c.LastTransitionTime.Equal(&long)))
			}
		}
		if wrote != wantWrite || want != nil && !slices.Equal(got, want) {
			t.Fatalf("Written: %v, with %q; want %v, with %q", wrote, got, wantWrite, want)
		}
	}

	expect(false) // Nothing is translated yet.
	f.behind = true
	f.translate()
	expect(false)
	f.behind = false
	expect(true, "false Accepted 0 true", "true Accepted 1 true", "true notlintel.dev/Audited 0 true", "true ResolvedRefs 1 false")
	expect(false)

	f.route.Generation, f.route.Spec.ParentRefs = 2, nil
	expect(false) // This edit is not translated yet.
	f.translate()
	expect(true, "false Accepted 0 true")
}

func TestARouteDoesNotWaitForAGatewayWithNoProxies(t *testing.T) {
	f := newFixture(t, translate.DefaultOptions())
	f.none = true
	f.translate()
	if wrote, err := f.reconcileRoute(); !wrote || err != nil || !meta.IsStatusConditionTrue(f.route.Status.Parents[0].Conditions, "Accepted") {
		t.Errorf("Written: %v, %v, with %+v", wrote, err, f.route.Status)
	}
}

func TestAPolicyLeavesAnotherInstallationsIngressAlone(t *testing.T) {
	f := newFixture(t, translate.DefaultOptions())
	theirs := &networkingv1.Ingress{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "theirs"}}
	theirs.Spec.IngressClassName = new("internal")
	p := &edgev1alpha1.RoutePolicy{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "office"}}
	p.Spec.IPRules = &edgev1alpha1.IPRules{Allow: []string{"192.0.2.0/24"}}
	p.Spec.TargetRefs = []gatewayv1.LocalPolicyTargetReferenceWithSectionName{
		{LocalPolicyTargetReference: gatewayv1.LocalPolicyTargetReference{Group: networkingv1.GroupName, Kind: translate.Ingress, Name: "theirs"}},
	}
	f.translate(theirs, p.DeepCopy())

	theirEntry := ancestor{
		AncestorRef:    gatewayv1.ParentReference{Group: new(gatewayv1.Group(networkingv1.GroupName)), Kind: new(gatewayv1.Kind(translate.Ingress)), Name: "theirs"},
		ControllerName: f.controllerName,
	}
	for _, p.Status.Ancestors = range [][]ancestor{nil, {theirEntry}} {
		if wrote, err := reconcile(f, translate.RoutePolicy, p, f.markRoutePolicy); wrote || err != nil {
			t.Errorf("Written: %v, %v, with %+v", wrote, err, p.Status)
		}
	}
}

func TestOurEntriesYieldToTheLimit(t *testing.T) {
	ours := func(entry int) bool { return entry > 0 }
	got := mergeEntries([]int{-1, 5, -2}, []int{1, 2, 3}, 4, ours, func(a, b int) bool { return a == b }, func(_, wanted int) int { return wanted })
	if want := []int{-1, -2, 1, 2}; !slices.Equal(got, want) {
		t.Errorf("mergeEntries() = %v, want %v", got, want)
	}
}
