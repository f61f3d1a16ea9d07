package nginx

import (
	"regexp"
	"strings"

	"lintel.dev/lintel/pkg/internal/finding"
	"lintel.dev/lintel/pkg/internal/model"
	"lintel.dev/lintel/pkg/internal/translate/nginx/value"
)

// patternChars make a path mean something else as a pattern. A dot does too, but still matches itself.
const patternChars = `\^$[](){}*+?|`

func (p *rulePath) pattern() model.Pattern {
	return model.Pattern{Source: "^" + p.text, IgnoreCase: true}
}

func (p *rulePath) looksLikePattern() bool { return strings.ContainsAny(p.text, patternChars) }

// patternError says why the path cannot be a pattern. Most paths need no compiling to tell.
func (p *rulePath) patternError() error {
	if !p.compiled && p.looksLikePattern() {
		_, p.compileError = value.Compiles(p.pattern())
	}
	p.compiled = true
	return p.compileError
}

// chooseMatches decides how each route's path is compared. One Ingress that needs patterns makes them all so.
func (h *host) chooseMatches() {
	var cause *route
	exact := map[string]bool{}
	for _, r := range h.routes {
		if cause == nil && !r.ingress.refused && r.asksForPattern() {
			cause = r
		}
		exact[r.path.text] = exact[r.path.text] || r.path.exact()
	}
	h.regex = cause != nil

	var changed []*ingress
	for _, r := range h.routes {
		own := r.asksForPattern()
		switch {
		case h.regex || own:
			// Beside an Exact rule of the same path, nginx has only what lies below it for the Prefix rule.
			r.matchPattern(!own && !r.path.exact() && exact[r.path.text] && !strings.HasSuffix(r.path.text, "/"))
			if last := len(changed) - 1; !own && r.path.claim() != rootClaim && (last < 0 || changed[last] != r.ingress) {
				changed = append(changed, r.ingress)
			}
		case r.path.exact():
			r.matchLiteral(model.PathExact)
		default:
			r.matchLiteral(model.PathSegments)
		}
	}
	if h.regex {
		at := rewriteTarget.on(cause)
		if useRegex.get(cause) {
			at = useRegex.on(cause)
		}
		h.reportReach(at, changed, "every path on "+h.String()+" is a case-insensitive pattern, so /a also matches /ab and Exact is not exact",
			"give the Ingress with patterns a host of its own, or write the other paths as patterns")
	}
}

func (r *route) asksForPattern() bool {
	return !r.bare() && (useRegex.get(r) || rewrites(r.ingress, r.path))
}

func (r *route) matchLiteral(how model.PathType) {
	r.out.Match.Path = model.PathMatch{Type: how, Value: r.path.text}
	if i := strings.IndexAny(r.path.text, patternChars); i >= 0 && !r.ingress.refused {
		r.report(r.ingress.at(r.path.field.Child("path")).warning(
			"the path is plain text, so its "+value.Quote(r.path.text[i:i+1])+" matches only itself", "set use-regex to true if it is meant as a pattern"))
	}
}

func (r *route) matchPattern(belowOnly bool) {
	source := r.path.pattern().Source
	if err := r.path.patternError(); err != nil {
		source = "^" + regexp.QuoteMeta(r.path.text)
		if r.out.Closed == "" {
			f := r.ingress.at(r.path.field.Child("path")).differing().invalid(
				"another Ingress makes every path on "+r.host.String()+" a pattern, and "+err.Error(), "escape its special characters")
			r.out.Closed = r.reportLoss(f, finding.Closed, "it answers 503")
		}
	}
	if r.path.claim() == (claim{"/", true}) && r.host.regex {
		r.report(r.ingress.at(r.path.field).warning("as a pattern it equals the host's root, which comes first, so it is never used",
			"write the path as /$ and set pathType to ImplementationSpecific"))
	}
	if belowOnly {
		source += "/"
	}
	r.out.Match.Path = model.PathMatch{Type: model.PathPattern, Value: source, IgnoreCase: true}
}
