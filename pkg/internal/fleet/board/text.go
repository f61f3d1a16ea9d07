package board

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"lintel.dev/lintel/pkg/apis/fleet/v1alpha1"
	"lintel.dev/lintel/pkg/internal/terminal"
)

type row = []terminal.Span

var (
	plain = terminal.Plain.Text

	readyStyles = map[metav1.ConditionStatus]terminal.Style{
		metav1.ConditionTrue: terminal.Green, metav1.ConditionUnknown: terminal.Yellow, metav1.ConditionFalse: terminal.Red,
	}
	waveStyles = map[v1alpha1.WaveState]terminal.Style{
		v1alpha1.WavePending: terminal.Dim, v1alpha1.WaveOpen: terminal.Yellow, v1alpha1.WavePassed: terminal.Green, v1alpha1.WaveFailed: terminal.Red,
	}
	phaseStyles = map[v1alpha1.AssignmentPhase]terminal.Style{
		pending: terminal.Dim, v1alpha1.AssignmentApplying: terminal.Yellow, v1alpha1.AssignmentSoaking: terminal.Yellow,
		v1alpha1.AssignmentServing: terminal.Green, v1alpha1.AssignmentFailed: terminal.Red,
	}
)

// Print adds the board to a page.
func (b *Board) Print(page *terminal.Page) {
	if b.query.Site != "" {
		b.Sites[0].print(page)
		b.printAssignments(page)
		for _, bundle := range b.Bundles {
			if bundle.Ready().Status == metav1.ConditionFalse {
				page.Line(0)
				bundle.print(page, false)
			}
		}
		return
	}
	if len(b.Bundles) == 0 {
		page.Line(0, plain("There is no Bundle."))
	}
	for i, bundle := range b.Bundles {
		if i > 0 {
			page.Line(0)
		}
		bundle.print(page, b.query.narrow())
	}
	if b.query.narrow() {
		b.printAssignments(page)
	} else {
		b.printSites(page)
	}
}

func (b Bundle) print(page *terminal.Page, detailed bool) {
	ready := b.Ready()
	var paused terminal.Span
	if b.Paused && ready.Reason != v1alpha1.BundlePaused {
		paused = terminal.Yellow.Text("(paused)")
	}
	page.Line(0, terminal.Bold.Text("Bundle "+b.Name+":"), readyStyles[ready.Status].Text(ready.Reason), paused)
	if b.Stale {
		page.Line(1, terminal.Yellow.Text("The hub has yet to act on the latest change."))
	}
	for line := range strings.Lines(ready.Message) {
		page.Line(1, plain(strings.TrimSpace(line)))
	}
	proven := meta.FindStatusCondition(b.Conditions, v1alpha1.BundleProven)
	switch {
	case b.Phase == v1alpha1.RolloutComplete && proven != nil && proven.Status == metav1.ConditionFalse:
		page.Line(1, terminal.Yellow.Text(proven.Message))
	case b.Phase == v1alpha1.RolloutRolledBack && b.GoodRevision > 0:
		page.Line(1, terminal.Plain.Textf("%d of %d sites serve revision %d", b.Sites.Updated, b.Sites.Selected, b.GoodRevision))
	}
	for _, problem := range b.Problems {
		page.Line(1, terminal.Red.Text(problem.Site+":"), plain(problem.Message))
	}
	if len(b.Waves) > 0 && (detailed || b.Phase != v1alpha1.RolloutComplete) {
		rows := []row{terminal.Columns("WAVE", "STATE", "UPDATED", "OFFLINE", "VERDICT", "TRAFFIC")}
		for _, w := range b.Waves {
			rows = append(rows, row{
				plain(w.Name), waveStyles[w.State].Text(string(w.State)), terminal.Plain.Textf("%d/%d", w.Sites.Updated, w.Sites.Selected),
				terminal.Plain.Textf("%d", w.Sites.Offline), plain(string(w.Verdict)), traffic(w.Before, w.After),
			})
		}
		page.Table(1, rows)
	}
	if len(b.History) > 0 {
		page.Heading("Revisions")
		rows := []row{terminal.Columns("NUMBER", "CREATED", "OUTCOME")}
		for _, revision := range b.History {
			rows = append(rows, row{number(revision.Number), plain(revision.Created.UTC().Format(time.RFC3339)), plain(string(revision.Outcome))})
		}
		page.Table(1, rows)
	}
}

func (b *Board) printAssignments(page *terminal.Page) {
	rows := []row{terminal.Columns("SITE", "STATE", "BUNDLE", "ASKED", "RUNNING", "PHASE", "DETAIL")}
	for _, site := range b.Sites {
		for _, a := range site.Assignments {
			detail := plain(a.Message)
			if a.Message == "" && a.Traffic != nil {
				detail = traffic(a.Traffic.Before, a.Traffic.After)
			}
			asked := string(a.Action)
			if a.Revision > 0 {
				asked = fmt.Sprint(a.Action, " ", a.Revision)
			}
			rows = append(rows, row{
				plain(site.Name), site.state(), plain(a.Bundle), plain(asked), number(a.Running), phaseStyles[a.Phase].Text(string(a.Phase)), detail,
			})
		}
	}
	if len(rows) > 1 {
		page.Heading("Assignments")
		page.Table(1, rows)
	}
}

func (b *Board) printSites(page *terminal.Page) {
	online := 0
	rows := []row{terminal.Columns("NAME", "STATE", "LINTEL", "PROXIES", "KUBERNETES", "CERTIFICATE UNTIL", "LABELS")}
	for _, site := range b.Sites {
		if site.Online {
			online++
		}
		cells := make(row, 4)
		if r := site.Report; r != nil {
			cells = row{plain(string(r.State)), terminal.Plain.Textf("%d/%d", r.ProxiesInSync, r.ProxiesTotal), plain(r.KubernetesVersion), {}}
			if r.Certificate != nil {
				cells[3] = plain(r.Certificate.NotAfter.UTC().Format(time.DateOnly))
			}
		}
		rows = append(rows, append(append(row{plain(site.Name), site.state()}, cells...), plain(labels.Set(site.Labels).String())))
	}
	page.Heading(fmt.Sprintf("Sites: %d of %d online", online, len(b.Sites)))
	if len(b.Sites) > 0 {
		page.Table(1, rows)
	}
}

func (s Site) state() terminal.Span {
	if s.Online {
		return terminal.Green.Text(s.State)
	}
	return terminal.Yellow.Text(s.State)
}

func traffic(before, after v1alpha1.Counts) terminal.Span {
	if before.Requests == 0 && after.Requests == 0 {
		return terminal.Span{}
	}
	return terminal.Plain.Textf("%s; before, %s", after, before)
}

func number(revision int64) terminal.Span {
	if revision == 0 {
		return plain("none")
	}
	return plain(strconv.FormatInt(revision, 10))
}
