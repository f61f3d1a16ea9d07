package gateway

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"lintel.dev/lintel/pkg/internal/finding"
	"lintel.dev/lintel/pkg/internal/model"
	"lintel.dev/lintel/pkg/internal/translate"
)

// tlsPolicy is a BackendTLSPolicy. One that is rejected still holds its targets, whose requests then fail.
type tlsPolicy struct {
	key    translate.Key
	object *gatewayv1.BackendTLSPolicy
	// config lacks its Secrets, which each group of proxies has apart.
	config                 model.BackendTLS
	ownAuthorities         bool
	rejected, badReference problem
}

// chainDepth is how many intermediates a backend's chain may have. The API has no field for it.
const chainDepth = 8

type tlsPolicyUnit translate.Key

func (u tlsPolicyUnit) Translate(c *translate.Context) *tlsPolicy {
	key := translate.Key(u)
	object, err := translate.Get[*gatewayv1.BackendTLSPolicy](c, key)
	if err != nil {
		return nil
	}
	const field finding.Field = "spec.validation"
	validation := object.Spec.Validation
	policy := &tlsPolicy{
		key: key, object: object, ownAuthorities: len(validation.CACertificateRefs) > 0,
		config: model.BackendTLS{Verify: true, VerifyDepth: chainDepth, Name: string(validation.Hostname), SendName: true},
	}
	for _, name := range validation.SubjectAltNames {
		if name.Type == gatewayv1.URISubjectAltNameType {
			policy.config.AltURIs = append(policy.config.AltURIs, string(name.URI))
		} else {
			policy.config.AltNames = append(policy.config.AltNames, string(name.Hostname))
		}
	}
	switch {
	case !validHostname(policy.config.Name):
		policy.rejected = invalid(gatewayv1.PolicyReasonInvalid, field.Child("hostname"), "write a DNS name", "%q is not a host name", policy.config.Name)
	case policy.ownAuthorities:
		bundle := translate.Read(c, authoritiesUnit{owner: key})
		if policy.badReference = bundle.problem; bundle.pem == "" {
			policy.rejected = unresolved(gatewayv1.BackendTLSPolicyReasonNoValidCACertificate, field, "correct caCertificateRefs", "there is no authority to check backends against")
		}
	case ptr.Deref(validation.WellKnownCACertificates, "") != gatewayv1.WellKnownCACertificatesSystem:
		policy.rejected = invalid(gatewayv1.PolicyReasonInvalid, field, "set caCertificateRefs, or wellKnownCACertificates to System", "it names no authorities that Lintel knows")
	}
	return policy
}

// policyTarget returns the Service that a targetRef names and the name of its port, if any.
func policyTarget(ref gatewayv1.LocalPolicyTargetReferenceWithSectionName, namespace string) (reference, string) {
	return refer(&ref.Group, &ref.Kind, nil, ref.Name, core("", namespace)), string(ptr.Deref(ref.SectionName, ""))
}

var tlsPoliciesByTarget = &translate.Index{Kind: translate.BackendTLSPolicy, Terms: func(object translate.Object) []translate.Term {
	var terms []translate.Term
	for _, ref := range object.(*gatewayv1.BackendTLSPolicy).Spec.TargetRefs {
		if to, port := policyTarget(ref, object.GetNamespace()); to.isCore(translate.Service) {
			terms = append(terms, termOf(to.Key, port))
		}
	}
	return terms
}}

// oldestTLSPolicy returns the one that wins among those with exactly this target, or nil.
func oldestTLSPolicy(c *translate.Context, service translate.Key, port string) *tlsPolicy {
	policies := objectsUnder[*gatewayv1.BackendTLSPolicy](c, tlsPoliciesByTarget, termOf(service, port))
	if len(policies) == 0 {
		return nil
	}
	return translate.Read(c, tlsPolicyUnit{Kind: translate.BackendTLSPolicy, Namespace: service.Namespace, Name: policies[0].Name})
}

// tlsPolicyFor returns the policy for a port, or else that for its whole Service, or nil.
func tlsPolicyFor(c *translate.Context, service translate.Key, port string) *tlsPolicy {
	if policy := oldestTLSPolicy(c, service, port); policy != nil {
		return policy
	}
	return oldestTLSPolicy(c, service, "")
}

// maxAncestors is the most that a policy's status may list.
const maxAncestors = 16

func claimTLSPolicy(c *translate.Context, key translate.Key) {
	policy := translate.Read(c, tlsPolicyUnit(key))
	if policy == nil {
		return
	}
	gateways, refusal := policy.attach(c)
	if len(gateways) == 0 {
		return
	}
	r, status := reporterOf(c, key, policy.object), &gatewayv1.PolicyStatus{}
	r.report(refusal, finding.Served)
	r.report(policy.rejected, finding.Closed)
	r.report(policy.badReference, finding.Served)
	if len(policy.object.Spec.Options) > 0 {
		r.warn("spec.options", "there are no such options, so they have no effect", "remove them")
	}
	for _, g := range gateways[:min(len(gateways), maxAncestors)] {
		status.Ancestors = append(status.Ancestors, gatewayv1.PolicyAncestorStatus{
			AncestorRef: gatewayv1.ParentReference{
				Group: new(gatewayv1.Group(gatewayv1.GroupName)), Kind: new(gatewayv1.Kind(g.Kind)),
				Namespace: new(gatewayv1.Namespace(g.Namespace)), Name: gatewayv1.ObjectName(g.Name),
			},
			ControllerName: gatewayv1.GatewayController(c.Options().GatewayController),
			Conditions:     []metav1.Condition{r.holds(accepted, cmp.Or(refusal, policy.rejected)), r.holds(resolvedRefs, policy.badReference)},
		})
	}
	c.Claim(translate.Claim{Object: policy.object, Status: status})
}

// attach returns our Gateways with routes to the policy's targets, and why it does not hold one of those.
func (policy *tlsPolicy) attach(c *translate.Context) (gateways []translate.Key, refusal problem) {
	for i, ref := range policy.object.Spec.TargetRefs {
		to, port := policyTarget(ref, policy.key.Namespace)
		if !to.isCore(translate.Service) {
			continue
		}
		for _, kind := range []string{translate.HTTPRoute, translate.GRPCRoute, translate.TLSRoute} {
			for _, key := range c.Lookup(routesByService[kind], termOf(to.Key, "")) {
				gateways = append(gateways, GatewaysOf(c, key)...)
			}
		}
		refusal = cmp.Or(refusal, policy.checkTarget(c, to.Key, port).at(finding.Field("spec.targetRefs").Index(i)))
	}
	slices.SortFunc(gateways, translate.Key.Compare)
	return slices.Compact(gateways), refusal
}

func (policy *tlsPolicy) checkTarget(c *translate.Context, key translate.Key, port string) problem {
	object, err := translate.Get[*corev1.Service](c, key)
	if err != nil {
		return unreadable(gatewayv1.PolicyReasonTargetNotFound, "", key, err)
	}
	if port != "" && !slices.ContainsFunc(object.Spec.Ports, func(p corev1.ServicePort) bool { return p.Name == port }) {
		return unresolved(gatewayv1.PolicyReasonTargetNotFound, "", "correct sectionName", "%s has no port named %q", key, port)
	}
	if winner := oldestTLSPolicy(c, key, port); winner != nil && winner.key != policy.key {
		return unresolved(gatewayv1.PolicyReasonConflicted, "", "remove one of the two", "the older %s has the same target", winner.key)
	}
	return problem{}
}
