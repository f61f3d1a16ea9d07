package manifest

import (
	"errors"
	"os"
	"slices"
	"strings"

	"lintel.dev/lintel/pkg/internal/finding"
	"lintel.dev/lintel/pkg/internal/translate"
)

// closingKinds are those whose absence closes what refers to them.
var closingKinds = []string{translate.Service, translate.EndpointSlice, "Endpoints", translate.Secret}

// loses reports whether a problem may hide a route or a protection. To serve the
// rest could then hand its requests to a broader rule that has no guard.
func (c *content) loses(problem Located) bool {
	if problem.Severity != finding.Invalid || slices.Contains(closingKinds, problem.Object.Kind) {
		return false
	}
	// A policy whose targets could be read closes them.
	return strings.HasPrefix(string(problem.Field), "spec.targetRefs") || strings.HasPrefix(string(problem.Field), "metadata") ||
		!slices.ContainsFunc(c.definitions, func(d *definition) bool { return d.key == problem.Object && hasTargets(d.object) })
}

// refuseLosses returns an error that names each such problem of a set that was just read.
func (s *Set) refuseLosses() error {
	var causes []string
	for _, path := range s.Files() {
		for _, problem := range s.files[path].problems {
			if s.files[path].loses(problem) {
				causes = append(causes, problem.String())
			}
		}
	}
	if len(causes) == 0 {
		return nil
	}
	return errors.New("not serving, since the requests of what cannot be read could reach a broader rule with no guard:\n" + strings.Join(causes, "\n"))
}

// withhold leaves of a new file only its policies, if it has such a problem, and reports whether it did.
func (c *content) withhold() bool {
	if !slices.ContainsFunc(c.problems, c.loses) {
		return false
	}
	c.definitions = slices.DeleteFunc(c.definitions, func(d *definition) bool { return !hasTargets(d.object) })
	return true
}

// lastGood returns what counted of a source's file so far, also under the name of one that was just removed.
func (s *Set) lastGood(src source, removed []*file) (last content) {
	if old := s.files[src.path]; old != nil {
		return old.content
	}
	for _, old := range removed {
		if os.SameFile(old.info, src.info) {
			for _, d := range old.definitions {
				last.definitions = append(last.definitions, &definition{d.key, d.object, src.path, d.position})
			}
		}
	}
	return last
}
