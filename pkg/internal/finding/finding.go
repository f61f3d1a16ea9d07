// Package finding describes what Lintel has to say about an object. Events,
// admission warnings and `lintel check` are views of the same findings.
package finding

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// Severity ranks a finding. Admission refuses only Invalid.
type Severity string

// The severities, mildest first.
const (
	// Note needs no action.
	Note Severity = "note"
	// Warning is input that is accepted but probably does not do what its author meant.
	Warning Severity = "warning"
	// Unresolved is a reference to something missing or unreadable. It may heal with no edit.
	Unresolved Severity = "unresolved"
	// Invalid is input that cannot work until the object is edited.
	Invalid Severity = "invalid"
)

// Compare orders severities from mildest to gravest.
func (s Severity) Compare(other Severity) int {
	ranks := []Severity{Note, Warning, Unresolved, Invalid}
	return cmp.Compare(slices.Index(ranks, s), slices.Index(ranks, other))
}

// Effect is the traffic that is lost because of a finding.
type Effect string

// The effects, mildest first.
const (
	// Served means that no route is lost.
	Served Effect = ""
	// Closed means that some routes refuse every request.
	Closed Effect = "closed"
	// Refused means that nothing of the object is applied. Its paths answer
	// 503, so that their traffic cannot reach a broader route.
	Refused Effect = "refused"
)

// Object names a Kubernetes object.
type Object struct {
	Kind      string `json:"kind"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name"`
}

// String returns, for example, "Ingress shop/web".
func (o Object) String() string {
	if o.Namespace == "" {
		return o.Kind + " " + o.Name
	}
	return o.Kind + " " + o.Namespace + "/" + o.Name
}

// Compare orders objects by kind, namespace and name.
func (o Object) Compare(other Object) int {
	return cmp.Or(
		strings.Compare(o.Kind, other.Kind),
		strings.Compare(o.Namespace, other.Namespace),
		strings.Compare(o.Name, other.Name),
	)
}

// Finding is one statement about one field of one object. It is comparable.
type Finding struct {
	Object Object `json:"object"`
	// Field is empty when the finding concerns the whole object.
	Field Field `json:"field,omitempty"`
	// Line counts from 1 within a value of several lines; 0 is the whole value.
	Line     int      `json:"line,omitempty"`
	Severity Severity `json:"severity"`
	// Message says what is the matter and what follows from it.
	Message string `json:"message"`
	// Fix says what to change, if anything.
	Fix    string `json:"fix,omitempty"`
	Effect Effect `json:"effect,omitempty"`
	// Differs means that ingress-nginx would treat some request differently.
	Differs bool `json:"differs,omitempty"`
}

// Detail returns the finding without its object and severity, for places that show those apart.
func (f Finding) Detail() string {
	var b strings.Builder
	if f.Field != "" {
		b.WriteString(string(f.Field))
		if f.Line > 0 {
			fmt.Fprintf(&b, ", line %d", f.Line)
		}
		b.WriteString(": ")
	}
	b.WriteString(f.Message)
	if f.Fix != "" {
		b.WriteString("; " + f.Fix)
	}
	return b.String()
}

// String returns the whole finding on one line.
func (f Finding) String() string {
	return fmt.Sprintf("%s: %s: %s", f.Severity, f.Object, f.Detail())
}

// Normalize sorts findings by object, gravest first, and drops repeats. It reuses the slice.
func Normalize(findings []Finding) []Finding {
	slices.SortFunc(findings, func(a, b Finding) int {
		return cmp.Or(
			a.Object.Compare(b.Object),
			b.Severity.Compare(a.Severity),
			cmp.Compare(a.Field, b.Field),
			cmp.Compare(a.Line, b.Line),
			cmp.Compare(a.Message, b.Message),
			cmp.Compare(a.Fix, b.Fix),
			cmp.Compare(a.Effect, b.Effect),
		)
	})
	return slices.Compact(findings)
}
