package review

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	admissionv1 "k8s.io/api/admission/v1"
	"knative.dev/pkg/webhook"

	"lintel.dev/lintel/pkg/internal/finding"
)

// maxListed bounds the faults, and the warnings, of one response.
const maxListed = 16

// separate drops notes, which need no action.
func separate(findings []finding.Finding) (faults, warnings []finding.Finding) {
	for _, f := range findings {
		switch f.Severity {
		case finding.Invalid:
			faults = append(faults, f)
		case finding.Warning, finding.Unresolved:
			warnings = append(warnings, f)
		case finding.Note:
		}
	}
	return faults, warnings
}

var listIndex = regexp.MustCompile(`\[\d+\]`)

// fault identifies an invalid finding across an edit, which may move it within a list or a snippet.
type fault struct{ field, message string }

func faultOf(f finding.Finding) fault {
	field := string(f.Field)
	// The keys of a ConfigMap of TCP services look like indices.
	if strings.HasPrefix(field, "spec.") {
		field = listIndex.ReplaceAllString(field, "[]")
	}
	return fault{field, f.Message}
}

// sift splits the faults of an update into those that it adds and those that the stored object has too.
func sift(faults, stored []finding.Finding, annotations, storedAnnotations map[string]string) (added, inherited []finding.Finding) {
	known := map[fault]int{}
	for _, f := range stored {
		if f.Severity == finding.Invalid {
			known[faultOf(f)]++
		}
	}
	// Translation stops at a refusal, so mending that one can bring to light a fault that was there all along.
	untouched := map[finding.Field]bool{}
	if slices.ContainsFunc(stored, func(f finding.Finding) bool { return f.Effect == finding.Refused }) {
		for name, value := range annotations {
			storedValue, found := storedAnnotations[name]
			untouched[finding.Annotation(name)] = found && storedValue == value
		}
	}

	for _, f := range faults {
		if id := faultOf(f); known[id] > 0 || untouched[f.Field] {
			known[id]--
			inherited = append(inherited, f)
		} else {
			added = append(added, f)
		}
	}
	return added, inherited
}

func respond(faults, warnings []finding.Finding) *admissionv1.AdmissionResponse {
	response := &admissionv1.AdmissionResponse{Allowed: true}
	if len(faults) > 0 {
		response = webhook.MakeErrorStatus("%s is invalid:\n* %s", faults[0].Object, strings.Join(describe(faults), "\n* "))
	}
	response.Warnings = describe(warnings)
	return response
}

func describe(findings []finding.Finding) []string {
	var lines []string
	for _, f := range findings[:min(len(findings), maxListed)] {
		// The API server drops a warning that has a control character.
		lines = append(lines, strings.Map(func(r rune) rune {
			if unicode.IsControl(r) {
				return ' '
			}
			return r
		}, f.Detail()))
	}
	if rest := len(findings) - maxListed; rest > 0 {
		lines = append(lines, fmt.Sprintf("and %d more, which `lintel check` lists", rest))
	}
	return lines
}
