package gateway

import (
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"lintel.dev/lintel/pkg/internal/finding"
	"lintel.dev/lintel/pkg/internal/translate"
)

// problem is why a condition is false, and is a finding too. The zero value is none.
type problem struct {
	reason       string
	severity     finding.Severity
	field        finding.Field
	message, fix string
}

func (p problem) none() bool { return p.reason == "" }

func (p problem) at(field finding.Field) problem {
	if !p.none() {
		p.field = field
	}
	return p
}

// invalid is a problem that lasts until the object is edited.
func invalid[R ~string](reason R, field finding.Field, fix, format string, arguments ...any) problem {
	return problem{reason: string(reason), severity: finding.Invalid, field: field, message: fmt.Sprintf(format, arguments...), fix: fix}
}

// unresolved is a problem that a change to another object may end.
func unresolved[R ~string](reason R, field finding.Field, fix, format string, arguments ...any) problem {
	p := invalid(reason, field, fix, format, arguments...)
	p.severity = finding.Unresolved
	return p
}

// reporter makes the conditions and findings of one object.
type reporter struct {
	c          *translate.Context
	key        translate.Key
	generation int64
}

func reporterOf(c *translate.Context, key translate.Key, object translate.Object) reporter {
	return reporter{c, key, object.GetGeneration()}
}

// report adds a problem, if there is one, to the findings.
func (r reporter) report(p problem, effect finding.Effect) {
	if !p.none() {
		r.c.Report(finding.Finding{Object: r.key, Field: p.field, Severity: p.severity, Message: p.message, Fix: p.fix, Effect: effect})
	}
}

func (r reporter) warn(field finding.Field, message, fix string) {
	r.c.Report(finding.Finding{Object: r.key, Field: field, Severity: finding.Warning, Message: message, Fix: fix})
}

// The types of condition that several kinds have. While one is true, its reason is its type.
const (
	accepted     = "Accepted"
	programmed   = "Programmed"
	resolvedRefs = "ResolvedRefs"
)

// holds returns a condition that is true unless there is a problem.
func (r reporter) holds(conditionType string, p problem) metav1.Condition {
	if p.none() {
		return r.condition(conditionType, metav1.ConditionTrue, problem{reason: conditionType})
	}
	return r.condition(conditionType, metav1.ConditionFalse, p)
}

// maxMessage is well within what the API server takes for a condition's message.
const maxMessage = 4096

func (r reporter) condition(conditionType string, status metav1.ConditionStatus, why problem) metav1.Condition {
	message := finding.Finding{Field: why.field, Message: why.message, Fix: why.fix}.Detail()
	return metav1.Condition{
		Type: conditionType, Status: status, ObservedGeneration: r.generation,
		Reason: why.reason, Message: fmt.Sprintf("%.*s", maxMessage, message),
	}
}
