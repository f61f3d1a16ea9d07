package rotation

import (
	"crypto/x509"
	"slices"
	"time"

	"lintel.dev/lintel/pkg/apis/trust/v1alpha1"
	"lintel.dev/lintel/pkg/internal/pki"
)

// Webhook is the state of one admission webhook of Linkerd's.
type Webhook struct {
	Name string
	// Reader is the component that serves it.
	Reader  string
	Serving Serving
	// Trusted has the caBundle of each of its registrations.
	Trusted []pki.Certificates
	// Foreign is set where another program renews the certificate, and it is only to be watched.
	Foreign bool
}

// Serving is the content of a webhook's Secret. Next and Previous are there only during a renewal.
type Serving struct {
	Previous      *x509.Certificate
	Current, Next pki.Pair
}

// With returns the Secret's content with a new certificate: announced first, or served at once if there is none.
func (w Webhook) With(pair pki.Pair) Serving {
	s := w.Serving
	if s.Current.Exists() {
		s.Next = pair
		return s
	}
	// The pods still serve the certificate of a Secret that was deleted, and the API server still has it.
	if trusted := slices.Concat(w.Trusted...); len(trusted) > 0 {
		s.Previous = trusted[0]
	}
	s.Current = pair
	return s
}

// WebhookDecision is what to do now. At most one of Make, Store, Trust, Restart and Fault is set; after the first three, decide again.
type WebhookDecision struct {
	Status v1alpha1.WebhookStatus
	// Make asks for a certificate, and for the Secret to be stored With it.
	Make  bool
	Store *Serving
	// Trust is the caBundle to write.
	Trust   pki.Certificates
	Restart Restart
	Fault   *Fault
	// OnEvidence and Soon are as in Decision.
	OnEvidence, Soon bool
}

// DecideWebhook renews a webhook's certificate so that the API server trusts whichever one a pod serves.
// Of the world it reads the time, the Mesh and the pods.
func DecideWebhook(w World, hook Webhook) WebhookDecision {
	s, last := hook.Serving, w.lastSeen(hook)
	current := s.Current.Certificate()
	switch {
	case current == nil, s.Next.Exists() && pki.Expired(s.Next.Certificate(), w.Now):
		return WebhookDecision{Status: last, Make: !hook.Foreign}
	case hook.Foreign:
		return watch(hook)
	}
	renewAt := RenewAt(current, w.Mesh.Spec.Webhooks)
	d := WebhookDecision{Status: v1alpha1.WebhookStatus{Name: hook.Name, CertificateStatus: summarize(current, renewAt)}}

	served := pki.Certificates{current}
	if s.Next.Exists() {
		served = append(served, s.Next.Certificate())
	}
	if s.Previous != nil {
		served = append(served, s.Previous)
	}
	if !trustsAll(hook, served) {
		d.Trust = served
		return d
	}

	switch {
	case s.Next.Exists():
		if w.inStep(&d, last, v1alpha1.WebhookAnnouncing) || pki.Expired(current, w.Now) {
			d.Store = &Serving{Previous: current, Current: s.Next}
		}
	case s.Previous != nil && !pki.Expired(current, w.Now):
		w.reload(&d, hook, last)
	case !w.Now.Before(renewAt):
		d.Make = true
	case last.Step == v1alpha1.WebhookReloading && slices.ContainsFunc(hook.Trusted, func(bundle pki.Certificates) bool { return len(bundle) > 1 }):
		d.Status, d.Trust = last, served
	}
	return d
}

// watch reports a certificate that the API server would refuse, since the injector then fails open with no sign.
func watch(hook Webhook) WebhookDecision {
	current := hook.Serving.Current.Certificate()
	d := WebhookDecision{Status: v1alpha1.WebhookStatus{Name: hook.Name, CertificateStatus: summarize(current, time.Time{})}}
	if !trustsAll(hook, pki.Certificates{current}) {
		d.Fault = &Fault{Reason: "Untrusted", Message: "the caBundle of the webhook " + hook.Name +
			" lacks the authority of cert-manager's certificate; have cert-manager fill it in, with the chart's value injectCaFrom"}
	}
	return d
}

// reload replaces the pods that may serve the previous certificate. Not every release of Linkerd loads a new one.
func (w World) reload(d *WebhookDecision, hook Webhook, last v1alpha1.WebhookStatus) {
	if !w.inStep(d, last, v1alpha1.WebhookReloading) {
		return
	}
	since := d.Status.Since.Time
	if stale := w.pods(func(p Pod) bool { return p.Component == hook.Reader && w.predates(p, since) }); len(stale) > 0 {
		d.Restart = Restart{Pods: stale, Goal: "webhooks " + date(since), Deadline: hook.Serving.Previous.NotAfter}
	} else {
		d.Store, d.OnEvidence = &Serving{Current: hook.Serving.Current}, true
	}
}

// inStep records the step, and reports whether it has lasted long enough for its change to have propagated.
func (w World) inStep(d *WebhookDecision, last v1alpha1.WebhookStatus, step v1alpha1.WebhookStep) bool {
	d.Status.Step, d.Status.Since = step, last.Since
	if last.Step != step || last.Fingerprint != d.Status.Fingerprint || last.Since == nil {
		d.Status.Since = new(stamp(w.Now))
	}
	d.Soon = w.Now.Before(d.Status.Since.Add(w.propagation()))
	return !d.Soon
}

func (w World) lastSeen(hook Webhook) v1alpha1.WebhookStatus {
	for _, status := range w.Mesh.Status.Webhooks {
		if status.Name == hook.Name {
			return status
		}
	}
	return v1alpha1.WebhookStatus{Name: hook.Name}
}

// trustsAll accepts the caBundle that an adopted webhook came with, which may hold its authority instead of itself.
func trustsAll(hook Webhook, served pki.Certificates) bool {
	for _, bundle := range hook.Trusted {
		if len(served) == 1 && slices.ContainsFunc(bundle, hook.Serving.Current.Chain.ChainsTo) {
			continue
		}
		if slices.ContainsFunc(served, func(c *x509.Certificate) bool { return !bundle.Has(c) }) {
			return false
		}
	}
	return true
}
