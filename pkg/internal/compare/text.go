package compare

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"lintel.dev/lintel/pkg/internal/terminal"
)

// WriteText writes the report for a terminal.
func (r *Report) WriteText(out io.Writer) error {
	const examples = 5
	page := terminal.NewPage(out)
	page.Table(0, [][]terminal.Span{
		{terminal.Dim.Text("old"), terminal.Plain.Text(r.Old)},
		{terminal.Dim.Text("new"), terminal.Plain.Text(r.New)},
	})
	for _, d := range r.Differences {
		page.Heading(fmt.Sprintf("%s differs on %s", d.Aspect, terminal.Count(len(d.Requests), "request")))
		page.Line(1, terminal.Dim.Text("old"), terminal.Red.Text(cmp.Or(d.Old, "(none)")))
		page.Line(1, terminal.Dim.Text("new"), terminal.Green.Text(cmp.Or(d.New, "(none)")))
		for _, request := range d.Requests[:min(examples, len(d.Requests))] {
			page.Line(1, terminal.Plain.Text(request))
		}
		if more := len(d.Requests) - examples; more > 0 {
			page.Line(1, terminal.Dim.Textf("and %d more, which -o json lists", more))
		}
	}
	page.Heading("Summary")
	page.Line(1, terminal.Plain.Textf("%s: %d same, %d differing", terminal.Count(r.Sent, "request"), r.Same, r.Differing))
	if r.Same > 0 {
		var counts []string
		for _, status := range slices.Sorted(maps.Keys(r.Statuses)) {
			counts = append(counts, fmt.Sprintf("%s (%d)", status, r.Statuses[status]))
		}
		page.Line(1, terminal.Plain.Text("Statuses of the same answers: "+strings.Join(counts, ", ")))
	}
	if r.Unanswered > 0 {
		page.Line(1, terminal.Yellow.Textf("Answered by neither side: %d", r.Unanswered))
	}
	if r.Incomplete {
		page.Line(1, terminal.Yellow.Text("Some requests were not sent, because of --max-requests or an interrupt."))
	}
	return page.Flush()
}

// ProgressBar returns an Options.Progress. It redraws one line on a terminal, and elsewhere adds a line for each quarter.
func ProgressBar(out io.Writer) func(done, total, differing int) {
	const width, steps = 30, 4
	interactive := terminal.Interactive(out)
	return func(done, total, differing int) {
		filled := width * done / total
		bar := fmt.Sprintf("[%s%s] %d/%d, %d differing", strings.Repeat("=", filled), strings.Repeat(" ", width-filled), done, total, differing)
		switch {
		case interactive && done < total:
			fmt.Fprint(out, "\r"+bar)
		case interactive:
			fmt.Fprintln(out, "\r"+bar)
		case steps*done/total > steps*(done-1)/total:
			fmt.Fprintln(out, bar)
		}
	}
}
