package serve

import (
	"fmt"
	"slices"
	"strings"

	"lintel.dev/lintel/pkg/internal/finding"
	"lintel.dev/lintel/pkg/internal/flags"
	"lintel.dev/lintel/pkg/internal/routes"
	"lintel.dev/lintel/pkg/internal/terminal"
	"lintel.dev/lintel/pkg/internal/translate"
)

// advice explains the usual reasons why a first run does not serve what its user expects.
func (f *fileFeed) advice() []finding.Finding {
	var advice []finding.Finding
	advise := func(object finding.Object, message, fix string) {
		advice = append(advice, finding.Finding{Object: object, Severity: finding.Warning, Message: message, Fix: fix})
	}
	for _, b := range f.Backends {
		if !f.used[b] {
			advise(flags.Object("backend"), fmt.Sprintf("the files have no such Service or port as %s", strings.TrimSuffix(b.service.String()+":"+b.port, ":")),
				"check its namespace and name")
		}
	}
	var idle []string
	for service := range f.idle {
		if f.engine.Reads(translate.Key{Kind: translate.Service, Namespace: service.Namespace, Name: service.Name}) {
			idle = append(idle, service.String())
		}
	}
	if len(idle) > 0 {
		advise(finding.Object{}, fmt.Sprintf("the files give no endpoints for %s, which means 503", terminal.Count(len(idle), "Service")),
			fmt.Sprintf("add --echo-backends, or point each at a process: --backend %s=127.0.0.1:3000", slices.Min(idle)))
	}
	unclaimed := slices.DeleteFunc(routes.Objects(f.source), func(key translate.Key) bool { _, ours := f.engine.Serving(key); return ours })
	for _, key := range unclaimed {
		message, fix := routes.WhyUnclaimed(f.source, key, f.Config.Translate)
		advise(key, "is not served: "+message, fix)
	}
	if key, found := flags.UsualConfigMap(f.source.Keys(translate.ConfigMap)); found && f.Config.Translate.ConfigMap.Name == "" {
		advise(key, "looks like the controller's settings, but is not used", fmt.Sprintf("give --configmap=%s/%s", key.Namespace, key.Name))
	}
	return advice
}
