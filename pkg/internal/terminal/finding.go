package terminal

import (
	"lintel.dev/lintel/pkg/internal/finding"
	"lintel.dev/lintel/pkg/internal/manifest"
)

var severityStyles = map[finding.Severity]Style{
	finding.Note:       Cyan,
	finding.Warning:    Yellow,
	finding.Unresolved: Yellow,
	finding.Invalid:    Red,
}

// Finding adds a finding's severity, place and field, then its reason and its
// fix. It names the object too, unless that is the one that the reader has under their eyes.
func (p *Page) Finding(depth int, f manifest.Located, under finding.Object) {
	var object, differs Span
	if f.Object != under && f.Object != (finding.Object{}) {
		object = Bold.Text(f.Object.String())
	}
	field := Plain.Text(string(f.Field))
	if f.Line > 0 && f.Place.File == "" {
		field = Plain.Textf("%s, line %d", f.Field, f.Line)
	}
	if f.Differs {
		differs = Yellow.Text("(differs from ingress-nginx)")
	}
	p.Line(depth, severityStyles[f.Severity].Text(string(f.Severity)), Dim.Text(f.Place.String()), object, field, differs)
	p.Line(depth+1, Plain.Text(f.Message))
	if f.Fix != "" {
		p.Line(depth+1, Green.Text("fix:"), Plain.Text(f.Fix))
	}
}
