package nginx

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"lintel.dev/lintel/pkg/internal/filter/canary"
	"lintel.dev/lintel/pkg/internal/model"
	"lintel.dev/lintel/pkg/internal/translate"
	"lintel.dev/lintel/pkg/internal/translate/nginx/value"
)

var (
	enableCanary = &option[bool]{
		name: "canary", in: annotation, kind: value.Bool, fallback: "false", scope: perBackend,
		doc: "Makes this Ingress an alternative to the rule with the same host, path and type, and to that host's other rules for the same Service port. " +
			"All annotations but those for balancing come from the main Ingress.",
	}
	canaryHeader = &option[string]{
		name: "canary-by-header", in: annotation, kind: value.HeaderName, risk: medium, chars: plainChars,
		doc: "A request header whose value `always` picks the canary and `never` the main backend.",
	}
	canaryHeaderValue = &option[string]{
		name: "canary-by-header-value", in: annotation, kind: value.Text, risk: medium, chars: plainChars,
		doc: "The value of that header which picks the canary, in place of `always` and `never`.",
	}
	canaryHeaderPattern = &option[string]{
		name: "canary-by-header-pattern", in: annotation, kind: value.Text, risk: medium, chars: regexChars,
		doc: "A regular expression that picks the canary if it is found in that header. `canary-by-header-value` overrides it.",
	}
	canaryCookie = &option[string]{
		name: "canary-by-cookie", in: annotation, kind: value.Text, risk: medium, chars: plainChars,
		doc: "A cookie whose value `always` or `never` decides, if the header did not.",
	}
	canaryWeight = &option[int]{
		name: "canary-weight", in: annotation, kind: value.Count, fallback: "0",
		doc: "The canary's share of the requests that neither header nor cookie decided.",
	}
	canaryWeightTotal = &option[int]{
		name: "canary-weight-total", in: annotation, kind: value.Count, fallback: "100",
		doc: "What the weight is a share of. Less than 100 counts as 100.",
	}
)

var canaryFeature = feature{
	title:   "Canaries",
	options: []declaration{enableCanary, canaryHeader, canaryHeaderValue, canaryHeaderPattern, canaryCookie, canaryWeight, canaryWeightTotal},
	ingress: readCanary,
	host:    attachCanaries,
	route:   splitRoute,
	backend: func(b *backend) {
		if i := slices.IndexFunc(b.users, func(in *ingress) bool { return !in.canary }); i > 0 {
			b.report(b.users[i].at("").differing().note(fmt.Sprintf(
				"Lintel serves its rules for Service %s, which ingress-nginx drops because the canary %s used it first", b.service, b.owner.key)))
		}
	},
}

// isCanary is needed before the annotations are read, since it changes what their faults lead to.
func isCanary(object translate.Object, flags *translate.Options) bool {
	enabled, _ := strconv.ParseBool(object.GetAnnotations()[flags.AnnotationsPrefix+"/"+enableCanary.name])
	return enabled
}

func readCanary(in *ingress) {
	if !in.canary {
		warnIdle(in, "unless "+enableCanary.name+" is true", canaryHeader, canaryHeaderValue, canaryHeaderPattern, canaryCookie, canaryWeight, canaryWeightTotal)
		return
	}
	needs(in, canaryHeader, canaryHeaderValue, canaryHeaderPattern)
	config := canary.Config{Cookie: canaryCookie.get(in), Weight: canaryWeight.get(in), Total: max(100, canaryWeightTotal.get(in))}
	if config.Total != canaryWeightTotal.get(in) {
		in.report(canaryWeightTotal.on(in).warning("a total under 100 counts as 100", "scale the weight and the total up"))
	}
	if name, set := canaryHeader.lookup(in); set {
		config.Header = "http_" + strings.ToLower(strings.ReplaceAll(name, "-", "_"))
		config.HeaderValue = canaryHeaderValue.get(in)
	}
	if config.HeaderValue != "" {
		warnIdle(in, "beside "+canaryHeaderValue.name, canaryHeaderPattern)
	} else if source, set := canaryHeaderPattern.lookup(in); set {
		if p, err := value.Compiles(model.Pattern{Source: source}); err == nil {
			config.HeaderPattern = &p
		} else {
			config.HeaderPicksMain = true
			in.report(canaryHeaderPattern.on(in).warning(err.Error()+", so a request with the header goes to the main backend", "correct the pattern"))
		}
	}
	remember(&in.notes, config)
}

// alternative is a canary's path, attached to a main backend.
type alternative struct {
	ingress *ingress
	path    *rulePath
}

// alternatives has the canary of each main backend of a host.
type alternatives map[servicePort]alternative

func attachCanaries(h *host) {
	if len(h.canaries) == 0 {
		return
	}
	mains := map[claim]*route{}
	for _, r := range h.routes {
		mains[r.path.claim()] = r
	}
	attached := alternatives{}
	for _, in := range h.canaries {
		paths := in.pathsOn(h.name)
		if len(in.rules) == 0 {
			paths = []*rulePath{in.defaultPath}
		}
		for _, p := range paths {
			if p.service.name != "" {
				attached.attach(h, alternative{in, p}, mains[p.claim()])
			}
		}
	}
	for _, r := range h.routes {
		if r.canary = attached[r.path.service]; r.canary.ingress != nil && !r.canary.ingress.claims(h.name, r.path.claim()) {
			h.reportSpill(r.canary, r)
		}
	}
}

func (in *ingress) claims(host string, wanted claim) bool {
	return len(in.rules) == 0 && wanted == rootClaim || slices.ContainsFunc(in.pathsOn(host), func(p *rulePath) bool { return p.claim() == wanted })
}

func (attached alternatives) attach(h *host, alt alternative, main *route) {
	at := alt.ingress.at(alt.path.field)
	if main == nil || main.path.service.name == "" {
		h.report(at.warning(fmt.Sprintf("no main rule on %s has this path and type, so the canary gets no traffic", h), "copy the main rule's path and pathType"))
		return
	}
	service := main.path.service
	switch older, taken := attached[service]; {
	case service == alt.path.service:
		h.report(at.warning("it names the main rule's own backend, so it is ignored", "name the canary's Service"))
	case !taken:
		attached[service] = alt
		h.reportCanary(alt, main)
	case older.ingress != alt.ingress && h.flags().Admission && older.path.claim() == alt.path.claim():
		h.refuseConflict(h.newRoute(older.ingress, older.path), alt.ingress, alt.path)
	case older.ingress != alt.ingress || older.path.service != alt.path.service:
		h.report(at.warning(fmt.Sprintf("Service %s already has a canary on %s, from %s, so this one gets no traffic", service, h, older.ingress.key),
			"keep one canary for each main Service"))
	}
}

func splitRoute(r *route) {
	alt := r.canary
	if alt.ingress == nil || !r.servedByService() {
		return
	}
	config, _ := recall[canary.Config](alt.ingress.notes)
	unit := r.backendFor(alt.path.service)
	if cookie := translate.Read(r.c, policyUnit(r.path.service)).balancing.Cookie; cookie != nil {
		config.AffinityCookie, config.MainTag = cookie.Name, cookie.Tag
		if affinityCanaryBehavior.get(alt.ingress) == "sticky" {
			unit.follows, config.CanaryTag = r.path.service, affinityTag(unit.label())
		}
	}
	config.Backend = r.useBackend(unit)
	r.out.Backends = append(r.out.Backends, model.RouteBackend{Name: config.Backend, IssueCookie: r.out.Backends[0].IssueCookie})
	r.filters.add(config)
}
