package ingress

import (
	"slices"

	"lintel.dev/lintel/pkg/internal/finding"
	"lintel.dev/lintel/pkg/internal/model"
	"lintel.dev/lintel/pkg/internal/translate"
)

// state is how far an object has come on its way to the proxies.
type state string

const (
	// foreign is an object that is not served for its own sake: another class's Ingress, a ConfigMap, or none at all.
	foreign state = ""
	// waiting is one that a fetch, or some ready proxy, is still behind on.
	waiting state = "waiting"
	// refused is one of which translation applied nothing.
	refused state = "refused"
	// rejected is one of which some proxy cannot serve all.
	rejected state = "rejected"
	// served is one that every ready proxy has.
	served state = "served"
)

// outcome is what became of one object.
type outcome struct {
	state state
	// translated is the version that the rest is about, unless the object is foreign.
	translated translate.Object
	findings   []finding.Finding
	// rejections are the proxies' reasons, sorted.
	rejections []string
}

func (t *translation) outcome(key translate.Key) outcome {
	t.step.RLock()
	defer t.step.RUnlock()
	if !t.whole.Load() {
		return outcome{state: waiting}
	}
	o := outcome{findings: t.engine.Findings(key)}
	serving, ours := t.engine.Serving(key)
	if !ours {
		return o
	}
	o.translated = serving.Object

	everywhere := !serving.Pending
	for resource := range serving.Resources {
		verdict := t.proxies.Verdict(resource)
		everywhere = everywhere && verdict.Served
		for _, rejection := range verdict.Rejections {
			if concerns(rejection, key) {
				o.rejections = append(o.rejections, describe(rejection))
			}
		}
	}
	// One that has no hosts or backends is served once there is a proxy at all.
	if len(serving.Resources) == 0 {
		everywhere = everywhere && t.proxies.Verdict((&model.Settings{}).Key()).Served
	}
	slices.Sort(o.rejections)
	o.rejections = slices.Compact(o.rejections)

	switch {
	case slices.ContainsFunc(o.findings, func(f finding.Finding) bool { return f.Effect == finding.Refused }):
		o.state = refused
	case len(o.rejections) > 0:
		o.state = rejected
	case everywhere:
		o.state = served
	default:
		o.state = waiting
	}
	return o
}

// concerns keeps a neighbour's rejected route, on a shared host, from counting against an object.
func concerns(rejection model.Rejection, key translate.Key) bool {
	origin := rejection.Origin
	return origin.Name == "" || key == translate.Key{Kind: origin.Kind, Namespace: origin.Namespace, Name: origin.Name}
}

func describe(rejection model.Rejection) string {
	what := rejection.Origin.Field
	if what == "" {
		what = rejection.Key.String()
	}
	return what + ": a proxy cannot serve it: " + rejection.Reason
}
