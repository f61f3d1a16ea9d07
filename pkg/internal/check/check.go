package check

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	networkingv1 "k8s.io/api/networking/v1"

	"lintel.dev/lintel/pkg/internal/finding"
	"lintel.dev/lintel/pkg/internal/installation"
	"lintel.dev/lintel/pkg/internal/manifest"
	"lintel.dev/lintel/pkg/internal/routes"
	"lintel.dev/lintel/pkg/internal/translate"
	"lintel.dev/lintel/pkg/internal/version"
)

// Run checks an installation. A namespace, if given, limits which Ingresses are
// reported; their neighbours in other namespaces still count.
func Run(ctx context.Context, in *installation.Installation, namespace string) (*Report, error) {
	report := &Report{Version: version.String(), Source: in.Origin, Ingresses: []Subject{}, GatewayAPI: []Subject{}, Others: []Subject{}, Skipped: []Skipped{}}
	c := collector{in: in, served: map[finding.Object]bool{}}
	for _, controller := range in.Controllers {
		findings, claimed, err := in.Survey(ctx, controller)
		if err != nil {
			return nil, err
		}
		c.collect(controller, findings, claimed)
		report.Controllers = append(report.Controllers, describe(controller))
	}
	c.file(report, namespace)
	report.Summary = summarize(report)
	return report, nil
}

// file puts each subject in its part of the report.
func (c *collector) file(report *Report, namespace string) {
	outside := func(o finding.Object) bool { return namespace != "" && o.Namespace != "" && o.Namespace != namespace }
	reported := map[finding.Object]bool{}
	for _, subject := range c.subjects() {
		ours := (c.served[subject.Object] || subject.Verdict == Refused) && !outside(subject.Object)
		switch custom := manifest.Kinds[subject.Kind].Resource != ""; {
		case !custom && subject.Kind != translate.Ingress:
			report.Others = append(report.Others, subject)
		case custom && ours:
			subject.Verdict = gatewayVerdict(subject.Findings)
			report.GatewayAPI, reported[subject.Object] = append(report.GatewayAPI, subject), true
		case ours:
			report.Ingresses, reported[subject.Object] = append(report.Ingresses, subject), true
		}
	}
	for _, key := range routes.Objects(c.in.Source) {
		if !reported[key] && !outside(key) {
			reason, fix := routes.WhyUnclaimed(c.in.Source, key, c.in.Controllers[0].Config.Translate)
			report.Skipped = append(report.Skipped, Skipped{key, reason + "; " + fix})
		}
	}
}

func describe(c *installation.Controller) Controller {
	described := Controller{Object: c.Object, Version: c.Version, Class: c.Config.Translate.IngressClass}
	if name := c.Config.Translate.ConfigMap; name.Name != "" {
		described.ConfigMap = name.String()
	}
	return described
}

// collector gathers the findings of all controllers.
type collector struct {
	in       *installation.Installation
	findings []finding.Finding
	served   map[finding.Object]bool
}

func (c *collector) collect(controller *installation.Controller, findings []finding.Finding, claimed []translate.Key) {
	c.findings = slices.Concat(c.findings, controller.Findings, findings)
	for _, key := range claimed {
		c.served[key] = true
	}
}

// subjects returns every served Ingress and everything else that has findings, in order.
func (c *collector) subjects() []Subject {
	byObject := map[finding.Object][]Finding{}
	for key := range c.served {
		byObject[key] = []Finding{}
	}
	for _, f := range slices.Concat(c.in.Problems, c.locate()) {
		byObject[f.Object] = append(byObject[f.Object], Finding(f))
	}
	subjects := make([]Subject, 0, len(byObject))
	for _, key := range slices.SortedFunc(maps.Keys(byObject), finding.Object.Compare) {
		s := Subject{Object: key, Place: c.in.Locate(finding.Finding{Object: key}).Place, Verdict: Same, Findings: byObject[key]}
		slices.SortStableFunc(s.Findings, func(a, b Finding) int {
			return cmp.Or(verdictOf(b.Finding).compare(verdictOf(a.Finding)), b.Severity.Compare(a.Severity))
		})
		for _, f := range s.Findings {
			s.Verdict = slices.MaxFunc([]Verdict{s.Verdict, verdictOf(f.Finding)}, Verdict.compare)
		}
		if key.Kind == translate.Ingress {
			s.Hosts = hostsOf(c.ingress(key))
		}
		if s.Place.File == "" && key.Name != "" && len(s.Findings) > 0 { // It could not be read.
			s.Place = s.Findings[0].Place
		}
		subjects = append(subjects, s)
	}
	return subjects
}

// locate places the findings. Repositories seldom hold TLS Secrets, so files
// with no Secret at all get one note in place of a finding for each certificate.
func (c *collector) locate() []manifest.Located {
	withoutSecrets := c.in.FromFiles() && len(c.in.Source.Keys(translate.Secret)) == 0
	var (
		located []manifest.Located
		assumed bool
	)
	for _, f := range finding.Normalize(c.findings) {
		certificate := f.Object.Kind == translate.Ingress && strings.HasPrefix(string(f.Field), "spec.tls") || strings.Contains(string(f.Field), "certificateRefs")
		if withoutSecrets && f.Severity == finding.Unresolved && certificate && !strings.Contains(f.Message+f.Fix, translate.ReferenceGrant) {
			assumed = true
			continue
		}
		located = append(located, c.in.Locate(f))
	}
	if assumed {
		located = append(located, manifest.Located{Finding: finding.Finding{
			Severity: finding.Note, Message: "the files hold no Secrets, so the certificates were not checked",
		}})
	}
	return located
}

// ingress returns an empty Ingress for one that could not be read.
func (c *collector) ingress(key finding.Object) *networkingv1.Ingress {
	if object, err := c.in.Source.Get(key); err == nil {
		return object.(*networkingv1.Ingress)
	}
	return &networkingv1.Ingress{}
}

func hostsOf(ingress *networkingv1.Ingress) []string {
	var hosts []string
	for _, rule := range ingress.Spec.Rules {
		hosts = append(hosts, cmp.Or(rule.Host, "*"))
	}
	slices.Sort(hosts)
	return slices.Compact(hosts)
}
