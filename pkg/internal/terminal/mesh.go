package terminal

import (
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/util/duration"
	"knative.dev/pkg/apis"

	"lintel.dev/lintel/pkg/apis/trust/v1alpha1"
)

var meshStyles = map[v1alpha1.MeshState]Style{
	v1alpha1.MeshReady:      Green,
	v1alpha1.MeshRotating:   Yellow,
	v1alpha1.MeshSuspended:  Yellow,
	v1alpha1.MeshBlocked:    Red,
	v1alpha1.MeshDegraded:   Red,
	v1alpha1.MeshRecovering: Red,
}

// Mesh adds the state of a mesh.
func (p *Page) Mesh(mesh *v1alpha1.Mesh, now time.Time) {
	status := &mesh.Status
	p.Heading("Mesh " + mesh.Name)
	if status.ObservedGeneration != mesh.Generation {
		p.Line(1, Yellow.Text("The trust controller has not yet seen the present spec."))
	}
	if status.State == "" {
		return
	}
	p.Line(1, meshStyles[status.State].Text(string(status.State)),
		Dim.Textf("in namespace %s, with %s", mesh.Spec.Namespace, Count(int(status.MeshedPods), "meshed pod")))
	for _, condition := range status.Conditions {
		if condition.IsFalse() && condition.Type != apis.ConditionReady && condition.Type != v1alpha1.MeshUnblocked {
			p.Line(1, Red.Text(condition.Reason), Plain.Text(condition.Message))
		}
	}

	rows := [][]Span{Columns("CERTIFICATE", "FINGERPRINT", "EXPIRES", "RENEWAL")}
	for name, certificate := range status.Certificates() {
		rows = append(rows, certificateRow(name, certificate, now))
	}
	if status.Bundle != nil {
		for _, anchor := range status.Bundle.Anchors {
			if status.Anchor == nil || anchor.Fingerprint != status.Anchor.Fingerprint {
				rows = append(rows, certificateRow("also trusted", anchor, now))
			}
		}
	}
	if len(rows) > 1 {
		p.Table(1, rows)
	}

	if rotation := status.Rotation; rotation != nil {
		p.Line(1, Bold.Text(string(rotation.Step)), Plain.Textf("for %s", duration.HumanDuration(max(0, now.Sub(rotation.StepSince.Time)))),
			Dim.Textf("(%s, to anchor %.12s)", rotation.Reason, rotation.To), Plain.Text(rotation.Waiting))
	}
	p.workloads(status.Workloads)
	p.omitted(2, int(status.BlockedWorkloads)-len(status.Workloads))
}

func certificateRow(name string, certificate v1alpha1.CertificateStatus, now time.Time) []Span {
	expires, renewal := Plain.Text(moment(certificate.NotAfter.Time, now)), Span{}
	if !now.Before(certificate.NotAfter.Time) {
		expires = Red.Text(moment(certificate.NotAfter.Time, now))
	}
	if certificate.RenewAt != nil {
		renewal = Plain.Text(moment(certificate.RenewAt.Time, now))
	}
	return []Span{Plain.Text(name), Plain.Textf("%.12s", certificate.Fingerprint), expires, renewal}
}

func moment(at, now time.Time) string {
	if at.After(now) {
		return fmt.Sprintf("%s (in %s)", at.UTC().Format(time.DateOnly), duration.HumanDuration(at.Sub(now)))
	}
	return fmt.Sprintf("%s (%s ago)", at.UTC().Format(time.DateOnly), duration.HumanDuration(now.Sub(at)))
}

// Injection adds the state of a WorkloadInjection.
func (p *Page) Injection(injection *v1alpha1.WorkloadInjection) {
	name := Bold.Text("WorkloadInjection " + injection.Name)
	switch ready := injection.Status.GetCondition(apis.ConditionReady); {
	case ready.IsTrue():
		p.Line(1, name, Green.Text("Ready"))
	case ready == nil:
		p.Line(1, name, Yellow.Text("has not been seen by the trust controller"))
	default:
		p.Line(1, name, Red.Text(ready.Reason), Plain.Text(ready.Message))
	}
	var workloads []v1alpha1.WorkloadState
	for _, pending := range injection.Status.Workloads {
		workloads = append(workloads, pending.WorkloadState)
	}
	p.workloads(workloads)
	p.omitted(2, int(injection.Status.PendingWorkloads)-len(workloads))
}

func (p *Page) workloads(workloads []v1alpha1.WorkloadState) {
	var rows [][]Span
	for _, w := range workloads {
		style := Plain
		if w.Reason.Blocks() {
			style = Red
		}
		rows = append(rows, []Span{Plain.Textf("%s %s/%s", w.Kind, w.Namespace, w.Name), style.Text(string(w.Reason)), Plain.Text(w.Message)})
	}
	if len(rows) > 0 {
		p.Table(2, rows)
	}
}
