// Package content turns a Bundle's content into each site's manifests, and checks them with the translator.
package content

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"knative.dev/pkg/apis"

	"lintel.dev/lintel/pkg/apis/fleet/v1alpha1"
)

const (
	siteName    = "site.name"
	labelPrefix = "site.labels."
	valuePrefix = "values."
)

// placeholder leaves $(POD_NAME) and nginx's variables alone. A doubled $ stands for itself.
var placeholder = regexp.MustCompile(`(\$?)\$\(((?:site|values)\.[^()"\\]*)(\)?)`)

// Template is content that is ready to be rendered for any site. It is safe for concurrent use.
type Template struct {
	content  *v1alpha1.Content
	selector labels.Selector
	// manifests are JSON, cut at the placeholders. JSON can have those only
	// inside strings, where an escaped value cannot be anything but text.
	manifests [][]piece
	// references are the distinct placeholders, sorted.
	references []string
	// forSite and selectors index the overrides. The latter is in their order.
	forSite   map[string][]int
	selectors []overrideSelector
}

// piece is literal JSON, and the placeholder that follows it, if any.
type piece struct {
	text      []byte
	reference string
}

type overrideSelector struct {
	labels.Selector
	index int
}

// Compile reads content. The Template keeps it, so the caller must not change it.
func Compile(content *v1alpha1.Content) (*Template, *apis.FieldError) {
	t := &Template{content: content, forSite: map[string][]int{}}
	var errs *apis.FieldError
	var err error
	if t.selector, err = metav1.LabelSelectorAsSelector(&content.SiteSelector); err != nil {
		errs = apis.ErrGeneric(err.Error(), "siteSelector")
	}
	defined := map[string]bool{}
	for name := range content.Values {
		defined[name] = true
	}
	for i, override := range content.Overrides {
		for name := range override.Values {
			defined[name] = true
		}
		if override.Selector == nil {
			t.forSite[override.Site] = append(t.forSite[override.Site], i)
		} else if selector, err := metav1.LabelSelectorAsSelector(override.Selector); err != nil {
			errs = errs.Also(apis.ErrGeneric(err.Error(), "selector").ViaFieldIndex("overrides", i))
		} else {
			t.selectors = append(t.selectors, overrideSelector{selector, i})
		}
	}
	for i, manifest := range content.Manifests {
		if err := t.add(manifest.Raw, defined); err != nil {
			errs = errs.Also(apis.ErrGeneric(err.Error(), apis.CurrentField).ViaFieldIndex("manifests", i))
		}
	}
	if errs != nil {
		return nil, errs
	}
	slices.Sort(t.references)
	t.references = slices.Compact(t.references)
	return t, nil
}

func (t *Template) add(raw []byte, defined map[string]bool) error {
	text, err := canonical(raw)
	if err != nil {
		return err
	}
	var pieces []piece
	start := 0
	for _, at := range placeholder.FindAllSubmatchIndex(text, -1) {
		if escaped := at[3] > at[2]; escaped {
			pieces, start = append(pieces, piece{text: text[start:at[0]]}), at[0]+1
			continue
		}
		reference := string(text[at[4]:at[5]])
		name, isValue := strings.CutPrefix(reference, valuePrefix)
		switch closed := at[7] > at[6]; {
		case !closed:
			return fmt.Errorf("$(%.80s lacks its closing bracket", reference)
		case isValue && !defined[name]:
			return fmt.Errorf("$(%.80s) has no value; give it one in spec.values, or write $$( for the text itself", reference)
		case !isValue && reference != siteName && !strings.HasPrefix(reference, labelPrefix):
			return fmt.Errorf("$(%.80s) is not known; write $(site.name) or $(site.labels.KEY), or $$( for the text itself", reference)
		}
		pieces, start = append(pieces, piece{text[start:at[0]], reference}), at[1]
		t.references = append(t.references, reference)
	}
	t.manifests = append(t.manifests, append(pieces, piece{text: text[start:]}))
	return nil
}

// canonical returns one object as JSON with no needless escapes, and without what the cluster that it was copied from wrote.
func canonical(raw []byte) ([]byte, error) {
	var object unstructured.Unstructured
	if err := utiljson.Unmarshal(raw, &object.Object); err != nil {
		return nil, errors.New("this is not an object")
	}
	switch {
	case object.IsList():
		return nil, errors.New("this is a list; write each of its items as a manifest")
	case object.GetAPIVersion() == "" || object.GetKind() == "" || object.GetName() == "":
		return nil, errors.New("an object needs apiVersion, kind and metadata.name")
	case placeholder.MatchString(object.GetAPIVersion() + " " + object.GetKind()):
		return nil, errors.New("apiVersion and kind cannot differ from site to site")
	}
	delete(object.Object, "status")
	for _, field := range []string{"uid", "resourceVersion", "generation", "creationTimestamp", "managedFields"} {
		unstructured.RemoveNestedField(object.Object, "metadata", field)
	}
	if key := keyWithPlaceholder(object.Object); key != "" {
		return nil, fmt.Errorf("the key %.80q has a placeholder, but only values may", key)
	}
	return json.Marshal(object.Object)
}

func keyWithPlaceholder(node any) string {
	var children []any
	switch node := node.(type) {
	case []any:
		children = node
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(node)) {
			if placeholder.MatchString(key) {
				return key
			}
			children = append(children, node[key])
		}
	}
	for _, child := range children {
		if key := keyWithPlaceholder(child); key != "" {
			return key
		}
	}
	return ""
}
