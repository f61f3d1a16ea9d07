// Package check tells, for each Ingress of an ingress-nginx installation, what
// would change if Lintel served it.
package check

import (
	"cmp"
	"encoding/json"
	"slices"

	"lintel.dev/lintel/pkg/internal/finding"
	"lintel.dev/lintel/pkg/internal/manifest"
)

// Verdict compares Lintel with ingress-nginx 1.15.
type Verdict string

// The verdicts, mildest first.
const (
	// Same means that requests get the answers that they get now, traps included.
	Same Verdict = "same"
	// Served takes the place of Same for the Gateway API's objects, which ingress-nginx never served.
	Served Verdict = "served"
	// Differs means that some request is treated differently.
	Differs Verdict = "differs"
	// Refused means that something is not served until the object is edited.
	Refused Verdict = "refused"
)

var verdicts = []Verdict{Same, Served, Differs, Refused}

func (v Verdict) compare(other Verdict) int {
	return cmp.Compare(slices.Index(verdicts, v), slices.Index(verdicts, other))
}

// verdictOf takes a missing reference, and a bad value that leaves the default
// in force, as the same: ingress-nginx does no better with them.
func verdictOf(f finding.Finding) Verdict {
	switch {
	case f.Effect == finding.Refused || f.Effect == finding.Closed && (f.Severity == finding.Invalid || f.Differs):
		return Refused
	case f.Differs:
		return Differs
	}
	return Same
}

// gatewayVerdict refuses whatever loses traffic, a missing reference too: there is no old controller that did as badly.
func gatewayVerdict(findings []Finding) Verdict {
	if slices.ContainsFunc(findings, func(f Finding) bool { return f.Effect != finding.Served }) {
		return Refused
	}
	return Served
}

// Report is the whole result. Its JSON form is an interface that scripts rely on.
type Report struct {
	Version string `json:"version"`
	// Source says what was read.
	Source      string       `json:"source"`
	Controllers []Controller `json:"controllers"`
	Summary     Summary      `json:"summary"`
	Ingresses   []Subject    `json:"ingresses"`
	// GatewayAPI has the classes, Gateways, routes and policies that are Lintel's.
	GatewayAPI []Subject `json:"gatewayAPI"`
	// Others are the files, flags, settings and other objects that have findings.
	Others []Subject `json:"others"`
	// Skipped are the Ingresses, Gateways and routes that none of the controllers serves.
	Skipped []Skipped `json:"skipped"`
}

// Controller is an ingress-nginx whose flags were used. It has no Object if none was found.
type Controller struct {
	Object    finding.Object `json:"object,omitzero"`
	Version   string         `json:"version,omitempty"`
	Class     string         `json:"class"`
	ConfigMap string         `json:"configMap,omitempty"`
}

// Summary counts the Ingresses by verdict.
type Summary struct {
	Same    int `json:"same"`
	Differs int `json:"differs"`
	Refused int `json:"refused"`
	// Traps counts those that are the same, but have a warning or a missing reference.
	Traps int `json:"traps"`
	// GatewayAPIServed and GatewayAPIRefused count the report's GatewayAPI.
	GatewayAPIServed  int `json:"gatewayAPIServed"`
	GatewayAPIRefused int `json:"gatewayAPIRefused"`
	// OthersDiffering and OthersRefused count the report's Others.
	OthersDiffering int `json:"othersDiffering"`
	OthersRefused   int `json:"othersRefused"`
	// Causes are the fields behind most of the differences and refusals, the most frequent first.
	Causes []Cause `json:"causes,omitempty"`
}

// Cause is a field and the number of Ingresses that differ or are refused because of it.
type Cause struct {
	Field     string `json:"field"`
	Ingresses int    `json:"ingresses"`
}

// Subject is an object with its verdict. That of the zero Object holds what concerns the input as a whole.
type Subject struct {
	finding.Object
	Place    manifest.Place `json:"place,omitzero"`
	Verdict  Verdict        `json:"verdict"`
	Hosts    []string       `json:"hosts,omitempty"`
	Findings []Finding      `json:"findings"`
}

// HasTraps reports whether the subject has more than notes.
func (s Subject) HasTraps() bool {
	return slices.ContainsFunc(s.Findings, func(f Finding) bool { return f.Severity != finding.Note })
}

// Title names the subject for people.
func (s Subject) Title() string {
	if s.Object == (finding.Object{}) {
		return "Input and flags"
	}
	return s.String()
}

// Finding is a finding of a Subject.
type Finding manifest.Located

// MarshalJSON puts file and line beside the rest, where CI systems' annotations look for them.
func (f Finding) MarshalJSON() ([]byte, error) {
	return json.Marshal(struct {
		Severity  finding.Severity `json:"severity"`
		File      string           `json:"file,omitempty"`
		Line      int              `json:"line,omitempty"`
		Field     finding.Field    `json:"field,omitempty"`
		ValueLine int              `json:"valueLine,omitempty"`
		Message   string           `json:"message"`
		Fix       string           `json:"fix,omitempty"`
		Effect    finding.Effect   `json:"effect,omitempty"`
		Differs   bool             `json:"differs,omitempty"`
	}{f.Severity, f.Place.File, f.Place.Line, f.Field, f.Line, f.Message, f.Fix, f.Effect, f.Differs})
}

// Skipped is an object that is not the controllers' to serve.
type Skipped struct {
	finding.Object
	Reason string `json:"reason"`
}

// AnyRefused reports whether anything at all is refused.
func (r *Report) AnyRefused() bool {
	return r.Summary.Refused+r.Summary.GatewayAPIRefused+r.Summary.OthersRefused > 0
}

// Conclusion is the report in one sentence.
func (r *Report) Conclusion() string {
	switch s := r.Summary; {
	case r.AnyRefused():
		return "Not ready to move: mend what is refused first."
	case len(r.Ingresses)+len(r.GatewayAPI) == 0:
		return "There is nothing here for Lintel to serve."
	case len(r.Ingresses) == 0:
		return "Ready to apply: nothing is refused."
	case s.Differs+s.OthersDiffering > 0:
		return "Ready to move, once you have read the differences."
	}
	return "Ready to move: Lintel answers as ingress-nginx does."
}
