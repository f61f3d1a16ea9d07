package v1alpha1

import (
	"context"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"knative.dev/pkg/apis"
)

var (
	_ apis.Defaultable = (*RoutePolicy)(nil)
	_ apis.Validatable = (*RoutePolicy)(nil)
)

// Validate reports every fault that the policy shows by itself.
func (p *RoutePolicy) Validate(context.Context) *apis.FieldError {
	s := &p.Spec
	errs := count("targetRefs", len(s.TargetRefs), 16)
	for i, ref := range s.TargetRefs {
		errs = errs.Also(validateTarget(ref).ViaFieldIndex("targetRefs", i))
	}
	if equality.Semantic.DeepEqual(*s, RoutePolicySpec{TargetRefs: s.TargetRefs}) {
		errs = errs.Also(apis.ErrGeneric("the policy sets no feature", apis.CurrentField))
	}
	if s.BasicAuth != nil && s.JWT != nil {
		errs = errs.Also(apis.ErrGeneric("both need the Authorization header, so no request could pass", "basicAuth", "jwt"))
	}
	if s.BodyLimit != nil {
		errs = errs.Also(must(s.BodyLimit.Value() > 0, s.BodyLimit, "bodyLimit", "write a positive size, such as 10Mi"))
	}
	return errs.Also(
		s.IPRules.validate().ViaField("ipRules"), s.BasicAuth.validate().ViaField("basicAuth"),
		s.ExternalAuth.validate().ViaField("externalAuth"), s.APIKey.validate().ViaField("apiKey"),
		s.JWT.validate().ViaField("jwt"), s.OIDC.validate().ViaField("oidc"),
		s.WAF.validate().ViaField("waf"), s.RateLimit.validate().ViaField("rateLimit"),
		s.Compression.validate().ViaField("compression"), s.CircuitBreaker.validate().ViaField("circuitBreaker"),
		s.HealthCheck.validate().ViaField("healthCheck"),
	).ViaField("spec")
}

var targetGroups = map[gatewayv1.Kind]gatewayv1.Group{
	"Gateway": gatewayv1.GroupName, "HTTPRoute": gatewayv1.GroupName, "GRPCRoute": gatewayv1.GroupName, "Ingress": "networking.k8s.io",
}

func validateTarget(ref gatewayv1.LocalPolicyTargetReferenceWithSectionName) *apis.FieldError {
	group, known := targetGroups[ref.Kind]
	return all(
		must(known, ref.Kind, "kind", "write Gateway, HTTPRoute, GRPCRoute or Ingress"),
		must(!known || ref.Group == group, ref.Group, "group", "write "+string(group)),
		required(string(ref.Name), "name"),
		must(ref.Kind != "Ingress" || ref.SectionName == nil, "set", "sectionName", "an Ingress has no sections"),
	)
}

func (r *IPRules) validate() (errs *apis.FieldError) {
	if r == nil {
		return nil
	}
	if len(r.Allow)+len(r.Deny) == 0 {
		return apis.ErrMissingOneOf("allow", "deny")
	}
	return all(each("allow", r.Allow, network), each("deny", r.Deny, network))
}

func (a *BasicAuth) validate() *apis.FieldError {
	if a == nil {
		return nil
	}
	return all(reference(&a.SecretRef, "secretRef"), must(printable(a.Realm), a.Realm, "realm", "write one line of text"))
}

func (a *ExternalAuth) validate() *apis.FieldError {
	if a == nil {
		return nil
	}
	return all(webURL(a.URL, "url"), reference(a.CARef, "caRef"), each("responseHeaders", a.ResponseHeaders, headerName),
		within(a.Timeout, time.Millisecond, time.Minute, "timeout"))
}

func (a *APIKey) validate() *apis.FieldError {
	if a == nil {
		return nil
	}
	return all(reference(&a.SecretRef, "secretRef"), optionalHeader(a.Header, "header"), optionalHeader(a.ClientHeader, "clientHeader"))
}

// SignatureAlgorithms are those that a token may be signed with. All are
// asymmetric, so a public key can never serve as a secret.
var SignatureAlgorithms = []string{"RS256", "RS384", "RS512", "PS256", "PS384", "PS512", "ES256", "ES384", "ES512", "EdDSA"}

func (a *JWT) validate() *apis.FieldError {
	if a == nil {
		return nil
	}
	var keys *apis.FieldError
	switch set := a.JWKS; {
	case set.URL == "" && set.ConfigMapRef == nil:
		keys = apis.ErrMissingOneOf("url", "configMapRef")
	case set.ConfigMapRef == nil:
		keys = all(webURL(set.URL, "url"), reference(set.CARef, "caRef"))
	case set.URL != "" || set.CARef != nil:
		keys = apis.ErrGeneric("it cannot stand beside url or caRef", "configMapRef")
	default:
		keys = reference(set.ConfigMapRef, "configMapRef")
	}
	return all(required(a.Issuer, "issuer"), count("audiences", len(a.Audiences), 32), each("audiences", a.Audiences, required),
		keys.ViaField("jwks"), claimHeaders(a.ClaimHeaders),
		each("algorithms", a.Algorithms, func(name, field string) *apis.FieldError {
			return must(slices.Contains(SignatureAlgorithms, name), name, field, "write one of "+strings.Join(SignatureAlgorithms, ", "))
		}))
}

func (a *OIDC) validate() *apis.FieldError {
	if a == nil {
		return nil
	}
	return all(webURL(a.Issuer, "issuer"), reference(a.CARef, "caRef"), required(a.ClientID, "clientID"), reference(&a.SecretRef, "secretRef"),
		plainPath(a.CallbackPath, "callbackPath"), plainPath(a.LogoutPath, "logoutPath"), claimHeaders(a.ClaimHeaders),
		must(a.LogoutPath == "" || a.LogoutPath != a.CallbackPath, a.LogoutPath, "logoutPath", "it must differ from callbackPath"),
		each("scopes", a.Scopes, func(scope, field string) *apis.FieldError {
			return must(scope != "" && printable(scope) && !strings.Contains(scope, " "), scope, field, "write one word")
		}))
}

func claimHeaders(headers []ClaimHeader) (errs *apis.FieldError) {
	for i, h := range headers {
		errs = errs.Also(all(required(h.Claim, "claim"), headerName(h.Header, "header")).ViaFieldIndex("claimHeaders", i))
	}
	return errs
}

func (w *WAF) validate() *apis.FieldError {
	if w == nil {
		return nil
	}
	return must(slices.Contains([]WAFMode{"", WAFBlock, WAFDetect}, w.Mode), w.Mode, "mode", "write Block or Detect")
}

func (r *RateLimit) validate() *apis.FieldError {
	if r == nil {
		return nil
	}
	errs := count("limits", len(r.Limits), 8)
	for i, l := range r.Limits {
		faults := all(positive(&l.Requests, "requests"), positive(l.Burst, "burst"), within(l.Per, time.Second, 24*time.Hour, "per"), optionalHeader(l.Header, "header"))
		if l.Header != "" && l.Claim != "" {
			faults = faults.Also(apis.ErrMultipleOneOf("header", "claim"))
		}
		errs = errs.Also(faults.ViaFieldIndex("limits", i))
	}
	if redis := r.Redis; redis != nil {
		modes := []RedisFailureMode{"", RedisFailureLocal, RedisFailureAllow, RedisFailureDeny}
		errs = errs.Also(all(hostPort(redis.Address, "address"), reference(redis.SecretRef, "secretRef"), reference(redis.CARef, "caRef"),
			must(redis.TLS || redis.CARef == nil, "set", "caRef", "it needs tls"), within(redis.Timeout, time.Millisecond, time.Minute, "timeout"),
			must(slices.Contains(modes, redis.OnFailure), redis.OnFailure, "onFailure", "write Local, Allow or Deny")).ViaField("redis"))
	}
	return errs
}

func (c *Compression) validate() *apis.FieldError {
	if c == nil {
		return nil
	}
	return all(notNegative(c.MinBytes, "minBytes"), each("types", c.Types, func(name, field string) *apis.FieldError {
		kind, subtype, _ := strings.Cut(name, "/")
		return must(name == "*" || token(kind) && token(subtype) && subtype != "*", name, field, "write a media type such as text/css, or *")
	}))
}

func (b *CircuitBreaker) validate() *apis.FieldError {
	if b == nil {
		return nil
	}
	return all(positive(b.Failures, "failures"), within(b.OpenFor, time.Millisecond, time.Hour, "openFor"), notNegative(&b.MaxPending, "maxPending"))
}

func (h *HealthCheck) validate() *apis.FieldError {
	if h == nil {
		return nil
	}
	return all(must(strings.HasPrefix(h.Path, "/") && printable(h.Path) && !strings.Contains(h.Path, " "), h.Path, "path", "write a path such as /healthz"),
		within(h.Interval, time.Second, time.Hour, "interval"), within(h.Timeout, time.Millisecond, time.Minute, "timeout"),
		positive(h.Failures, "failures"), positive(h.Successes, "successes"))
}
