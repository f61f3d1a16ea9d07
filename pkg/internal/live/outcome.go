package live

import (
	"slices"

	"lintel.dev/lintel/pkg/internal/finding"
	"lintel.dev/lintel/pkg/internal/model"
	"lintel.dev/lintel/pkg/internal/translate"
)

// State is how far an object has come on its way to the proxies.
type State string

const (
	// Foreign is an object that is not served for its own sake: another class's Ingress, a ConfigMap, or none at all.
	Foreign State = ""
	// Waiting is one that a fetch or some ready proxy is still behind on, or that has no ready proxy.
	Waiting State = "waiting"
	// Refused is one of which translation applied nothing.
	Refused State = "refused"
	// Rejected is one of which some proxy cannot serve all.
	Rejected State = "rejected"
	// Served is one that every ready proxy has.
	Served State = "served"
)

// Outcome is what became of one object.
type Outcome struct {
	State State
	// Serving is empty for a foreign object.
	translate.Serving
	Findings []finding.Finding
	// Rejections are the proxies' reasons, sorted.
	Rejections []string
	// Underway means that a fetch or a ready proxy is behind, and so that there will soon be news.
	Underway bool
}

// Outcome returns what has become of an object so far.
func (t *Translation) Outcome(key translate.Key) Outcome {
	t.step.RLock()
	defer t.step.RUnlock()
	if !t.whole.Load() {
		return Outcome{State: Waiting, Underway: true}
	}
	serving, ours := t.Engine.Serving(key)
	o := Outcome{Serving: serving, Findings: t.Engine.Findings(key), Underway: serving.Pending}
	if !ours {
		return o
	}

	// One that has no hosts or backends is served once there is a proxy at all.
	everywhere := !serving.Pending && (len(serving.Resources) > 0 || t.hasProxies(""))
	for resource := range serving.Resources {
		verdict := t.proxies.Verdict(resource)
		if !verdict.Served {
			everywhere = false
			o.Underway = o.Underway || t.hasProxies(resource.Group)
		}
		for _, rejection := range verdict.Rejections {
			if concerns(rejection, key) {
				o.Rejections = append(o.Rejections, describe(rejection))
			}
		}
	}
	slices.Sort(o.Rejections)
	o.Rejections = slices.Compact(o.Rejections)

	switch {
	case slices.ContainsFunc(o.Findings, func(f finding.Finding) bool { return f.Effect == finding.Refused }):
		o.State = Refused
	case len(o.Rejections) > 0:
		o.State = Rejected
	case everywhere:
		o.State = Served
	default:
		o.State = Waiting
	}
	return o
}

// hasProxies goes by the settings, which every group has and which seldom change.
func (t *Translation) hasProxies(group string) bool {
	return t.proxies.Verdict((&model.Settings{Group: group}).Key()).Served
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
