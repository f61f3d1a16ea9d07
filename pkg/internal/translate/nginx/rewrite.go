package nginx

import (
	"net/http"
	"slices"
	"strings"

	"lintel.dev/lintel/pkg/internal/filter/redirect"
	"lintel.dev/lintel/pkg/internal/filter/requestheaders"
	"lintel.dev/lintel/pkg/internal/filter/rewrite"
	"lintel.dev/lintel/pkg/internal/headeredit"
	"lintel.dev/lintel/pkg/internal/model"
	"lintel.dev/lintel/pkg/internal/translate/nginx/value"
)

const captureChars = "-._~/:$"

var (
	useRegex = &option[bool]{
		name: "use-regex", in: annotation, kind: value.Bool, fallback: "false", scope: perHost,
		doc: "Makes every path of the host, in any Ingress and of any type, a case-insensitive pattern that is anchored at its start.",
	}
	rewriteTarget = &option[model.Template]{
		name: "rewrite-target", in: annotation, kind: value.Template, risk: medium, chars: captureChars, tolerated: "?&=",
		doc: "Replaces the whole path, with `$1` to `$9` from the rule's pattern, and implies `use-regex`. A full URL answers 302. A target equal to the path does nothing.",
	}
	forwardedPrefix = &option[model.Template]{
		name: "x-forwarded-prefix", in: annotation, kind: value.Template, risk: medium, onError: refuseIngress, chars: captureChars + " ",
		doc: "Sent to the backend as `X-Forwarded-Prefix`, on the paths that `rewrite-target` rewrites.",
	}
	rewriteLog = &option[bool]{
		name: "enable-rewrite-log", in: annotation, kind: value.Bool, fallback: "false",
		doc: "Writes each path that `rewrite-target` rewrites to the proxy's log.",
	}
)

var rewriteFeature = feature{
	title:   "Paths and rewrites",
	options: []declaration{useRegex, rewriteTarget, forwardedPrefix, rewriteLog},
	ingress: checkRewrite,
	route:   applyRewrite,
}

// rewrites reports whether rewrite-target takes effect on a path.
func rewrites(in *ingress, p *rulePath) bool {
	return rewriteTarget.annotates(in) && strings.TrimSpace(in.annotations.written[rewriteTarget.name].text) != p.text
}

func checkRewrite(in *ingress) {
	needs(in, rewriteTarget, forwardedPrefix)
	usesGroups := slices.ContainsFunc(rewriteTarget.get(in), func(part model.Part) bool {
		return len(part.Variable) == 1 && "1" <= part.Variable && part.Variable <= "9"
	})
	for p := range in.paths {
		at := in.at(p.field.Child("path"))
		switch {
		case !useRegex.get(in) && !rewrites(in, p):
		case p.patternError() != nil:
			in.refuse(at.differing().invalid(p.patternError().Error(), "correct the pattern"))
		case usesGroups && !strings.Contains(p.text, "("):
			in.report(at.warning("it has no group, so the $ numbers in rewrite-target are empty", "capture the rest of the path, as in /app(/|$)(.*)"))
		case !usesGroups && rewrites(in, p) && !p.exact() && !p.looksLikePattern():
			in.report(at.note("rewrite-target replaces the whole path, so all that starts with " + value.Quote(p.text) + " goes to the same place"))
		case p.exact() && !strings.HasSuffix(p.text, "$"):
			in.report(at.warning("it is a pattern here, so it also matches longer paths although its type is Exact", "end it with $, and set pathType to ImplementationSpecific"))
		}
	}
}

func applyRewrite(r *route) {
	if r.bare() || !rewrites(r.ingress, r.path) {
		return
	}
	path, query, endsInMark := cutQuery(rewriteTarget.get(r))
	if isURL(path) {
		if len(query) > 0 {
			path = slices.Concat(path, model.Literal("?"), query)
		}
		r.filters.add(redirect.Config{Status: http.StatusFound, Location: path, KeepQuery: !endsInMark})
		return
	}
	r.filters.add(rewrite.Config{Path: path, Query: query, DropQuery: endsInMark, Log: rewriteLog.get(r)})
	if prefix, set := forwardedPrefix.lookup(r); set {
		r.setRequestHeader("X-Forwarded-Prefix", prefix)
	}
}

// setRequestHeader replaces a header of the backend's request.
func (r *route) setRequestHeader(name string, text model.Template) {
	r.filters.add(requestheaders.Config{Edits: []headeredit.Edit{{Op: headeredit.Set, Name: name, Value: text}}})
}

// cutQuery splits a target at its first question mark. One at the very end is how nginx drops the client's query.
func cutQuery(target model.Template) (path, query model.Template, endsInMark bool) {
	last := len(target) - 1
	if text, found := strings.CutSuffix(target[last].Text, "?"); found {
		target, endsInMark = slices.Concat(target[:last], model.Literal(text)), true
	}
	path, query = value.CutQuery(target)
	return path, query, endsInMark
}

func isURL(target model.Template) bool {
	return len(target) > 0 && (target[0].Variable == "scheme" ||
		strings.HasPrefix(target[0].Text, "http://") || strings.HasPrefix(target[0].Text, "https://"))
}
