package policy

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	networkingv1 "k8s.io/api/networking/v1"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"lintel.dev/lintel/pkg/internal/finding"
	"lintel.dev/lintel/pkg/internal/translate"
)

// reportGaps warns where a policy does less than it seems to.
func reportGaps(c *translate.Context, p *built) {
	warn := func(field finding.Field, message, fix string) {
		c.Report(finding.Finding{Object: p.key, Field: field, Severity: finding.Warning, Message: message, Fix: fix})
	}
	login := p.object.Spec.OIDC
	callbackServed := false
	for i := range p.object.Spec.TargetRefs {
		target := targetOf(p.object, i)
		if !slices.Contains(targetKinds, target.Key.Kind) {
			continue
		}
		object, _ := translate.Get[translate.Object](c, target.Key)
		for _, gap := range unprotected(object, target.Section, c.Options()) {
			warn(targetField(i), gap+", so the policy has no effect on it", "protect it in another way")
		}
		callbackServed = callbackServed || login != nil && mayServe(object, target.Section, login.CallbackPath)
	}
	if login != nil && !callbackServed {
		warn("spec.oidc.callbackPath", fmt.Sprintf("no path of the targets matches %s, so no login can finish", login.CallbackPath),
			"choose a path under one of theirs")
	}
}

// unprotected describes the parts of a target whose traffic passes no HTTP route of its own.
func unprotected(object translate.Object, section string, options *translate.Options) (parts []string) {
	switch object := object.(type) {
	case *gatewayv1.Gateway:
		for _, l := range object.Spec.Listeners {
			if l.Protocol != gatewayv1.HTTPProtocolType && l.Protocol != gatewayv1.HTTPSProtocolType && (section == "" || section == string(l.Name)) {
				parts = append(parts, fmt.Sprintf("the listener %q does not speak HTTP", l.Name))
			}
		}
	case *networkingv1.Ingress:
		if canary, _ := strconv.ParseBool(object.Annotations[options.AnnotationsPrefix+"/canary"]); canary {
			parts = append(parts, "a canary has the policies of its main Ingress")
		}
	}
	return parts
}

// mayServe is false only for a target that plainly has no rule for a path.
func mayServe(object translate.Object, section, path string) bool {
	covers := func(prefix string) bool { return strings.HasPrefix(path+"/", strings.TrimSuffix(prefix, "/")+"/") }
	switch object := object.(type) {
	case *gatewayv1.HTTPRoute:
		return slices.ContainsFunc(object.Spec.Rules, func(rule gatewayv1.HTTPRouteRule) bool {
			named := section == "" || rule.Name != nil && string(*rule.Name) == section
			return named && (len(rule.Matches) == 0 || slices.ContainsFunc(rule.Matches, func(m gatewayv1.HTTPRouteMatch) bool {
				return m.Path == nil || covers(*cmp.Or(m.Path.Value, new("/"))) || m.Path.Type != nil && *m.Path.Type == gatewayv1.PathMatchRegularExpression
			}))
		})
	case *networkingv1.Ingress:
		return object.Spec.DefaultBackend != nil || slices.ContainsFunc(object.Spec.Rules, func(rule networkingv1.IngressRule) bool {
			return rule.HTTP != nil && slices.ContainsFunc(rule.HTTP.Paths, func(p networkingv1.HTTPIngressPath) bool {
				return covers(p.Path) || strings.ContainsAny(p.Path, "(*")
			})
		})
	}
	return true
}

// reportClashes warns of features, from any policies, that do not work together on a route.
func reportClashes(c *translate.Context, winners map[string]*built) {
	warn := func(p *built, field finding.Field, message, fix string) {
		c.Report(finding.Finding{Object: p.key, Field: field, Severity: finding.Warning, Message: message, Fix: fix})
	}
	if password, token := winners["basicAuth"], winners["jwt"]; password != nil && token != nil && password != token {
		warn(token, "spec.jwt", fmt.Sprintf("basicAuth of %s needs the Authorization header too, so nobody passes where both hold", password.key), "remove one")
	}
	if p := winners["rateLimit"]; p != nil && cmp.Or(winners["jwt"], winners["oidc"], winners["apiKey"]) == nil {
		for i, limit := range p.object.Spec.RateLimit.Limits {
			if limit.Claim != "" {
				warn(p, finding.Field("spec.rateLimit.limits").Index(i).Child("claim"),
					"a route has no claims, so all its clients share one allowance", "add jwt, oidc or apiKey")
			}
		}
	}
}
