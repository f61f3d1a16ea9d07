package mesh

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"lintel.dev/lintel/pkg/apis/trust/v1alpha1"
	"lintel.dev/lintel/pkg/internal/linkerd"
	"lintel.dev/lintel/pkg/internal/pki"
	"lintel.dev/lintel/pkg/internal/rotation"
	"lintel.dev/lintel/pkg/reconciler/mesh/resources"
)

// identity is the chain of trust, as stored and as read.
type identity struct {
	configMap, bundleMap        *corev1.ConfigMap
	issuerSecret, keyringSecret *corev1.Secret

	values resources.Values
	world  rotation.World
}

var stepMessages = map[v1alpha1.RotationStep]string{
	v1alpha1.StepDistributing:   "Bringing every pod onto the bundle with both anchors",
	v1alpha1.StepRecovering:     "Restarting the control plane and then every workload, whatever the window and the budgets",
	v1alpha1.StepSwitching:      "Moving the identity service to an issuer of the new anchor",
	v1alpha1.StepRenewingLeaves: "Seeing out the certificates of the old issuer",
	v1alpha1.StepDropping:       "Bringing every pod onto the bundle without the old anchor",
}

// keepIdentity makes the writes that are due, each on a fresh reading of the objects.
func (p *pass) keepIdentity(ctx context.Context) error {
	for range mostWrites {
		id, err := p.readIdentity(ctx)
		if err != nil {
			return err
		}
		decision, err := p.decide(ctx, id.world)
		if err != nil {
			return err
		}
		p.bundle, p.identityRestart = id.world.Bundle, decision.Restart
		switch {
		case decision.Fault != nil:
			return decision.Fault
		case p.mesh.Spec.Suspend:
			return inDate(id.world)
		case decision.Write == nil:
			return p.keepCopies(ctx, id)
		}
		if err := p.write(ctx, id, decision.Write); errors.Is(err, errOrdered) {
			p.busy = true
			return inDate(id.world)
		} else if err != nil {
			return err
		}
	}
	return errUndone
}

// readIdentity reads the keyring last. Should another replica believe that it leads too,
// a write that rests on an outdated keyring then meets a conflict.
func (p *pass) readIdentity(ctx context.Context) (*identity, error) {
	var (
		id   identity
		errs [5]error
	)
	id.configMap, errs[0] = p.configMap(ctx, linkerd.ConfigConfigMap)
	id.bundleMap, errs[1] = p.configMap(ctx, linkerd.TrustRootsConfigMap)
	id.issuerSecret, errs[2] = p.secret(ctx, linkerd.IssuerSecret)
	id.keyringSecret, errs[3] = p.secret(ctx, resources.KeyringSecret)
	id.world.IssuerUpdated, errs[4] = p.issuerUpdated(ctx)
	if err := cmp.Or(errs[:]...); err != nil {
		return nil, err
	}
	id.values, errs[0] = resources.ReadValues(id.configMap)
	id.world.Keyring, errs[1] = resources.ReadKeyring(id.keyringSecret)
	id.world.Bundle, errs[2] = resources.ReadBundle(id.bundleMap)
	id.world.Issuer, errs[3] = resources.ReadIssuer(id.issuerSecret, id.values.Scheme)
	id.world.Now, id.world.Mesh, id.world.LeafLifetime = time.Now(), p.mesh, id.values.LeafLifetime
	return &id, cmp.Or(errs[:]...)
}

// decide also takes over the decision's status, and announces a new step.
func (p *pass) decide(ctx context.Context, world rotation.World) (rotation.Decision, error) {
	world.Pods = p.evidence.pods
	decision := rotation.Decide(world)
	if decision.OnEvidence {
		if err := p.readLivePods(ctx); err != nil {
			return decision, err
		}
		world.Pods = p.evidence.pods
		decision = rotation.Decide(world)
	}
	before, after := p.mesh.Status.Rotation, decision.Status.Rotation
	if after != nil && (before == nil || before.Step != after.Step || before.To != after.To) {
		p.announce(ctx, corev1.EventTypeNormal, string(after.Step), stepMessages[after.Step])
	}
	p.mesh.Status = *decision.Status
	p.busy = p.busy || decision.Soon && !p.mesh.Spec.Suspend
	return decision, nil
}

func (p *pass) write(ctx context.Context, id *identity, write *rotation.Write) (err error) {
	spec, keyring := p.mesh.Spec, id.world.Keyring
	switch write.Kind {
	case rotation.StoreKeyring:
		err = p.saveSecret(ctx, resources.MakeKeyring(id.keyringSecret, p.namespace, write.Keyring))
	case rotation.PublishBundle:
		err = p.saveConfigMap(ctx, resources.MakeBundle(id.bundleMap, p.namespace, write.Bundle))
	case rotation.MakeAnchor:
		err = p.authority.issue(ctx, order{
			name: anchorOrder, validity: spec.Anchor, spent: slices.Concat(id.world.Bundle, keyring.Previous.Chain),
			Request: pki.Request{Role: pki.Anchor, Name: "root.linkerd." + id.values.TrustDomain, Lifetime: spec.Anchor.Lifetime.Duration},
			store: func(anchor pki.Pair) error {
				return p.saveSecret(ctx, resources.MakeKeyring(id.keyringSecret, p.namespace, write.Keyring.With(anchor)))
			},
		})
	case rotation.MakeIssuer:
		err = p.authority.issue(ctx, order{
			name: issuerOrder, validity: spec.Issuer, spent: id.world.Issuer.Chain,
			Request: pki.Request{
				Role: pki.Issuer, Name: "identity." + p.namespace + "." + id.values.TrustDomain, Lifetime: spec.Issuer.Lifetime.Duration, Parent: keyring.Current,
			},
			store: func(issuer pki.Pair) error {
				return p.saveSecret(ctx, resources.MakeIssuer(id.issuerSecret, p.namespace, id.values.Scheme, issuer, keyring.Current.Certificate()))
			},
		})
	}
	if err != nil {
		return err
	}
	eventType := corev1.EventTypeNormal
	if write.Event == rotation.EventRecovery {
		eventType = corev1.EventTypeWarning
	}
	p.announce(ctx, eventType, write.Event, write.Message)
	return nil
}

// keepCopies brings up to date what repeats the issuer or the bundle in another form.
func (p *pass) keepCopies(ctx context.Context, id *identity) error {
	issuer, bundle := id.world.Issuer, id.world.Bundle
	if at := slices.IndexFunc(bundle, issuer.Chain.ChainsTo); at >= 0 && !resources.HasScheme(id.issuerSecret, id.values.Scheme) {
		if err := p.saveSecret(ctx, resources.MakeIssuer(id.issuerSecret, p.namespace, id.values.Scheme, issuer, bundle[at])); err != nil {
			return err
		}
	}
	if !id.values.Lag(bundle) {
		return nil
	}
	configMap, err := resources.MakeValues(id.configMap, bundle)
	if err != nil {
		return err
	}
	return p.saveConfigMap(ctx, configMap)
}

// inDate judges a chain whose renewal has to wait.
func inDate(world rotation.World) error {
	if !world.Issuer.Exists() {
		return &rotation.Fault{Reason: "NotIssued", Message: "there is no issuer yet"}
	}
	return unexpired(slices.Concat(world.Issuer.Chain, world.Keyring.Current.Chain), world.Now)
}

func unexpired(chain pki.Certificates, now time.Time) error {
	if first := chain.FirstToExpire(); pki.Expired(first, now) {
		return &rotation.Fault{Reason: "Expired", Message: "certificate " + first.Subject.CommonName + " expired at " + first.NotAfter.Format(time.RFC3339)}
	}
	return nil
}
