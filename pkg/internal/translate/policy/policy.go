// Package policy attaches RoutePolicies to the routes that other translators make.
package policy

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	edge "lintel.dev/lintel/pkg/apis/edge/v1alpha1"
	"lintel.dev/lintel/pkg/internal/finding"
	"lintel.dev/lintel/pkg/internal/translate"
)

// Target is an object that a route belongs to. Section is the name of its rule or listener, if it has one.
type Target struct {
	Key     translate.Key
	Section string
}

var byTarget = &translate.Index{Kind: translate.RoutePolicy, Terms: func(object translate.Object) (terms []translate.Term) {
	for _, ref := range object.(*edge.RoutePolicy).Spec.TargetRefs {
		if t := term(translate.Key{Kind: string(ref.Kind), Namespace: object.GetNamespace(), Name: string(ref.Name)}); !slices.Contains(terms, t) {
			terms = append(terms, t)
		}
	}
	return terms
}}

func term(target translate.Key) translate.Term {
	return translate.Term{Namespace: target.Namespace, Name: target.Kind + "/" + target.Name}
}

func targetField(i int) finding.Field { return finding.Field("spec.targetRefs").Index(i) }

// attachment is one of a policy's targetRefs that reaches a route.
type attachment struct {
	*built
	field finding.Field
}

// attachments returns those of some targets, strongest first.
func attachments(c *translate.Context, targets []Target) (found []attachment) {
	for _, target := range targets {
		var policies []*built
		for _, key := range c.Lookup(byTarget, term(target.Key)) {
			if p := translate.Read(c, policyUnit(key)); p != nil {
				policies = append(policies, p)
			}
		}
		slices.SortFunc(policies, byAge)
		for _, section := range slices.Compact([]string{target.Section, ""}) {
			for _, p := range policies {
				found = append(found, p.attachedTo(Target{target.Key, section})...)
			}
		}
	}
	return found
}

func (p *built) attachedTo(target Target) (found []attachment) {
	for i := range p.object.Spec.TargetRefs {
		if targetOf(p.object, i) == target {
			found = append(found, attachment{p, targetField(i)})
		}
	}
	return found
}

func targetOf(policy *edge.RoutePolicy, i int) Target {
	ref := policy.Spec.TargetRefs[i]
	target := Target{Key: translate.Key{Kind: string(ref.Kind), Namespace: policy.Namespace, Name: string(ref.Name)}}
	if ref.SectionName != nil && target.Key.Kind != translate.Ingress {
		target.Section = string(*ref.SectionName)
	}
	return target
}

func byAge(a, b *built) int {
	return cmp.Or(a.object.CreationTimestamp.Compare(b.object.CreationTimestamp.Time), strings.Compare(a.key.Name, b.key.Name))
}

// For returns what policies do to a route of the targets, which are given
// narrowest first. It is nil if there are none. Group is the route's proxies.
func For(c *translate.Context, group string, targets ...Target) *Effect {
	reaching := attachments(c, targets)
	if len(reaching) == 0 {
		return nil
	}
	effect, winners := &Effect{}, map[string]*built{}
	for _, a := range reaching {
		// A policy that sets nothing is a mistake, such as a misspelt feature, and closes the route.
		applies := len(a.features) == 0
		for _, f := range a.features {
			switch winner := winners[f.name]; winner {
			case nil:
				winners[f.name], applies = a.built, true
				if a.closed == "" {
					effect.features = append(effect.features, f)
					translate.Read(c, secretsUnit{a.key, f.name, group})
				}
			case a.built:
				applies = true
			default:
				c.Report(a.note(fmt.Sprintf("%s%s%s", f.name, overriddenBy, winner.key)))
			}
		}
		if applies {
			effect.closed = cmp.Or(effect.closed, a.closed)
			c.Report(a.note(reachesRoutes))
		}
	}
	reportClashes(c, winners)
	return effect
}

// Status is made from the notes with these words.
const (
	reachesRoutes = "the policy applies to routes of this target"
	overriddenBy  = " is overridden, on some or all routes, by "
)

func (a attachment) note(message string) finding.Finding {
	return finding.Finding{Object: a.key, Field: a.field, Severity: finding.Note, Message: message}
}

// secretsUnit sends a group the Secrets of one feature, which only the groups that use it may have.
type secretsUnit struct {
	policy         translate.Key
	feature, group string
}

func (u secretsUnit) Translate(c *translate.Context) struct{} {
	if p := translate.Read(c, policyUnit(u.policy)); p != nil {
		for _, f := range p.features {
			for _, secret := range f.secrets {
				if f.name == u.feature {
					secret.Group = u.group
					c.Publish(&secret)
				}
			}
		}
	}
	return struct{}{}
}
