package nginx

import (
	"fmt"
	"slices"
	"strings"

	"lintel.dev/lintel/pkg/internal/finding"
)

// firstToSet returns the oldest Ingress on the host that sets an annotation, or
// nil. Since its value holds for all of them, it tells those that did not ask for it.
func firstToSet[T any](h *host, o *option[T]) *ingress {
	i := slices.IndexFunc(h.ingresses, o.annotates)
	if i < 0 {
		return nil
	}
	shareOption(h.step, o, h.ingresses[i], h.ingresses, h.String())
	return h.ingresses[i]
}

// shareOption reports that the winner's value of an annotation holds for all users of something.
func shareOption[T any](s step, o *option[T], winner *ingress, users []*ingress, shared string) {
	var unaware []*ingress
	for _, in := range users {
		switch {
		case !o.annotates(in):
			unaware = append(unaware, in)
		case in.annotations.written[o.name].text != winner.annotations.written[o.name].text:
			s.report(o.on(in).warning(fmt.Sprintf("it has no effect on %s, where %s decides", shared, winner.key), "give both the same value"))
		}
	}
	if o.annotates(winner) {
		s.reportReach(o.on(winner), unaware, o.name+" applies to all of "+shared, "")
	}
}

// reportReach reports, on both sides, that a field of one Ingress changes how others are served.
// With a fix, or across namespaces, that is a warning; otherwise a note.
func (s step) reportReach(source place, others []*ingress, effect, fix string) {
	others = slices.DeleteFunc(slices.Clone(others), func(in *ingress) bool { return in.key == source.object || in.builtin() })
	gravest := finding.Note
	for _, in := range others {
		severity := finding.Note
		if fix != "" || in.key.Namespace != source.object.Namespace {
			severity, gravest = finding.Warning, finding.Warning
		}
		s.report(in.at("").finding(severity, fmt.Sprintf("because of %s, %s", source.object, effect), fix))
	}
	if len(others) > 0 {
		s.report(source.finding(gravest, fmt.Sprintf("%s, which affects %s", effect, nameSome(others)), fix))
	}
}

// nameSome names a few Ingresses, and counts the rest.
func nameSome(ingresses []*ingress) string {
	const most = 3
	var names []string
	for _, in := range ingresses[:min(most, len(ingresses))] {
		names = append(names, in.key.String())
	}
	if rest := len(ingresses) - most; rest > 0 {
		return fmt.Sprintf("%s and %d more", strings.Join(names, ", "), rest)
	}
	return strings.Join(names, ", ")
}
