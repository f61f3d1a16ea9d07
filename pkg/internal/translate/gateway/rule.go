package gateway

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"lintel.dev/lintel/pkg/internal/finding"
	"lintel.dev/lintel/pkg/internal/model"
	"lintel.dev/lintel/pkg/internal/translate"
)

// rule is an entry of a route's rules.
type rule struct {
	name      string
	field     finding.Field
	matches   []match
	filters   []filter
	backends  []backendRef
	transport model.Transport
	// broken rules keep their matches and answer with an error, so that their requests cannot reach a broader rule.
	broken bool
}

// backendRef is a backend of a rule, or the target of a mirror.
type backendRef struct {
	servicePort
	target
	weight  uint32
	filters []filter
	// broken backends answer their share with an error.
	broken bool
}

// ruleReader fills in a route's rules.
type ruleReader struct {
	reporter
	route *route
}

// fail records a reference that cannot be followed, and reports whether there is one.
func (r ruleReader) fail(p problem) bool {
	r.report(p, finding.Closed)
	r.route.badReference = cmp.Or(r.route.badReference, p)
	return !p.none()
}

// drop records a rule that cannot work as it is written.
func (r ruleReader) drop(broken *rule, p problem) {
	if !p.none() {
		r.report(p, finding.Closed)
		broken.broken, r.route.badRule = true, cmp.Or(r.route.badRule, p)
	}
}

func unsupported(field finding.Field, fix, format string, arguments ...any) problem {
	return invalid(gatewayv1.RouteReasonUnsupportedValue, field, fix, format, arguments...)
}

func (r ruleReader) readRules(spec routeSpec) {
	for i := range spec.rules {
		written := &spec.rules[i]
		out := &rule{name: string(ptr.Deref(written.Name, "")), field: finding.Field("spec.rules").Index(i)}
		switch r.key.Kind {
		case translate.HTTPRoute:
			readMatches(r, out, written.Matches, httpMatch)
		case translate.GRPCRoute:
			readMatches(r, out, spec.grpcMatches[i], grpcMatch)
		}
		var usable bool
		if out.filters, usable = r.readFilters(out, written.Filters, out.field); !usable {
			out.broken = true
		}
		for j, ref := range written.BackendRefs {
			field := out.field.Child("backendRefs").Index(j)
			backend := r.readBackend(ref.BackendObjectReference, field)
			if backend.filters, usable = r.readFilters(out, ref.Filters, field); !usable {
				backend.broken = true
			}
			if weight := ptr.Deref(ref.Weight, 1); weight > 0 {
				backend.weight = uint32(weight)
				out.backends = append(out.backends, backend)
			}
		}
		r.readTransport(out, written)
		if written.SessionPersistence != nil {
			r.warn(out.field.Child("sessionPersistence"), "it is not supported, so a client's requests are spread over the endpoints", "remove it")
		}
		r.route.rules = append(r.route.rules, out)
	}
	if !slices.ContainsFunc(r.route.rules, func(other *rule) bool { return !other.broken }) {
		r.route.rejected = cmp.Or(r.route.rejected, r.route.badRule)
	}
}

func (r ruleReader) readBackend(ref gatewayv1.BackendObjectReference, field finding.Field) backendRef {
	to := backendOf(ref, r.key.Namespace)
	backend := backendRef{servicePort: servicePort{to.Key, ptr.Deref(ref.Port, 0), corev1.ProtocolTCP}, broken: true}
	if r.key.Kind == translate.UDPRoute {
		backend.protocol = corev1.ProtocolUDP
	}
	if !to.isCore(translate.Service) {
		r.fail(invalid(gatewayv1.RouteReasonInvalidKind, field, "name a Service", "a %s cannot be a backend", to.qualifiedKind()))
	} else if !r.fail(checkGrant(r.c, r.key, to.Key, field)) {
		backend.target = translate.Read(r.c, targetUnit(backend.servicePort))
		backend.broken = r.fail(backend.problem.at(field))
		r.route.missingService = r.route.missingService || backend.missing
	}
	return backend
}

const (
	// idleTimeout ends an exchange on which the backend is silent, where the rule sets no time-out.
	idleTimeout = 5 * time.Minute
	// forever stands for a time-out of 0s.
	forever = 10 * 365 * 24 * time.Hour
	// usualTries covers a failed connect, which is safe to repeat with no retry asked for.
	usualTries = 3
	// maxRetries bounds what one request can cost the backends.
	maxRetries = 10
)

func (r ruleReader) readTransport(out *rule, written *gatewayv1.HTTPRouteRule) {
	duration := func(text *gatewayv1.Duration, field finding.Field) time.Duration {
		parsed, err := time.ParseDuration(string(ptr.Deref(text, "0s")))
		if err != nil || parsed < 0 {
			r.drop(out, unsupported(field, "write a duration such as 1m30s", "%q is not a duration", *text))
		}
		return parsed
	}
	t := model.Transport{StreamRequest: true, ReadTimeout: idleTimeout, Retry: model.Retry{OnError: true, Tries: usualTries}}
	if timeouts := ptr.Deref(written.Timeouts, gatewayv1.HTTPRouteTimeouts{}); timeouts != (gatewayv1.HTTPRouteTimeouts{}) {
		field := out.field.Child("timeouts")
		t.TotalTimeout, t.AttemptTimeout = duration(timeouts.Request, field.Child("request")), duration(timeouts.BackendRequest, field.Child("backendRequest"))
		t.ReadTimeout = forever
	}
	if retry := written.Retry; retry != nil {
		field := out.field.Child("retry")
		// Bodies still stream, and so are not sent twice: with no limit on their size, keeping them could fill the disk.
		t.Retry.OnTimeout, t.Retry.Backoff = true, duration(retry.Backoff, field.Child("backoff"))
		retries := max(0, ptr.Deref(retry.Attempts, usualTries-1))
		if t.Retry.Tries = 1 + min(retries, maxRetries); retries > maxRetries {
			r.warn(field.Child("attempts"), fmt.Sprintf("a request is retried at most %d times", maxRetries), "lower it")
		}
		for _, code := range retry.Codes {
			t.Retry.OnStatus = append(t.Retry.OnStatus, int(code))
		}
	}
	out.transport = t
}
