package work

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"

	"lintel.dev/lintel/pkg/internal/apply"
	"lintel.dev/lintel/pkg/internal/overview"
)

// pending says what stands between an applied release and its being served, or why it never will be. Both are empty if it is.
func (p *progress) pending(r release, current *overview.Overview) (waiting string, refusal error) {
	switch {
	case !p.passed:
		return "it is not applied yet", nil
	case current == nil:
		return "the site's controller has published no status", nil
	case current == p.outdated:
		return "the site's controller has not reported on the change", nil
	}
	stamps := current.Census.Stamps
	served, held := sets.New(stamps.Served...), sets.New(slices.Concat(stamps.Served, stamps.Waiting)...)
	failures := map[string]string{}
	for _, failure := range stamps.Failed {
		failures[failure.Stamp] = failure.Reason
		held.Insert(failure.Stamp)
	}

	replaced := p.replaced.Clone()
	for _, object := range r.Objects {
		ref, stamp := apply.RefOf(object), stampOf(object)
		replaced.Delete(stamp)
		reason, failed := failures[stamp]
		switch {
		case failed:
			return "", fmt.Errorf("%s cannot be served: %s", ref, reason)
		case waiting != "", stamp == "", served.Has(stamp):
		case held.Has(stamp):
			waiting = fmt.Sprintf("not every proxy serves %s", ref)
		case alwaysHeld(object):
			waiting = fmt.Sprintf("the site's controller has not seen %s; does it watch that kind and namespace?", ref)
		}
	}
	if waiting != "" {
		return waiting, nil
	}
	if held.HasAny(replaced.UnsortedList()...) {
		return "the site's controller still has an object that was changed or removed", nil
	}
	// What a change takes away has no stamp to wait for.
	if i := slices.IndexFunc(current.Proxies, func(proxy overview.Proxy) bool { return proxy.Group == "" && proxy.State == overview.Behind }); i >= 0 {
		return fmt.Sprintf("the proxy %s is behind", current.Proxies[i].Name), nil
	}
	return unreadyWorkload(p.result), nil
}

// alwaysHeld reports whether the controller reads every object of this kind.
func alwaysHeld(object *unstructured.Unstructured) bool {
	kind := object.GroupVersionKind()
	return isRoute(object) || kind.Group == "" && kind.Kind == "Service" || kind.Group == "edge.lintel.dev" || kind.Group == gatewayGroup && kind.Kind != "GatewayClass"
}

// unreadyWorkload names one whose pods are not all up to date and available. Their start would pass for errors of the change.
func unreadyWorkload(result apply.Result) string {
	for _, outcome := range result {
		if outcome.Live == nil || outcome.Ref.Group != "apps" {
			continue
		}
		number := func(fields ...string) int64 {
			value, _, _ := unstructured.NestedInt64(outcome.Live.Object, fields...)
			return value
		}
		wanted, ready := number("spec", "replicas"), min(number("status", "updatedReplicas"), number("status", "availableReplicas"))
		switch outcome.Ref.Kind {
		case "Deployment", "StatefulSet":
			wanted = max(wanted, number("status", "replicas"))
		case "DaemonSet":
			wanted, ready = number("status", "desiredNumberScheduled"), min(number("status", "updatedNumberScheduled"), number("status", "numberAvailable"))
		default:
			continue
		}
		if ready < wanted || number("status", "observedGeneration") < outcome.Live.GetGeneration() {
			return fmt.Sprintf("%s is not rolled out", outcome.Ref)
		}
	}
	return ""
}
