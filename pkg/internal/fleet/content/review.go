package content

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"knative.dev/pkg/apis"

	"lintel.dev/lintel/pkg/apis/fleet/v1alpha1"
	"lintel.dev/lintel/pkg/internal/finding"
)

const (
	// reviewBytes bounds what one review translates, so that it ends well within a webhook's time.
	reviewBytes = 4 * v1alpha1.MaxManifestBytes
	maxSamples  = 16
	maxListed   = 16
	// exampleSite stands for $(site.name) where the values are for no site in particular.
	exampleSite = "example"
)

// Review checks a Bundle as a whole: with its own values and overrides, and for
// some of the sites that it selects. What is wrong for only some sites is a
// warning, since it stops only those. Each site is checked again when its turn comes.
func Review(ctx context.Context, bundle *v1alpha1.Bundle, sites []*v1alpha1.Site) *apis.FieldError {
	if errs := bundle.Validate(ctx); errs != nil {
		return errs
	}
	t, errs := Compile(&bundle.Spec.Content)
	if errs != nil {
		return errs.ViaField("spec")
	}
	r := reviewer{template: t, faulty: map[string]bool{}, said: map[string]bool{}}
	r.checkValues(ctx)
	r.checkSites(ctx, sites)
	r.checkUse()
	return r.errs.ViaField("spec")
}

type reviewer struct {
	template *Template
	errs     *apis.FieldError
	// faulty has the digests of the variants that were translated.
	faulty   map[string]bool
	said     map[string]bool
	bytes    int
	warnings int
	faults   int
}

func (r *reviewer) checkValues(ctx context.Context) {
	if v, err := r.template.variant(exampleSite, nil, nil); err == nil {
		r.report(r.check(ctx, v), "manifests", "", apis.ErrorLevel)
	}
	for i, override := range r.template.content.Overrides {
		if v, err := r.template.variant(cmp.Or(override.Site, exampleSite), nil, []int{i}); err == nil && r.hasRoom() {
			r.report(r.check(ctx, v), fmt.Sprintf("overrides[%d]", i), "", apis.ErrorLevel)
		}
	}
}

func (r *reviewer) checkSites(ctx context.Context, sites []*v1alpha1.Site) {
	selected := slices.DeleteFunc(slices.Clone(sites), func(s *v1alpha1.Site) bool { return !s.IsWelcome() || !r.template.Selects(s.Labels) })
	if len(selected) == 0 {
		r.say("it selects no Site", "siteSelector", apis.WarningLevel)
		return
	}
	slices.SortFunc(selected, func(a, b *v1alpha1.Site) int { return cmp.Compare(a.Name, b.Name) })
	found := make([][]finding.Finding, len(selected))
	for i, site := range selected {
		v, err := r.template.For(site.Name, site.Labels)
		if err != nil {
			found[i] = []finding.Finding{{Severity: finding.Warning, Message: err.Error()}}
			continue
		}
		if r.hasRoom() {
			found[i] = r.check(ctx, v)
		}
	}
	// A Bundle that no sample of its sites can take is at fault itself, unless its own values show otherwise.
	level := apis.ErrorLevel
	if r.anyValid() {
		level = apis.WarningLevel
	}
	for i, site := range selected {
		r.report(found[i], "manifests", "for site "+site.Name+": ", level)
	}
}

func (r *reviewer) anyValid() bool {
	for _, faulty := range r.faulty {
		if !faulty {
			return true
		}
	}
	return false
}

// checkUse catches a misspelt name, which would leave a site with the default.
func (r *reviewer) checkUse() {
	warn := func(values map[string]string, field string) {
		for _, name := range slices.Sorted(maps.Keys(values)) {
			if _, used := slices.BinarySearch(r.template.references, valuePrefix+name); !used {
				r.say(fmt.Sprintf("no manifest has $(values.%s)", name), field, apis.WarningLevel)
			}
		}
	}
	warn(r.template.content.Values, "values")
	for i, override := range r.template.content.Overrides {
		warn(override.Values, fmt.Sprintf("overrides[%d].values", i))
	}
}

func (r *reviewer) hasRoom() bool { return len(r.faulty) < maxSamples && r.bytes < reviewBytes }

// check returns nothing for a variant that it has seen.
func (r *reviewer) check(ctx context.Context, v Variant) []finding.Finding {
	digest := v.Digest("")
	if _, checked := r.faulty[digest]; checked {
		return nil
	}
	manifests, err := v.Render()
	if err != nil {
		r.faulty[digest] = true
		return []finding.Finding{{Severity: finding.Invalid, Message: err.Error()}}
	}
	for _, m := range manifests {
		r.bytes += len(m.Raw)
	}
	found := findings(ctx, manifests)
	r.faulty[digest] = slices.ContainsFunc(found, func(f finding.Finding) bool { return f.Severity == finding.Invalid })
	return found
}

func (r *reviewer) report(found []finding.Finding, field, prefix string, faultLevel apis.DiagnosticLevel) {
	for _, f := range found {
		message := describe(f)
		if r.said[message] {
			continue
		}
		r.said[message] = true
		if f.Severity == finding.Invalid {
			r.say(prefix+message, field, faultLevel)
		} else {
			r.say(prefix+message, field, apis.WarningLevel)
		}
	}
}

func (r *reviewer) say(message, field string, level apis.DiagnosticLevel) {
	count := &r.faults
	if level == apis.WarningLevel {
		count = &r.warnings
	}
	if *count++; *count <= maxListed {
		r.errs = r.errs.Also(apis.ErrGeneric(message, field).At(level))
	}
}
