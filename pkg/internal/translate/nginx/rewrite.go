package nginx

import (
	"lintel.dev/lintel/pkg/internal/model"
	"lintel.dev/lintel/pkg/internal/translate/nginx/value"
)

var (
	useRegex = &option[bool]{
		name: "use-regex", in: annotation, kind: value.Bool, fallback: "false", scope: perHost,
		doc: "Makes every path of the host, in any Ingress and of any type, a case-insensitive pattern that is anchored at its start.",
	}
	rewriteTarget = &option[model.Template]{
		name: "rewrite-target", in: annotation, kind: value.Template, risk: medium, chars: "-._~/:$", tolerated: "?&=%+,@{}",
		doc: "Replaces the whole path, with `$1` to `$9` from the rule's pattern, and implies `use-regex`. A full URL answers 302.",
	}
)

var rewriteFeature = feature{
	title:   "Paths and rewrites",
	options: []declaration{useRegex, rewriteTarget},
}

// rewrites reports whether rewrite-target takes effect on a path: one that equals it is left alone.
func rewrites(in *ingress, p *rulePath) bool {
	return rewriteTarget.annotates(in) && in.annotations.written[rewriteTarget.name].text != p.text
}

func (h *host) slashRedirects() []model.Route { return nil }
