package serve

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"lintel.dev/lintel/pkg/internal/finding"
	"lintel.dev/lintel/pkg/internal/manifest"
	"lintel.dev/lintel/pkg/internal/model"
	"lintel.dev/lintel/pkg/internal/routes"
	"lintel.dev/lintel/pkg/internal/terminal"
	"lintel.dev/lintel/pkg/internal/translate"
	"lintel.dev/lintel/pkg/internal/version"
)

// mostShown keeps a large folder from flooding the terminal.
const mostShown = 50

// row is a rule as it is printed.
type row struct{ host, path, matching, service, object, closed string }

func rowOf(rule routes.Rule) row {
	r := row{rule.Host, routes.Path(&rule.Route), routes.Matching(rule.Match), routes.Service(rule.Origin), routes.Object(rule.Origin).String(), rule.Closed}
	if rule.Port != 0 {
		r.host += ":" + strconv.Itoa(int(rule.Port))
	}
	if !rule.IsHTTP() {
		r.matching = string(rule.Protocol)
	} else if rule.Protocol == model.ListenHTTPS {
		r.host = "https://" + r.host
	}
	return r
}

func (r row) cells(mark terminal.Span) []terminal.Span {
	target := terminal.Plain.Text("→ " + cmp.Or(r.service, "the proxy itself"))
	if r.closed != "" {
		target = terminal.Red.Text("→ 503, closed")
	}
	return []terminal.Span{mark, terminal.Bold.Text(r.host), terminal.Plain.Text(r.path), terminal.Dim.Text(r.matching), target, terminal.Dim.Text(r.object)}
}

func (f *fileFeed) showStart(result translate.Result, rejections []model.Rejection) {
	page := terminal.NewPage(f.Out)
	options := f.Config.Translate
	page.Line(0, terminal.Bold.Text("Lintel "+version.String()), terminal.Plain.Textf("serves %s from %s, and follows edits.",
		countByKind(f.engine.Claimed()), terminal.Count(len(f.files.Files()), "file")))
	page.Table(1, [][]terminal.Span{
		{terminal.Dim.Text("HTTP"), terminal.Plain.Text(hostPort(options.Address, options.HTTPPort))},
		{terminal.Dim.Text("HTTPS"), terminal.Plain.Text(hostPort(options.Address, options.HTTPSPort))},
		{terminal.Dim.Text("Probes"), terminal.Plain.Text(f.HealthAddress.String()), terminal.Dim.Text("/healthz /readyz /metrics")},
	})
	rules := f.lister.Rules(result.Delta.Put)
	if rows := f.changedRows(result.Delta, rules, terminal.Span{}); len(rows) > 0 {
		page.Heading("Routes")
		showRows(page, rows)
	}
	problems := slices.Concat(f.files.Problems(), f.locate(slices.Concat(f.Notes, f.advice(), f.engine.AllFindings(), rejected(rejections))))
	if len(problems) > 0 {
		page.Heading("Findings")
		showFindings(page, problems)
	}
	if line := curlLine(rules, options); line != "" {
		page.Heading("Try it")
		page.Line(1, terminal.Plain.Text(line))
	}
	page.Line(0)
	_ = page.Flush() // Traffic matters more than a closed terminal.
}

// countByKind takes keys in order.
func countByKind(keys []translate.Key) string {
	var counts []string
	for len(keys) > 0 {
		kind, all := keys[0].Kind, len(keys)
		keys = slices.DeleteFunc(keys, func(key translate.Key) bool { return key.Kind == kind })
		counts = append(counts, terminal.Count(all-len(keys), kind))
	}
	return cmp.Or(strings.Join(counts, ", "), "nothing")
}

func (f *fileFeed) showChange(change manifest.Change, result translate.Result, rejections []model.Rejection) {
	page := terminal.NewPage(f.Out)
	files := change.Files[0]
	if len(change.Files) > 1 {
		files += " and " + terminal.Count(len(change.Files)-1, "other file")
	}
	outcome := terminal.Green.Text("applied")
	switch {
	case len(change.Kept) > 0:
		outcome = terminal.Red.Text("the last good content of " + strings.Join(change.Kept, ", ") + " keeps serving")
	case len(change.Withheld) > 0:
		outcome = terminal.Red.Text("no route of " + strings.Join(change.Withheld, ", ") + " is served until that is mended")
	case result.Delta.Empty():
		outcome = terminal.Dim.Text("no effect on traffic")
	}
	page.Line(0, terminal.Dim.Text(time.Now().Format(time.TimeOnly)), terminal.Bold.Text(files+" changed:"), outcome)
	showRows(page, f.changedRows(result.Delta, f.lister.Rules(result.Delta.Put), terminal.Green.Text("+")))
	findings := rejected(rejections)
	for _, key := range result.Changed {
		findings = append(findings, f.engine.Findings(key)...)
	}
	showFindings(page, slices.Concat(change.Problems, f.locate(findings)))
	_ = page.Flush() // As above.
}

// changedRows returns the rules that a delta removes and adds, and remembers them. rules are those that it puts.
func (f *fileFeed) changedRows(delta model.Delta, rules []routes.Rule, added terminal.Span) [][]terminal.Span {
	before, now := map[row]bool{}, map[row]bool{}
	var stale []row
	touched := slices.Clone(delta.Delete)
	for _, entry := range delta.Put {
		touched = append(touched, entry.Key)
	}
	for _, key := range touched {
		stale = append(stale, f.shown[key]...)
		delete(f.shown, key)
	}
	for _, r := range stale {
		before[r] = true
	}
	var additions, removals [][]terminal.Span
	for _, rule := range rules {
		r := rowOf(rule)
		f.shown[rule.Key], now[r] = append(f.shown[rule.Key], r), true
		if !before[r] {
			additions = append(additions, r.cells(added))
		}
	}
	for _, r := range stale {
		if !now[r] {
			removals = append(removals, r.cells(terminal.Red.Text("-")))
		}
	}
	return append(removals, additions...)
}

func showRows(page *terminal.Page, rows [][]terminal.Span) {
	page.Table(1, rows[:min(mostShown, len(rows))])
	if more := len(rows) - mostShown; more > 0 {
		page.Line(1, terminal.Dim.Textf("and %d more", more))
	}
}

func showFindings(page *terminal.Page, findings []manifest.Located) {
	slices.SortStableFunc(findings, func(a, b manifest.Located) int { return b.Severity.Compare(a.Severity) })
	for _, f := range findings[:min(mostShown, len(findings))] {
		page.Finding(1, f, finding.Object{})
	}
	if more := len(findings) - mostShown; more > 0 {
		page.Line(1, terminal.Dim.Textf("and %d more, which lintel check lists", more))
	}
}

func (f *fileFeed) locate(findings []finding.Finding) []manifest.Located {
	located := make([]manifest.Located, len(findings))
	for i, one := range findings {
		located[i] = f.files.Locate(one)
	}
	return located
}

func rejected(rejections []model.Rejection) []finding.Finding {
	var findings []finding.Finding
	for _, r := range rejections {
		findings = append(findings, finding.Finding{
			Object: routes.Object(r.Origin), Field: finding.Field(r.Origin.Field),
			Severity: finding.Invalid, Effect: finding.Closed, Message: fmt.Sprintf("the proxy rejects %s: %s", r.Key, r.Reason),
		})
	}
	return finding.Normalize(findings)
}
