package check

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"lintel.dev/lintel/pkg/internal/finding"
	"lintel.dev/lintel/pkg/internal/manifest"
	"lintel.dev/lintel/pkg/internal/terminal"
)

var verdictStyles = map[Verdict]terminal.Style{Same: terminal.Green, Served: terminal.Green, Differs: terminal.Yellow, Refused: terminal.Red}

// WriteText writes the report for a terminal, with the worst last, where it
// stays in view. When quiet, it leaves out what is the same.
func (r *Report) WriteText(out io.Writer, quiet bool) error {
	page := terminal.NewPage(out)
	checked := terminal.Count(len(r.Ingresses), "Ingress")
	if len(r.GatewayAPI) > 0 {
		checked += " and " + terminal.Count(len(r.GatewayAPI), "Gateway API object")
	}
	page.Line(0, terminal.Plain.Textf("Checked %s in %s.", checked, r.Source))
	for _, c := range r.Controllers {
		page.Line(0, terminal.Dim.Text(c.String()))
	}
	if len(r.Skipped) > 0 && !quiet {
		page.Heading("Not served, and not checked")
		var rows [][]terminal.Span
		for _, s := range r.Skipped {
			rows = append(rows, []terminal.Span{terminal.Plain.Text(s.String()), terminal.Dim.Text(s.Reason)})
		}
		page.Table(1, rows)
	}
	spaced := true
	for _, s := range slices.SortedStableFunc(slices.Values(slices.Concat(r.Others, r.Ingresses, r.GatewayAPI)), bySeverity) {
		if quiet && s.Verdict.compare(Differs) < 0 {
			continue
		}
		if spaced || len(s.Findings) > 0 {
			page.Line(0)
		}
		spaced = len(s.Findings) > 0
		page.Line(0, verdictStyles[s.Verdict].Textf("%-7s", s.Verdict), terminal.Bold.Text(s.Title()), terminal.Dim.Text(s.Place.String()))
		for _, f := range s.Findings {
			page.Finding(1, manifest.Located(f), s.Object)
		}
	}
	r.writeSummary(page)
	return page.Flush()
}

func bySeverity(a, b Subject) int {
	return cmp.Or(a.Verdict.compare(b.Verdict), cmp.Compare(min(1, len(a.Findings)), min(1, len(b.Findings))))
}

func (r *Report) writeSummary(page *terminal.Page) {
	s := r.Summary
	page.Heading("Summary")
	if len(r.Ingresses) > 0 {
		page.Line(1, terminal.Plain.Text(terminal.Count(len(r.Ingresses), "Ingress")+":"),
			tinted(Same, s.Same).Textf("%d same,", s.Same),
			tinted(Differs, s.Differs).Textf("%d differing,", s.Differs),
			tinted(Refused, s.Refused).Textf("%d refused", s.Refused))
	}
	for _, remark := range r.Remarks() {
		page.Line(1, terminal.Plain.Text(remark))
	}
	page.Line(1, terminal.Bold.Text(r.Conclusion()))
}

func tinted(verdict Verdict, count int) terminal.Style {
	if count == 0 {
		return terminal.Plain
	}
	return verdictStyles[verdict]
}

// Remarks are the sentences of the summary that go beyond the three counts.
func (r *Report) Remarks() []string {
	var remarks []string
	s := r.Summary
	if s.Traps > 0 {
		remarks = append(remarks, fmt.Sprintf("Same, but with a trap that is there already: %d", s.Traps))
	}
	if len(r.GatewayAPI) > 0 {
		remarks = append(remarks, fmt.Sprintf("Gateway API: %d served, %d refused", s.GatewayAPIServed, s.GatewayAPIRefused))
	}
	if s.OthersDiffering+s.OthersRefused > 0 {
		remarks = append(remarks, fmt.Sprintf("Settings, flags and files: %d differing, %d refused", s.OthersDiffering, s.OthersRefused))
	}
	if len(r.Skipped) > 0 {
		remarks = append(remarks, fmt.Sprintf("Not served, and not checked: %d", len(r.Skipped)))
	}
	if len(s.Causes) > 0 {
		var causes []string
		for _, cause := range s.Causes {
			causes = append(causes, fmt.Sprintf("%s (%d)", cause.Field, cause.Ingresses))
		}
		remarks = append(remarks, "Most frequent causes: "+strings.Join(causes, ", "))
	}
	return remarks
}

// String says whose flags and settings were used.
func (c Controller) String() string {
	text := "Flags: ingress-nginx's defaults, as no controller was found"
	if c.Object != (finding.Object{}) {
		text = strings.TrimSpace("Flags: " + c.Object.String() + " " + c.Version)
	}
	return fmt.Sprintf("%s. Class: %s. ConfigMap: %s.", text, c.Class, cmp.Or(c.ConfigMap, "none"))
}
