package terminal

import (
	"fmt"
	"time"

	"lintel.dev/lintel/pkg/internal/overview"
	"lintel.dev/lintel/pkg/internal/provision"
)

var stateStyles = map[overview.State]Style{
	overview.InSync:       Green,
	overview.Behind:       Yellow,
	overview.Unready:      Yellow,
	overview.Disconnected: Red,
}

// Overview adds the state of an installation.
func (p *Page) Overview(o *overview.Overview, now time.Time) {
	age := max(0, now.Sub(o.Updated)).Truncate(time.Second)
	if o.Stale(now) {
		p.Line(0, Red.Textf("Stale: no leader has written for %v. This is how things stood then.", age))
	} else {
		p.Line(0, Dim.Textf("As of %v ago.", age))
	}

	p.Heading("Controllers")
	rows := [][]Span{Columns("NAME", "VERSION", "STATE", "ROLE")}
	for _, controller := range o.Controllers {
		state, role := Yellow.Text("Starting"), "follower"
		if controller.Synced {
			state = Green.Text("Synced")
		}
		if controller.Leader {
			role = "leader"
		}
		rows = append(rows, []Span{Plain.Text(controller.Name), Plain.Text(controller.Version), state, Plain.Text(role)})
	}
	p.Table(1, rows)

	p.Heading(fmt.Sprintf("Proxies: %d of %d in sync", o.Totals.ProxiesInSync, o.Totals.Proxies))
	if len(o.Proxies) > 0 {
		rows = [][]Span{Columns("NAME", "VERSION", "STATE", "NODE", "REQUESTS", "5XX")}
		for _, proxy := range o.Proxies {
			rows = append(rows, proxyRow(proxy))
		}
		p.Table(1, rows)
	}
	p.omitted(1, o.Totals.Proxies-len(o.Proxies))

	p.Heading(Count(o.Totals.Objects, "object") + " with findings")
	for _, object := range o.Objects {
		p.Line(1, Bold.Text(object.String()))
		for _, f := range object.Findings {
			p.Line(2, severityStyles[f.Severity].Text(string(f.Severity)), Plain.Text(f.Detail))
		}
		p.omitted(2, object.Omitted)
	}
	p.omitted(1, o.Totals.Objects-len(o.Objects))
}

func proxyRow(proxy overview.Proxy) []Span {
	name, state := Plain.Text(proxy.Name), stateStyles[proxy.State].Text(string(proxy.State))
	if proxy.Group != "" {
		name = Plain.Text(provision.GatewayOf(proxy.Group).Namespace + "/" + proxy.Name)
	}
	var remark Span
	switch {
	case proxy.State == overview.Disconnected:
		return []Span{name, {}, state}
	case proxy.Reason != "":
		remark = Plain.Text(proxy.Reason)
	case proxy.Pending > 0:
		remark = Plain.Text("lacks " + Count(proxy.Pending, "resource"))
	case proxy.Rejected > 0:
		remark = Red.Text("rejects " + Count(proxy.Rejected, "resource"))
	}
	return []Span{
		name, Plain.Text(proxy.Version), state, Plain.Text(proxy.Node),
		Plain.Textf("%d", proxy.Requests), Plain.Textf("%d", proxy.ServerErrors), remark,
	}
}

// Columns returns the row of a table's titles.
func Columns(titles ...string) []Span {
	var row []Span
	for _, title := range titles {
		row = append(row, Dim.Text(title))
	}
	return row
}

func (p *Page) omitted(depth, count int) {
	if count > 0 {
		p.Line(depth, Dim.Textf("and %d more", count))
	}
}
