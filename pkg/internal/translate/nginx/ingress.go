package nginx

import (
	"cmp"
	"slices"
	"strings"

	networkingv1 "k8s.io/api/networking/v1"

	"lintel.dev/lintel/pkg/internal/finding"
	"lintel.dev/lintel/pkg/internal/translate"
)

// ingress is one version of an Ingress of ours, parsed. It is the argument of
// the ingress hook. Later hooks may read it, but must report, resolve and
// close through their own argument.
type ingress struct {
	step
	key translate.Key
	// object is empty for the stand-in behind routes that no Ingress asked for.
	object      *networkingv1.Ingress
	annotations values
	notes       notes
	variables

	rules []rule
	// defaultPath stands for spec.defaultBackend.
	defaultPath *rulePath
	canary      bool
	// closed is why its routes answer 503. If it is refused too, nothing else of it counts.
	closed  string
	refused bool
}

func (in *ingress) layers() (annotations, configMap *values) { return &in.annotations, &in.config.keys }

// builtin reports whether this stands in for no Ingress, as on the catch-all
// host's own root. It has no annotations, and protections for Ingresses skip it.
func (in *ingress) builtin() bool { return in.key.Name == "" }

func builtinIngress(cfg *config) *ingress {
	return &ingress{step: step{config: cfg}, object: &networkingv1.Ingress{}}
}

func (in *ingress) at(field finding.Field) place { return place{object: in.key, field: field} }

// refs resolves the references of an Ingress.
func (s step) refs(in *ingress) resolver {
	return resolver{c: s.c, namespace: in.key.Namespace, anyNamespace: allowCrossNamespace.get(s.config)}
}

// close makes the Ingress's paths answer 503. The message gets that consequence appended.
func (in *ingress) close(f finding.Finding) {
	if in.canary {
		// Its traffic passes the protections of the main Ingress, not its own.
		if f.Severity != "" {
			f.Severity, f.Differs = finding.Warning, false
		}
		in.report(f)
		return
	}
	in.closed = cmp.Or(in.closed, in.reportLoss(f, finding.Closed, "the Ingress's paths answer 503"))
}

// refuse sets the whole Ingress aside, and keeps its paths closed.
func (in *ingress) refuse(f finding.Finding) {
	in.closed = cmp.Or(in.closed, in.reportLoss(f, finding.Refused, "the Ingress is refused"))
	in.refused = true
}

// ingressUnit parses an Ingress. Its result is nil for one that is absent or not ours.
type ingressUnit translate.Key

func (u ingressUnit) Translate(c *translate.Context) *ingress {
	key := translate.Key(u)
	object, err := translate.Get[*networkingv1.Ingress](c, key)
	if err != nil || !isOurs(c, object) {
		return nil
	}
	cfg := translate.Read(c, configUnit{})
	in := &ingress{step: step{c, cfg}, key: key, object: object, annotations: values{object: key}}
	in.canary = isCanary(object, c.Options())
	in.readRules()
	in.readAnnotations()
	for _, f := range cfg.catalog.features {
		if !in.refused {
			isolate(f, f.ingress, in, key, in.refuse)
		}
	}
	in.checkVariables(in.step, &cfg.variables)
	in.applyClosures()
	// The unit is over: a later hook that used its context would lose its findings and its reads.
	in.c = nil
	return in
}

func (in *ingress) applyClosures() {
	for _, closure := range in.config.closures {
		if in.closed == "" && !in.canary && in.annotations.written[closure.overriddenBy].value == nil {
			in.closed = closure.reason
			f := in.at("").differing().unresolved("its paths answer 503 because of "+closure.reason, "correct the controller's ConfigMap")
			f.Effect = finding.Closed
			if closure.reason != translate.ErrPending.Error() {
				in.report(f)
			}
		}
	}
}

// ingressesUnder returns our Ingresses that an index files under a term, oldest first.
func ingressesUnder(c *translate.Context, index *translate.Index, term translate.Term) []*ingress {
	var found []*ingress
	for _, key := range c.Lookup(index, term) {
		if in := translate.Read(c, ingressUnit(key)); in != nil {
			found = append(found, in)
		}
	}
	slices.SortFunc(found, byAge)
	return found
}

// byAge puts the oldest first and the undated last. Of equals, the greater namespace/name is first.
func byAge(a, b *ingress) int {
	first, second := a.object.CreationTimestamp.Time, b.object.CreationTimestamp.Time
	switch {
	case first.Equal(second):
		if a.key.Namespace == b.key.Namespace {
			return strings.Compare(b.key.Name, a.key.Name)
		}
		return strings.Compare(b.key.Namespace+"/", a.key.Namespace+"/")
	case first.IsZero():
		return 1
	case second.IsZero():
		return -1
	}
	return first.Compare(second)
}
