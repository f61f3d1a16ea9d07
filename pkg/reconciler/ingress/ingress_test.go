package ingress

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/client-go/kubernetes/fake"
	clienttesting "k8s.io/client-go/testing"
	"knative.dev/pkg/reconciler"

	"lintel.dev/lintel/pkg/internal/finding"
	"lintel.dev/lintel/pkg/internal/live"
	"lintel.dev/lintel/pkg/internal/translate"
	"lintel.dev/lintel/test/traffic"
)

const (
	writesStatus = "status " + ourIP
	syncs        = "Normal Sync on Ingress"
	unresolved   = "Warning Unresolved on Ingress"
)

// failOnce makes the next such request fail.
func failOnce(verb, resource string, err error) func(*fixture) {
	return func(f *fixture) {
		failed := false
		f.api.PrependReactor(verb, resource, func(clienttesting.Action) (bool, runtime.Object, error) {
			defer func() { failed = true }()
			return !failed, nil, err
		})
	}
}

func TestReconcile(t *testing.T) {
	type objects = []translate.Object
	ingresses, away := networkingv1.Resource("ingresses"), apierrors.NewServiceUnavailable("away")

	for name, tc := range map[string]struct {
		// before is called before the objects are translated, and after afterwards.
		before, after func(*fixture)
		objects       objects

		want        []string
		wantError   bool
		wantWaiting bool
		// wantNext are the requests of a second pass, which sees the status of the first.
		wantNext []string
	}{
		"a new Ingress gets its address": {
			objects: objects{ingress("web")},
			want:    []string{writesStatus, syncs},
		},
		"an old address is replaced": {
			objects: objects{ingress("web", at("192.0.2.200", ourIP))},
			want:    []string{writesStatus, syncs},
		},
		"the same addresses in another order are left": {
			before:  func(f *fixture) { f.addresses.addresses = parseAddresses(ourIP, "lb.test") },
			objects: objects{ingress("web", at("lb.test", ourIP))},
			want:    []string{syncs},
		},
		"with no address known, status is not cleared": {
			before:  func(f *fixture) { f.addresses.addresses = nil },
			objects: objects{ingress("web", at("192.0.2.200"))},
			want:    []string{syncs},
		},
		"status is off": {
			before:  func(f *fixture) { f.addresses = nil },
			objects: objects{ingress("web")},
			want:    []string{syncs},
		},
		"events are off": {
			before:  func(f *fixture) { f.events = nil },
			objects: objects{ingress("web", toMissingService)},
			want:    []string{writesStatus},
		},
		"a follower writes nothing": {
			before:  func(f *fixture) { f.Demote(reconciler.UniversalBucket()) },
			objects: objects{ingress("web", toMissingService)},
		},
		"another class's Ingress is left alone": {
			objects: objects{ingress("web", at("192.0.2.200"), func(i *networkingv1.Ingress) { i.Annotations["kubernetes.io/ingress.class"] = "other" })},
		},
		"a deleted Ingress": {},
		"a proxy is behind": {
			before:      func(f *fixture) { f.proxy.behind = true },
			objects:     objects{ingress("web")},
			wantWaiting: true,
		},
		"the proxy cannot listen": {
			before:      func(f *fixture) { f.proxy.unready = errors.New("address in use") },
			objects:     objects{ingress("web")},
			wantWaiting: true,
		},
		"findings do not wait for the proxies": {
			before:      func(f *fixture) { f.proxy.behind = true },
			objects:     objects{ingress("web", toMissingService)},
			want:        []string{unresolved},
			wantWaiting: true,
		},
		"its Secret is not fetched yet": {
			before:      func(f *fixture) { f.apply() },
			objects:     objects{ingress("web", withTLS)},
			wantWaiting: true,
		},
		"its last edit is not translated yet": {
			objects: objects{ingress("web")},
			after:   func(f *fixture) { f.store(ingress("web", annotated("proxy-body-size", "2m"))) },
		},
		"a refused Ingress gets no address": {
			objects: objects{ingress("web", annotated("configuration-snippet", "return 204;"))},
			want:    []string{"Warning Invalid on Ingress"},
		},
		"a proxy rejects it": {
			before:  func(f *fixture) { f.proxy.rejects = "web" },
			objects: objects{ingress("web")},
			want:    []string{"Warning Rejected on Ingress"},
		},
		"a proxy rejects its neighbour": {
			before:  func(f *fixture) { f.proxy.rejects = "other" },
			objects: objects{ingress("web"), ingress("other")},
			want:    []string{writesStatus, syncs},
		},
		"writing status fails": {
			before:    failOnce("update", "ingresses", away),
			objects:   objects{ingress("web")},
			want:      []string{writesStatus, syncs},
			wantError: true,
			wantNext:  []string{writesStatus},
		},
		"writing status conflicts": {
			before:    failOnce("update", "ingresses", apierrors.NewConflict(ingresses, "web", errors.New("stale"))),
			objects:   objects{ingress("web")},
			want:      []string{writesStatus, syncs},
			wantError: true,
			wantNext:  []string{writesStatus},
		},
		"recording an event fails": {
			before:    failOnce("create", "events", away),
			objects:   objects{ingress("web", toMissingService)},
			want:      []string{writesStatus, unresolved, syncs},
			wantError: true,
			wantNext:  []string{unresolved},
		},
		"events are forbidden": {
			before:  failOnce("create", "events", apierrors.NewForbidden(corev1.Resource("events"), "", errors.New("no Role"))),
			objects: objects{ingress("web")},
			want:    []string{writesStatus, syncs},
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, fake.NewSimpleClientset(), translate.DefaultOptions())
			if tc.before != nil {
				tc.before(f)
			}
			f.apply(tc.objects...)
			if tc.after != nil {
				tc.after(f)
			}

			got, err := f.reconcile(webKey)
			if !slices.Equal(got, tc.want) || (err != nil) != tc.wantError {
				t.Fatalf("Got the requests %q, %v; want %q. Findings: %v", got, err, tc.want, f.translation.Engine.AllFindings())
			}
			waiting := false
			f.waiting.Drain(func(translate.Key) { waiting = true })
			if waiting != tc.wantWaiting {
				t.Errorf("Waiting for the proxies: %v, want %v", waiting, tc.wantWaiting)
			}

			if written, err := f.api.NetworkingV1().Ingresses(namespace).Get(t.Context(), "web", metav1.GetOptions{}); err == nil {
				f.store(written)
			}
			f.expect(webKey, tc.wantNext...)
		})
	}
}

func countEvents(t *testing.T, api *fake.Clientset) int {
	t.Helper()
	events, err := api.CoreV1().Events(namespace).List(t.Context(), metav1.ListOptions{})
	if err != nil {
		t.Fatal(err)
	}
	return len(events.Items)
}

func TestEventsAreNotRepeated(t *testing.T) {
	api := fake.NewSimpleClientset()
	broken := ingress("web", at(ourIP), toMissingService)
	f := newFixture(t, api, translate.DefaultOptions())
	f.apply(broken)
	f.expect(webKey, unresolved, syncs)

	// A new leader, whose proxies connect late, finds both recorded.
	f = newFixture(t, api, translate.DefaultOptions())
	f.proxy.behind = true
	f.apply(broken)
	f.expect(webKey, unresolved)
	f.proxy.behind = false
	f.expect(webKey, syncs)
	if got := countEvents(t, api); got != 2 {
		t.Fatalf("%d events, want 2", got)
	}

	// A neighbour's change leaves the proxies behind for a moment.
	f.proxy.behind = true
	f.expect(webKey)
	f.proxy.behind = false
	f.expect(webKey)

	// An edit is a new sync, but its finding stands.
	f.apply(ingress("web", at(ourIP), toMissingService, annotated("proxy-body-size", "2m")))
	f.expect(webKey, syncs)

	// A finding that was mended and comes back is news.
	f.apply(ingress("web", at(ourIP), annotated("proxy-body-size", "2m")))
	f.expect(webKey)
	f.apply(ingress("web", at(ourIP), toMissingService, annotated("proxy-body-size", "2m")))
	f.expect(webKey, unresolved, "patch events")
}

func TestFindingsOfTheConfigMapAreItsEvents(t *testing.T) {
	options := translate.DefaultOptions()
	options.ConfigMap = types.NamespacedName{Namespace: namespace, Name: "settings"}
	key := translate.Key{Kind: translate.ConfigMap, Namespace: namespace, Name: "settings"}
	f := newFixture(t, fake.NewSimpleClientset(), options)
	f.apply()
	f.apply(&corev1.ConfigMap{ObjectMeta: meta("settings"), Data: map[string]string{"proxy-read-timeout": "soon"}})

	if !slices.Contains(f.enqueued, key) {
		t.Errorf("Enqueued %v, want the ConfigMap", f.enqueued)
	}
	if got, err := f.reconcile(key); err != nil || len(got) != 1 || !strings.HasSuffix(got[0], " on ConfigMap") {
		t.Errorf("Got the requests %q, %v; want one event", got, err)
	}
}

func TestExpiryIsAnnouncedDailyFromTenDaysBefore(t *testing.T) {
	certificate := traffic.NewAuthority(t).Issue(t, "shop.test")
	options := translate.DefaultOptions()
	options.DefaultSSLCertificate = types.NamespacedName{Namespace: namespace, Name: secretKey.Name}
	f := newFixture(t, fake.NewSimpleClientset(), options)
	f.apply(ingress("web", at(ourIP), withTLS))
	f.apply(tlsSecret(certificate))
	f.expect(webKey, syncs)

	for _, step := range []struct {
		daysLeft float64
		reason   string
	}{{10.1, ""}, {9.9, "CertificateExpiring"}, {9.1, ""}, {8.9, "CertificateExpiring"}, {-0.1, "CertificateExpired"}} {
		f.now = certificate.NotAfter.Add(-time.Duration(step.daysLeft * float64(day)))
		changed := f.certificates.check()
		if step.reason == "" {
			if len(changed) > 0 {
				t.Errorf("With %v days left there is news of %v", step.daysLeft, changed)
			}
			f.expect(webKey)
			continue
		}
		f.expect(webKey, "Warning "+step.reason+" on Ingress")
		f.expect(secretKey, "Warning "+step.reason+" on Secret")
	}
}

func TestEventsAreBounded(t *testing.T) {
	var many live.Outcome
	for i := range 100 {
		many.Findings = append(many.Findings, finding.Finding{Severity: finding.Invalid, Message: fmt.Sprint(i)})
	}
	events := makeEvents(ingress("web"), many, nil)
	if len(events) != maxEvents+1 || !strings.HasPrefix(events[maxEvents].message, "and 80 more") {
		t.Errorf("Got %d events, the last being %+v", len(events), events[len(events)-1])
	}

	name := eventName(ingress(strings.Repeat("a-", 126)+"a"), events[0])
	if problems := validation.IsDNS1123Subdomain(name); len(problems) > 0 {
		t.Errorf("The event of the longest name is called %q: %v", name, problems)
	}
}
