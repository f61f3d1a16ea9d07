package nginx

import (
	"fmt"
	"slices"

	"lintel.dev/lintel/pkg/internal/finding"
	"lintel.dev/lintel/pkg/internal/translate/nginx/value"
)

// claim is what only one rule of a host can have.
type claim struct {
	text  string
	exact bool
}

func (p *rulePath) claim() claim { return claim{p.text, p.exact()} }

var rootClaim = claim{text: "/"}

// claimPaths gives each path to the oldest Ingress that asks for it, and the host a root.
// A refused Ingress keeps its paths, so that a typing mistake cannot hand them to another.
func (h *host) claimPaths() {
	claimed := map[claim]*route{}
	take := func(in *ingress, p *rulePath) {
		if holder := claimed[p.claim()]; holder != nil {
			h.reportConflict(holder, in, p)
			return
		}
		if twin := claimed[claim{p.text, !p.exact()}]; twin != nil && twin.ingress != in && h.flags().Admission {
			h.refuseConflict(twin, in, p)
		}
		claimed[p.claim()] = h.newRoute(in, p)
		h.routes = append(h.routes, claimed[p.claim()])
	}

	all := h.ingresses
	if len(h.refused) > 0 {
		all = slices.SortedFunc(slices.Values(slices.Concat(h.ingresses, h.refused)), byAge)
	}
	// An Ingress of nothing but a default backend beats even an older rule for /.
	for _, in := range all {
		if len(in.rules) == 0 && in.defaultPath.service.name != "" {
			take(in, in.defaultPath)
		}
	}
	for _, in := range all {
		for _, p := range in.pathsOn(h.name) {
			if p.service.name != "" || in.refused {
				take(in, p)
			}
		}
	}
	if claimed[rootClaim] == nil {
		claimed[rootClaim] = h.spareRoot()
		h.routes = append(h.routes, claimed[rootClaim])
	}
	for _, in := range h.ingresses {
		if root := claimed[rootClaim]; in.defaultPath != nil && len(in.rules) > 0 && root.path != in.defaultPath {
			h.report(in.at(in.defaultPath.field).note(fmt.Sprintf("it gets no traffic of %s, whose unmatched paths go to %s", h, root.describe())))
		}
	}
}

func (r *route) describe() string {
	if r.path.service.name == "" {
		return "the controller's default backend"
	}
	return r.path.service.key().String()
}

// spareRoot takes the paths that no rule matches, with the annotations of the host's oldest Ingress.
func (h *host) spareRoot() *route {
	in, p := builtinIngress(h.config), &rulePath{text: "/"}
	if !h.catchAll() {
		in = slices.Concat(h.ingresses, h.refused)[0]
		p.field = in.hostField(h.name)
		if in.defaultPath != nil {
			p = in.defaultPath
		}
	}
	return h.newRoute(in, p)
}

func (h *host) reportConflict(holder *route, in *ingress, p *rulePath) {
	path := value.Quote(p.text)
	switch {
	case holder.ingress == in:
		h.report(in.at(p.field).warning(fmt.Sprintf("%s already has %s on %s, so this entry is never used", holder.path.field, path, h), "remove it"))
	case h.flags().Admission && len(holder.ingress.rules) > 0:
		h.refuseConflict(holder, in, p)
	default:
		h.report(in.at(p.field).warning(fmt.Sprintf("%s has %s on %s, so this entry is never used", holder.ingress.key, path, h),
			"remove one of the two, or make this Ingress a canary"))
		severity := finding.Note
		if holder.ingress.key.Namespace != in.key.Namespace {
			severity = finding.Warning
		}
		h.report(holder.ingress.at(holder.path.field).finding(severity, fmt.Sprintf("it keeps %s on %s from %s", path, h, in.key), ""))
	}
}

// refuseConflict blames both sides, since admission may be judging either.
func (h *host) refuseConflict(holder *route, in *ingress, p *rulePath) {
	blame := func(at place, other *ingress) {
		h.report(at.invalid(fmt.Sprintf("%s also has %s on %s", other.key, value.Quote(p.text), h),
			"use another path or host, or make this Ingress a canary"))
	}
	blame(in.at(p.field), holder.ingress)
	blame(holder.ingress.at(holder.path.field), in)
}
