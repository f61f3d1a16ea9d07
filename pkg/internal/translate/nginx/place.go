package nginx

import (
	"errors"
	"fmt"

	"lintel.dev/lintel/pkg/internal/finding"
	"lintel.dev/lintel/pkg/internal/translate"
	"lintel.dev/lintel/pkg/internal/translate/nginx/value"
)

// place is a field of an object. Its methods make findings, which take effect
// when they are handed to report, close or refuse.
type place struct {
	object  finding.Object
	field   finding.Field
	line    int
	differs bool
}

// atLine narrows the place to a line of its value.
func (p place) atLine(line int) place {
	p.line = line
	return p
}

// differing marks the finding as one where ingress-nginx treats traffic differently.
func (p place) differing() place {
	p.differs = true
	return p
}

func (p place) finding(severity finding.Severity, message, fix string) finding.Finding {
	return finding.Finding{
		Object: p.object, Field: p.field, Line: p.line, Differs: p.differs,
		Severity: severity, Message: message, Fix: fix,
	}
}

func (p place) note(message string) finding.Finding { return p.finding(finding.Note, message, "") }

func (p place) warning(message, fix string) finding.Finding {
	return p.finding(finding.Warning, message, fix)
}

func (p place) unresolved(message, fix string) finding.Finding {
	return p.finding(finding.Unresolved, message, fix)
}

func (p place) invalid(message, fix string) finding.Finding {
	return p.finding(finding.Invalid, message, fix)
}

// failed describes an error: unresolved for a reference that could not be
// used, else invalid. A pending object gives a blank finding that is not reported.
func (p place) failed(err error) finding.Finding {
	if errors.Is(err, translate.ErrPending) {
		return finding.Finding{}
	}
	if reference, ok := errors.AsType[*referenceError](err); ok {
		return p.unresolved(err.Error(), reference.fix())
	}
	if detailed, ok := errors.AsType[*value.Error](err); ok {
		return p.atLine(detailed.Line).invalid(err.Error(), detailed.Fix)
	}
	return p.invalid(err.Error(), "")
}

// because adds what follows from a finding to its message.
func because(f finding.Finding, consequence string) finding.Finding {
	f.Message += ", so " + consequence
	return f
}

// step is what every hook's argument has in common: the unit that is running, and the ConfigMap.
type step struct {
	c      *translate.Context
	config *config
}

// flags returns the options of the engine.
func (s step) flags() *translate.Options { return s.c.Options() }

// report adds a finding, about any object.
func (s step) report(f finding.Finding) {
	if f.Severity != "" && f.Object.Name != "" {
		s.c.Report(f)
	}
}

// reportLoss reports a finding that costs traffic, and returns the reason for the model.
func (s step) reportLoss(f finding.Finding, effect finding.Effect, consequence string) string {
	if f.Severity == "" {
		return translate.ErrPending.Error()
	}
	reason := fmt.Sprintf("%s: %s: %s", f.Object, f.Field, f.Message)
	f.Effect = effect
	s.report(because(f, consequence))
	return reason
}
