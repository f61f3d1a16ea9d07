package board

import (
	"cmp"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/labels"

	"lintel.dev/lintel/pkg/internal/terminal"
)

func (s Site) print(page *terminal.Page) {
	page.Line(0, terminal.Bold.Text("Site "+s.Name+":"), s.state(), plain(s.Message))
	var facts []row
	fact := func(name, value string) {
		if value != "" {
			facts = append(facts, row{terminal.Dim.Text(name), plain(value)})
		}
	}
	fact("Labels", labels.Set(s.Labels).String())
	r := s.Report
	if r == nil {
		page.Table(1, facts)
		return
	}
	var objects []string
	for _, count := range r.Objects {
		objects = append(objects, terminal.Count(int(count.Count), count.Kind))
	}
	if r.ObjectsWithFindings > 0 {
		objects = append(objects, terminal.Count(int(r.ObjectsWithFindings), "object")+" with findings")
	}
	fact("Lintel", string(r.State))
	fact("Agent", r.AgentVersion)
	fact("Kubernetes", r.KubernetesVersion)
	fact("Feature gates", r.FeatureGates)
	fact("Objects", strings.Join(objects, ", "))
	if c := r.Certificate; c != nil {
		fact("Next expiry", c.NotAfter.UTC().Format(time.RFC3339)+", Secret "+c.Secret)
	}
	for _, mesh := range r.Meshes {
		fact("Mesh "+mesh.Name, strings.TrimSpace(mesh.State+" "+cmp.Or(mesh.Message, mesh.RotationStep)))
	}
	page.Table(1, facts)

	page.Heading("Controllers and proxies")
	rows := []row{terminal.Columns("NAME", "VERSION", "STATE", "ROLE")}
	for _, controller := range r.Controllers {
		state, role := "Starting", "controller"
		if controller.Synced {
			state = "Synced"
		}
		if controller.Leader {
			role = "leading controller"
		}
		rows = append(rows, row{plain(controller.Name), plain(controller.Version), plain(state), plain(role)})
	}
	for _, proxy := range r.Proxies {
		role := "proxy"
		if proxy.Gateway != "" {
			role += " of " + proxy.Gateway
		}
		state := proxy.State
		if proxy.Rejected > 0 {
			state += ", rejects " + terminal.Count(int(proxy.Rejected), "resource")
		}
		rows = append(rows, row{plain(proxy.Name), plain(proxy.Version), plain(state), plain(role)})
	}
	page.Table(1, rows)
	if more := int(r.ProxiesTotal) - len(r.Proxies); more > 0 {
		page.Line(1, terminal.Dim.Textf("and %d more", more))
	}
}
