package explain

import (
	"cmp"
	"io"
	"net/http"
	"strings"

	"lintel.dev/lintel/pkg/internal/finding"
	"lintel.dev/lintel/pkg/internal/terminal"
)

// WriteText writes the report for a terminal, in the order of the request's way.
func (r *Report) WriteText(out io.Writer) error {
	page := terminal.NewPage(out)
	page.Line(0, terminal.Bold.Text(r.Request), terminal.Dim.Textf("from %s; nothing is sent", r.Client))
	r.writeHosts(page)
	for _, choice := range r.Choices {
		writeChoice(page, choice)
	}
	r.writeFilters(page)
	for _, call := range r.Asides {
		page.Heading("A call on the side, taken to answer 200")
		writeCall(page, call)
	}
	if r.Backend != nil {
		page.Heading("The backend gets")
		writeCall(page, *r.Backend)
		page.Heading("The client gets, if the backend answers 200")
	} else {
		page.Heading("The proxy answers by itself")
	}
	page.Line(1, terminal.Bold.Textf("%d %s", r.Answer.Status, http.StatusText(r.Answer.Status)), terminal.Red.Text(r.Answer.Problem))
	writeHeader(page, r.Answer.Header)
	if len(r.Findings) > 0 {
		page.Heading("Findings")
		for _, f := range r.Findings {
			page.Finding(1, f, finding.Object{})
		}
	}
	return page.Flush()
}

func (r *Report) writeHosts(page *terminal.Page) {
	var rows [][]terminal.Span
	for i, host := range r.Hosts {
		switch {
		case i == 0 && host == "*":
			rows = append(rows, []terminal.Span{terminal.Green.Text("wins"), terminal.Bold.Text(host), terminal.Plain.Text("no rule names this host, so the catch-all takes it")})
		case i == 0:
			rows = append(rows, []terminal.Span{terminal.Green.Text("wins"), terminal.Bold.Text(host)})
		default:
			rows = append(rows, []terminal.Span{terminal.Dim.Text("loses"), terminal.Plain.Text(host), terminal.Dim.Text("is less specific, and gets nothing even if no path above matches")})
		}
	}
	if len(rows) > 0 {
		page.Heading("Host")
		page.Table(1, rows)
	}
}

func writeChoice(page *terminal.Page, choice Choice) {
	page.Heading("Rule for " + choice.Path)
	write := func(outcome terminal.Span, weight terminal.Style, rule Rule) {
		var service, object terminal.Span
		if rule.Service != "" {
			service = terminal.Plain.Text("→ " + rule.Service)
		}
		if rule.Object != (finding.Object{}) {
			object = terminal.Plain.Text("in " + rule.Object.String())
		}
		var matching terminal.Span
		if rule.Matching != "" {
			matching = terminal.Dim.Text("(" + rule.Matching + ")")
		}
		page.Line(1, outcome, weight.Text(rule.Path), matching, service, object, terminal.Dim.Text(cmp.Or(rule.Place.String(), string(rule.Field))))
		page.Line(4, terminal.Dim.Text(rule.Why))
	}
	if choice.Winner != nil {
		write(terminal.Green.Text("wins "), terminal.Bold, *choice.Winner)
	} else {
		page.Line(1, terminal.Plain.Text("None matches."))
	}
	for _, loser := range choice.Losers {
		write(terminal.Dim.Text("loses"), terminal.Plain, loser)
	}
}

func (r *Report) writeFilters(page *terminal.Page) {
	const widest = 90 // -o json has the settings whole.
	if len(r.Filters) == 0 {
		return
	}
	page.Heading("Filters, in order")
	var rows [][]terminal.Span
	for i, f := range r.Filters {
		var answers terminal.Span
		if f.Answers {
			answers = terminal.Yellow.Text("answers")
		}
		if runes := []rune(f.Settings); len(runes) > widest {
			f.Settings = string(runes[:widest-1]) + "…"
		}
		rows = append(rows, []terminal.Span{
			terminal.Dim.Textf("%2d", i+1), terminal.Dim.Text(string(f.Scope)), terminal.Plain.Text(f.Kind), answers, terminal.Dim.Text(f.Settings),
		})
	}
	page.Table(1, rows)
}

func writeCall(page *terminal.Page, call Call) {
	const mostEndpoints = 4
	where := "at " + strings.Join(call.Endpoints[:min(mostEndpoints, len(call.Endpoints))], ", ")
	if len(call.Endpoints) == 0 {
		where = "whose pods the files do not show"
	} else if len(call.Endpoints) > mostEndpoints {
		where += ", …"
	}
	if call.TLS {
		where += ", over TLS"
	}
	page.Line(1, terminal.Cyan.Text(call.Upstream), terminal.Dim.Text(where))
	page.Line(1, terminal.Bold.Textf("%s %s %s", call.Method, call.Target, call.Protocol))
	writeHeader(page, call.Header)
}

func writeHeader(page *terminal.Page, header []string) {
	for _, line := range header {
		page.Line(1, terminal.Plain.Text(line))
	}
}
