package v1alpha1

import (
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"knative.dev/pkg/apis"
)

const (
	// MaxManifestBytes bounds a Bundle's manifests as JSON, and also its values. The hub stores a copy for each site.
	MaxManifestBytes = 256 << 10
	// maxSoak is as long as a site goes on judging a change.
	maxSoak = 24 * time.Hour
)

var (
	_ apis.Defaultable = (*Bundle)(nil)
	_ apis.Validatable = (*Bundle)(nil)

	valueName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9_.-]{0,62}$`)
)

// Validate reports the faults of the spec's own fields. What the manifests say is for the hub to check.
func (b *Bundle) Validate(context.Context) *apis.FieldError {
	return b.Spec.Content.validate().Also(b.Spec.Rollout.validate().ViaField("rollout")).ViaField("spec")
}

func (c *Content) validate() *apis.FieldError {
	errs := validSelector(&c.SiteSelector).ViaField("siteSelector").Also(validValues(c.Values))
	manifests, values := 0, sizeOfValues(c.Values)
	for _, manifest := range c.Manifests {
		manifests += len(manifest.Raw)
	}
	for i, override := range c.Overrides {
		errs = errs.Also(override.validate().ViaFieldIndex("overrides", i))
		values += sizeOfValues(override.Values)
	}
	if len(c.Manifests) == 0 {
		errs = errs.Also(apis.ErrMissingField("manifests"))
	}
	for field, size := range map[string]int{"manifests": manifests, "values": values} {
		if size > MaxManifestBytes {
			errs = errs.Also(apis.ErrInvalidValue(fmt.Sprint(size, " bytes"), field,
				fmt.Sprintf("the limit is %d KiB; split the Bundle", MaxManifestBytes>>10)))
		}
	}
	return errs
}

func (o Override) validate() *apis.FieldError {
	errs := validValues(o.Values).Also(validSelector(o.Selector).ViaField("selector"), oneOf(o.Site != "", o.Selector != nil, "site", "selector"))
	if o.Site != "" && len(validation.IsDNS1123Label(o.Site)) > 0 {
		errs = errs.Also(apis.ErrInvalidValue(fmt.Sprintf("%.80q", o.Site), "site", "write the name of a Site"))
	}
	return errs
}

func (r *Rollout) validate() *apis.FieldError {
	errs := within(r.Soak, 0, "soak").Also(within(r.Deadline, time.Second, "deadline"))
	names, share := []string{RestWave}, int32(0)
	for i, wave := range r.Waves {
		faults := within(wave.Soak, 0, "soak").Also(
			validSelector(wave.Selector).ViaField("selector"), oneOf(wave.Selector != nil, wave.Percent != nil, "selector", "percent"))
		name := wave.name(i)
		if slices.Contains(names, name) || len(validation.IsDNS1123Label(name)) > 0 {
			faults = faults.Also(apis.ErrInvalidValue(fmt.Sprintf("%q", name), "name",
				fmt.Sprintf("give each wave a name of its own, in lower-case letters, digits and hyphens, other than %q", RestWave)))
		}
		names = append(names, name)
		switch {
		case share == 100:
			faults = faults.Also(apis.ErrGeneric("no site is left for this wave, since an earlier one has percent: 100", apis.CurrentField))
		case wave.Percent != nil && *wave.Percent <= share:
			faults = faults.Also(apis.ErrInvalidValue(*wave.Percent, "percent", fmt.Sprintf("a share includes the earlier waves, so write more than %d", share)))
		case wave.Percent != nil:
			share = *wave.Percent
		}
		errs = errs.Also(faults.ViaFieldIndex("waves", i))
	}
	return errs
}

func validValues(values map[string]string) (errs *apis.FieldError) {
	for _, name := range slices.Sorted(maps.Keys(values)) {
		if !valueName.MatchString(name) {
			errs = errs.Also(apis.ErrInvalidKeyName(fmt.Sprintf("%.80s", name), "values", "write up to 63 letters, digits and _.-"))
		}
	}
	return errs
}

func sizeOfValues(values map[string]string) (size int) {
	for name, value := range values {
		size += len(name) + len(value)
	}
	return size
}

func validSelector(selector *metav1.LabelSelector) *apis.FieldError {
	if _, err := metav1.LabelSelectorAsSelector(selector); err != nil {
		return apis.ErrGeneric(err.Error(), apis.CurrentField)
	}
	return nil
}

func oneOf(first, second bool, fields ...string) *apis.FieldError {
	switch {
	case first && second:
		return apis.ErrMultipleOneOf(fields...)
	case !first && !second:
		return apis.ErrMissingOneOf(fields...)
	}
	return nil
}

func within(d *metav1.Duration, least time.Duration, field string) *apis.FieldError {
	if d != nil && (d.Duration < least || d.Duration > maxSoak) {
		return apis.ErrInvalidValue(d.Duration, field, fmt.Sprintf("write from %v to 24h", least))
	}
	return nil
}
