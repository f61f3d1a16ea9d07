package mesh

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	registrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"

	"lintel.dev/lintel/pkg/apis/trust/v1alpha1"
	"lintel.dev/lintel/pkg/internal/pki"
	"lintel.dev/lintel/pkg/internal/rotation"
	"lintel.dev/lintel/pkg/reconciler/mesh/resources"
)

// webhook is one of Linkerd's, as stored and as read.
type webhook struct {
	resources.Webhook
	secret       *corev1.Secret
	registration registration
	state        rotation.Webhook
}

// registration is a mutating or a validating configuration, with the entries that call this control plane.
type registration struct {
	clients []*registrationv1.WebhookClientConfig
	save    func() error
}

// keepWebhooks returns the first failure. One webhook's does not hold up the others.
func (p *pass) keepWebhooks(ctx context.Context) (err error) {
	for _, hook := range resources.Webhooks {
		err = cmp.Or(err, p.keepWebhook(ctx, hook))
	}
	return err
}

func (p *pass) keepWebhook(ctx context.Context, kind resources.Webhook) error {
	for range mostWrites {
		hook, err := p.readWebhook(ctx, kind)
		if err != nil {
			return err
		}
		decision, err := p.decideWebhook(ctx, hook)
		if err != nil {
			return err
		}
		switch {
		case decision.Fault != nil:
			return decision.Fault
		case p.mesh.Spec.Suspend:
			return hook.inDate()
		case decision.Make:
			err = p.makeWebhookCertificate(ctx, hook)
		case decision.Store != nil:
			err = p.saveSecret(ctx, hook.MakeServing(hook.secret, p.namespace, *decision.Store))
		case decision.Trust != nil:
			for _, client := range hook.registration.clients {
				client.CABundle = decision.Trust.PEM()
			}
			err = hook.registration.save()
		default:
			p.busy = p.busy || decision.Soon
			p.webhookRestart = p.webhookRestart.Join(decision.Restart)
			return hook.inDate()
		}
		if errors.Is(err, errOrdered) {
			p.busy = true
			return hook.inDate()
		} else if err != nil {
			return err
		}
	}
	return errUndone
}

func (p *pass) readWebhook(ctx context.Context, kind resources.Webhook) (_ *webhook, err error) {
	hook := &webhook{Webhook: kind, state: rotation.Webhook{Name: kind.Name, Reader: kind.Reader}}
	if hook.registration, err = p.readRegistration(ctx, kind); err != nil {
		return nil, err
	}
	for _, client := range hook.registration.clients {
		trusted, _ := pki.ParseCertificates(client.CABundle) // It is only a copy, so a broken one is replaced.
		hook.state.Trusted = append(hook.state.Trusted, trusted)
	}
	if hook.secret, err = p.secret(ctx, kind.Secret()); err != nil {
		return nil, err
	}
	hook.state.Foreign = resources.IssuedElsewhere(hook.secret) != ""
	hook.state.Serving, err = resources.ReadServing(hook.secret)
	return hook, err
}

func (p *pass) readRegistration(ctx context.Context, kind resources.Webhook) (r registration, _ error) {
	keep := func(client *registrationv1.WebhookClientConfig) {
		if client.Service != nil && client.Service.Namespace == p.namespace {
			r.clients = append(r.clients, client)
		}
	}
	if kind.Mutating {
		client := p.client.AdmissionregistrationV1().MutatingWebhookConfigurations()
		stored, err := find(ctx, client.Get, kind.Registration())
		for i := 0; stored != nil && i < len(stored.Webhooks); i++ {
			keep(&stored.Webhooks[i].ClientConfig)
		}
		r.save = func() error { return save(ctx, client, stored) }
		return r, err
	}
	client := p.client.AdmissionregistrationV1().ValidatingWebhookConfigurations()
	stored, err := find(ctx, client.Get, kind.Registration())
	for i := 0; stored != nil && i < len(stored.Webhooks); i++ {
		keep(&stored.Webhooks[i].ClientConfig)
	}
	r.save = func() error { return save(ctx, client, stored) }
	return r, err
}

// decideWebhook also takes over the decision's status, and announces a new certificate.
func (p *pass) decideWebhook(ctx context.Context, hook *webhook) (rotation.WebhookDecision, error) {
	world := rotation.World{Now: time.Now(), Mesh: p.mesh, Pods: p.evidence.pods}
	decision := rotation.DecideWebhook(world, hook.state)
	if decision.OnEvidence {
		if err := p.readLivePods(ctx); err != nil {
			return decision, err
		}
		world.Pods = p.evidence.pods
		decision = rotation.DecideWebhook(world, hook.state)
	}
	statuses := &p.mesh.Status.Webhooks
	switch at := slices.IndexFunc(*statuses, func(s v1alpha1.WebhookStatus) bool { return s.Name == hook.Name }); {
	case decision.Status.Fingerprint == "":
	case at < 0:
		*statuses = append(*statuses, decision.Status)
	default:
		if (*statuses)[at].Fingerprint != decision.Status.Fingerprint {
			p.announce(ctx, corev1.EventTypeNormal, "WebhookRenewed", "Secret "+hook.Secret()+" has a new certificate")
		}
		(*statuses)[at] = decision.Status
	}
	return decision, nil
}

func (p *pass) makeWebhookCertificate(ctx context.Context, hook *webhook) error {
	validity, serving := p.mesh.Spec.Webhooks, hook.state.Serving
	return p.authority.issue(ctx, order{
		name: hook.Name, validity: validity, spent: slices.Concat(serving.Current.Chain, serving.Next.Chain),
		Request: pki.Request{Role: pki.Webhook, Name: hook.Host(p.namespace), Lifetime: validity.Lifetime.Duration},
		store: func(pair pki.Pair) error {
			return p.saveSecret(ctx, hook.MakeServing(hook.secret, p.namespace, hook.state.With(pair)))
		},
	})
}

func (w *webhook) inDate() error {
	if !w.state.Serving.Current.Exists() {
		return &rotation.Fault{Reason: "NotIssued", Message: "Secret " + w.Secret() + " has no certificate yet"}
	}
	return unexpired(w.state.Serving.Current.Chain, time.Now())
}
