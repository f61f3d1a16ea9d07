package explain

import (
	"cmp"
	"io"
	"net/http"
	"slices"
	"strings"

	"lintel.dev/lintel/pkg/internal/finding"
	"lintel.dev/lintel/pkg/internal/terminal"
)

// WriteText writes the report for a terminal, in the order of the request's way.
func (r *Report) WriteText(out io.Writer) error {
	page := terminal.NewPage(out)
	page.Line(0, terminal.Bold.Text(r.Request), terminal.Dim.Textf("from %s to %s; nothing is sent", r.Client, r.Entrance))
	if len(r.Elsewhere) > 0 {
		page.Line(0, terminal.Yellow.Textf("There is a rule for it on %s too; --gateway chooses.", strings.Join(r.Elsewhere, " and ")))
	}
	r.writeHosts(page)
	if r.Relay != nil {
		page.Heading("The connection is relayed")
		writeRule(page, terminal.Green.Text("wins "), terminal.Bold, *r.Relay)
		return page.Flush()
	}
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
	if r.Answer.Problem != "" {
		page.Line(1, terminal.Red.Text("because "+r.Answer.Problem))
	}
	page.Line(1, terminal.Bold.Textf("%d %s", r.Answer.Status, http.StatusText(r.Answer.Status)))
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
	if len(r.Hosts) == 0 {
		return
	}
	page.Heading("Host")
	winner, matched := r.Hosts[0], false
	if won := slices.IndexFunc(r.Choices, func(c Choice) bool { return c.Winner != nil }); won >= 0 {
		winner, matched = r.Choices[won].Host, r.Choices[won].Winner.Service != ""
	}
	at := slices.Index(r.Hosts, winner)
	for i, host := range r.Hosts {
		switch {
		case i == at:
			page.Line(1, terminal.Green.Text("wins "), terminal.Bold.Text(host))
			if host == "*" {
				page.Line(4, terminal.Dim.Text("no host of this name takes the request, so the catch-all takes it"))
			}
			if r.Certificate != "" {
				page.Line(4, terminal.Dim.Text("certificate: "+r.Certificate))
			}
		// The catch-all fits every request, and is worth a line only where the user may expect it to step in.
		case host == winner, host == "*" && (matched || i < at), slices.Index(r.Hosts, host) < i:
		case i < at:
			page.Line(1, terminal.Dim.Text("loses"), terminal.Plain.Text(host))
			page.Line(4, terminal.Dim.Text("has no rule for the request, and hands it on"))
		default:
			page.Line(1, terminal.Dim.Text("loses"), terminal.Plain.Text(host))
			page.Line(4, terminal.Dim.Text("is less specific, and is never asked"))
		}
	}
}

func writeChoice(page *terminal.Page, choice Choice) {
	page.Heading("Rule for " + choice.Path + " on " + choice.Host)
	if choice.Winner != nil {
		writeRule(page, terminal.Green.Text("wins "), terminal.Bold, *choice.Winner)
	} else {
		page.Line(1, terminal.Plain.Text("None matches."))
	}
	if choice.Canary != nil {
		writeRule(page, terminal.Green.Text("takes"), terminal.Bold, *choice.Canary)
	}
	for _, loser := range choice.Losers {
		writeRule(page, terminal.Dim.Text("loses"), terminal.Plain, loser)
	}
}

func writeRule(page *terminal.Page, outcome terminal.Span, weight terminal.Style, rule Rule) {
	var matching, service, object terminal.Span
	if rule.Matching != "" {
		matching = terminal.Dim.Text("(" + rule.Matching + ")")
	}
	if rule.Service != "" {
		service = terminal.Plain.Text("→ " + rule.Service)
	}
	if rule.Object != (finding.Object{}) {
		object = terminal.Plain.Text("in " + rule.Object.String())
	}
	page.Line(1, outcome, weight.Text(rule.Path), matching, service, object, terminal.Dim.Text(cmp.Or(rule.Place.String(), string(rule.Field))))
	page.Line(4, terminal.Dim.Text(rule.Why))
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
		where = "(its pods are assumed, since files have none)"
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
