package content

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"

	"lintel.dev/lintel/pkg/apis/fleet/v1alpha1"
)

// maxRenderedBytes leaves an Assignment well below what etcd stores.
const maxRenderedBytes = 2 * v1alpha1.MaxManifestBytes

// Selects reports whether the content is for a site with these labels.
func (t *Template) Selects(siteLabels map[string]string) bool {
	return t.selector.Matches(labels.Set(siteLabels))
}

// Variant is a Template with one site's values. It is cheap until it is rendered.
type Variant struct {
	template *Template
	// values go with the template's references.
	values []string
}

// For looks up a site's values, and fails if one is missing.
func (t *Template) For(name string, siteLabels map[string]string) (Variant, error) {
	overrides := slices.Clone(t.forSite[name])
	for _, selector := range t.selectors {
		if selector.Matches(labels.Set(siteLabels)) {
			overrides = append(overrides, selector.index)
		}
	}
	slices.Sort(overrides)
	return t.variant(name, siteLabels, overrides)
}

func (t *Template) variant(name string, siteLabels map[string]string, overrides []int) (Variant, error) {
	v := Variant{template: t, values: make([]string, len(t.references))}
	for i, reference := range t.references {
		var found bool
		if key, isLabel := strings.CutPrefix(reference, labelPrefix); isLabel {
			if v.values[i], found = siteLabels[key]; !found {
				return Variant{}, fmt.Errorf("$(%s) has no value; give the Site that label", reference)
			}
		} else if reference == siteName {
			v.values[i] = name
		} else if v.values[i], found = t.value(strings.TrimPrefix(reference, valuePrefix), overrides); !found {
			return Variant{}, fmt.Errorf("$(%s) has no value for this site; give it one in spec.values or spec.overrides", reference)
		}
	}
	return v, nil
}

func (t *Template) value(name string, overrides []int) (value string, found bool) {
	for _, i := range slices.Backward(overrides) {
		if value, found = t.content.Overrides[i].Values[name]; found {
			return value, true
		}
	}
	value, found = t.content.Values[name]
	return value, found
}

// Digest is equal for the variants of one Template that render alike, given the same salt.
func (v Variant) Digest(salt string) string {
	hash := sha256.New()
	fmt.Fprintf(hash, "%q %q", salt, v.values)
	return hex.EncodeToString(hash.Sum(nil)[:10])
}

// Render returns the manifests. It fails if the values make them too large.
func (v Variant) Render() ([]runtime.RawExtension, error) {
	escaped := map[string][]byte{}
	for i, reference := range v.template.references {
		quoted, err := json.Marshal(v.values[i])
		if err != nil {
			return nil, err
		}
		escaped[reference] = quoted[1 : len(quoted)-1]
	}
	manifests, size := make([]runtime.RawExtension, len(v.template.manifests)), 0
	for i, pieces := range v.template.manifests {
		for _, piece := range pieces {
			value := escaped[piece.reference]
			if size += len(piece.text) + len(value); size > maxRenderedBytes {
				return nil, fmt.Errorf("with their values, the manifests are larger than %d KiB; split the Bundle", maxRenderedBytes>>10)
			}
			manifests[i].Raw = append(append(manifests[i].Raw, piece.text...), value...)
		}
	}
	return manifests, nil
}
