package rotation

import (
	"crypto/x509"
	"slices"
	"testing"
	"time"

	"lintel.dev/lintel/pkg/apis/trust/v1alpha1"
	"lintel.dev/lintel/pkg/internal/linkerd"
	"lintel.dev/lintel/pkg/internal/pki"
)

// injector is a webhook whose pods load their certificate as they start, and maybe later.
type injector struct {
	*simulation
	secret   history[Serving]
	caBundle history[pki.Certificates]
	serves   map[*simulatedPod]*x509.Certificate
}

func (w *injector) certificate() pki.Pair {
	return w.issue(pki.Request{Role: pki.Webhook, Name: "injector", Lifetime: 365 * day})
}

func (w *injector) reconcile(crashAfter int) {
	mesh := w.mesh.DeepCopy()
	for range crashAfter {
		world := World{Now: w.now, Mesh: mesh}
		for _, p := range w.pods {
			world.Pods = append(world.Pods, p.Pod)
		}
		hook := Webhook{Name: "proxy-injector", Reader: linkerd.Injector, Serving: w.secret.asOf(w.now), Trusted: []pki.Certificates{w.caBundle.asOf(w.now)}}
		d := DecideWebhook(world, hook)
		switch mesh.Status.Webhooks, w.last.Restart = []v1alpha1.WebhookStatus{d.Status}, d.Restart; {
		case d.Make:
			w.secret.set(w.now, hook.With(w.certificate()))
		case d.Store != nil:
			w.secret.set(w.now, *d.Store)
		case d.Trust != nil:
			w.caBundle.set(w.now, d.Trust)
		default:
			w.storeStatus(mesh.Status)
			return
		}
	}
}

func (w *injector) disturb() {
	switch w.IntN(6) {
	case 0:
		w.reconcile(noCrash)
	case 1:
		w.reconcile(1)
	case 2:
		for _, p := range w.asked() {
			w.replace(p)
		}
	case 3:
		w.pods = w.where(func(p *simulatedPod) bool { return !p.terminating })
	default:
		w.wait(w.upTo(propagation))
	}
	for _, p := range w.where(func(p *simulatedPod) bool { return p.Component == linkerd.Injector }) {
		if w.serves[p] == nil || !w.deaf && w.IntN(4) == 0 {
			w.serves[p] = w.secret.asOf(w.lately()).Current.Certificate()
		}
		// The API server's view lags too.
		if !w.caBundle.asOf(w.lately()).Has(w.serves[p]) {
			w.t.Fatalf("The API server does not trust %s, at %+v", p.Key, w.mesh.Status.Webhooks)
		}
	}
}

func TestTheAPIServerTrustsWhateverAWebhookServes(t *testing.T) {
	eachSeed(t, func(s *simulation) {
		w := &injector{simulation: s, serves: map[*simulatedPod]*x509.Certificate{}}
		first := w.certificate()
		w.secret.set(w.now, Serving{Current: first})
		w.caBundle.set(w.now, first.Chain)
		w.wait(propagation)
		for i := range 300 {
			if w.disturb(); i == 50 {
				if len(w.secret.values)+len(w.caBundle.values) > 2 || w.made > len(workloads) {
					s.t.Fatal("A certificate that is not due was touched")
				}
				w.wait(250*day + time.Second)
			}
		}
		serving := w.secret.asOf(w.now)
		if serving.Current.Certificate() == first.Certificate() || serving.Previous != nil || !slices.Equal(w.caBundle.asOf(w.now), serving.Current.Chain) {
			s.t.Errorf("The renewal ended at %+v, with %s trusted", w.mesh.Status.Webhooks, describe(w.caBundle.asOf(w.now)...))
		}
	})
}

func TestAWebhookOfCertManagersIsOnlyWatched(t *testing.T) {
	w := &injector{simulation: newSimulation(t, 1, true)}
	authority := w.makeAnchor()
	served := w.makeIssuer(authority)
	for _, test := range []struct {
		caBundle pki.Certificates
		fault    bool
	}{{authority.Chain, false}, {w.makeAnchor().Chain, true}, {nil, true}} {
		hook := Webhook{Foreign: true, Serving: Serving{Current: served}, Trusted: []pki.Certificates{test.caBundle}}
		d := DecideWebhook(World{Now: w.now.Add(29 * day), Mesh: w.mesh}, hook)
		if d.Make || d.Store != nil || d.Trust != nil || d.Status.NotAfter.IsZero() || d.Status.RenewAt != nil || (d.Fault != nil) != test.fault {
			t.Errorf("With %q trusted, decided %+v", describe(test.caBundle...), d)
		}
	}
}
