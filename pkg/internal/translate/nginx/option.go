package nginx

import (
	"fmt"

	"lintel.dev/lintel/pkg/internal/finding"
	"lintel.dev/lintel/pkg/internal/translate/nginx/value"
)

// option declares an annotation, a ConfigMap key, or both. Parsing, findings,
// admission and the reference pages all come from it. Its feature must list it.
type option[T any] struct {
	name string
	// alias is an older spelling of an annotation, read when name is absent or empty.
	alias string
	in    carrier
	kind  value.Type[T]
	// fallback is the default, as a user would write it. Empty is T's zero value.
	fallback string
	risk     risk
	scope    scope
	onError  consequence
	// chars is the punctuation that an annotation may hold beside letters and
	// digits, while annotation validation is on. Empty checks nothing.
	chars string
	// tolerated is more punctuation, which ingress-nginx rejects and Lintel takes with a note.
	tolerated string
	// parsesEmpty hands an empty annotation to the type. Otherwise it counts as absent.
	parsesEmpty bool
	// overriddenBy names the annotation that spares an Ingress from a bad value of this ConfigMap key, if in is not both.
	overriddenBy string
	// unsupported is why Lintel cannot honour the option. In a feature that
	// protects, using it closes the routes concerned.
	unsupported string
	// doc is one or two sentences for the reference.
	doc string

	moot        bool
	listed      bool
	parsedValue T
}

// carrier says where an option is written.
type carrier uint8

const (
	annotation carrier = 1 << iota
	configMap
	// both is an annotation whose default is the ConfigMap key of the same name.
	both = annotation | configMap
)

// risk is compared with annotations-risk-level. Critical annotations are the
// snippets, which also need allow-snippet-annotations.
type risk uint8

const (
	low risk = iota
	medium
	high
	critical
)

var riskNames = []string{"Low", "Medium", "High", "Critical"}

func (r risk) String() string { return riskNames[r] }

// scope is how far an annotation reaches.
type scope uint8

const (
	perPath scope = iota
	perHost
	perBackend
	perProxy
)

// consequence is what a bad value does.
type consequence uint8

const (
	// useDefault reports the value and goes on as if it were absent.
	useDefault consequence = iota
	// closeRoutes makes the Ingress's paths answer 503. In the ConfigMap, it
	// closes every Ingress that does not override the key.
	closeRoutes
	// refuseIngress applies nothing of the Ingress, and keeps its paths closed.
	// In the ConfigMap it is useDefault, as it is with annotation validation
	// off, unless the feature protects.
	refuseIngress
)

// The punctuation that ingress-nginx allows in most of its annotations, for option.chars.
const (
	plainChars    = "-._~/: "
	urlChars      = "-._~/:,?&="
	regexChars    = `-._~/:^$[](){}*+?|&=\`
	variableChars = "-_${} "
)

// notNeeded declares an option that only tunes nginx itself. It is accepted with a note that gives the reason.
func notNeeded(name string, in carrier, reason string) declaration {
	return &option[string]{name: name, in: in, kind: value.Raw, doc: reason, moot: true}
}

// declaration is an option of any type.
type declaration interface {
	enlist(*feature) *entry
}

// entry is what the catalog keeps of an option.
type entry struct {
	name, alias      string
	in               carrier
	typeName, want   string
	fallback         string
	risk             risk
	scope            scope
	onError          consequence
	chars, tolerated string
	parsesEmpty      bool
	overriddenBy     string
	unsupported, doc string
	moot             bool
	feature          *feature
	parse            func(string) (any, error)
}

func (o *option[T]) enlist(f *feature) *entry {
	o.listed = true
	if o.fallback != "" {
		var err error
		if o.parsedValue, err = o.kind.Parse(o.fallback); err != nil {
			panic(fmt.Sprintf("nginx: the default of %s: %v", o.name, err))
		}
	}
	overriddenBy := o.overriddenBy
	if o.in == both {
		overriddenBy = o.name
	}
	return &entry{
		name: o.name, alias: o.alias, in: o.in, typeName: o.kind.Name, want: o.kind.Want, fallback: o.fallback,
		risk: o.risk, scope: o.scope, onError: o.onError, chars: o.chars, tolerated: o.tolerated,
		parsesEmpty: o.parsesEmpty, overriddenBy: overriddenBy,
		unsupported: o.unsupported, doc: o.doc, moot: o.moot, feature: f,
		parse: func(text string) (any, error) { return o.kind.Parse(text) },
	}
}

// written is an option as one object spells it.
type written struct {
	field finding.Field
	text  string
	// value is nil if the text is bad.
	value any
}

// values holds the options of one object, by name.
type values struct {
	object  finding.Object
	written map[string]written
}

// holder is where options are looked up: an Ingress, which sees the ConfigMap too, or the ConfigMap alone.
type holder interface {
	layers() (annotations, configMap *values)
}

// find returns the layer that gives the option a good value.
func (o *option[T]) find(h holder) (*values, written) {
	if !o.listed {
		panic("nginx: no feature lists the option " + o.name)
	}
	annotations, keys := h.layers()
	if annotations != nil && o.in&annotation != 0 {
		if w := annotations.written[o.name]; w.value != nil {
			return annotations, w
		}
	}
	if o.in&configMap != 0 {
		if w := keys.written[o.name]; w.value != nil {
			return keys, w
		}
	}
	return nil, written{}
}

// get returns the annotation, else the ConfigMap's value, else the default. Nobody may change it.
func (o *option[T]) get(h holder) T {
	v, _ := o.lookup(h)
	return v
}

// lookup is get, and also reports whether the value was written at all.
func (o *option[T]) lookup(h holder) (T, bool) {
	if layer, w := o.find(h); layer != nil {
		return w.value.(T), true
	}
	return o.parsedValue, false
}

// override is get, but gives the zero value for the default. It suits the model's fields whose zero means that default.
func (o *option[T]) override(h holder) T {
	var v T
	if layer, w := o.find(h); layer != nil {
		v = w.value.(T)
	}
	return v
}

// annotates reports whether the Ingress itself gives the option a good value.
func (o *option[T]) annotates(in *ingress) bool {
	layer, _ := o.find(in)
	return layer == &in.annotations
}

// failsOn reports whether the Ingress gives the option a bad value, which has been reported.
func (o *option[T]) failsOn(in *ingress) bool {
	w, present := in.annotations.written[o.name]
	return present && w.value == nil
}

// on returns the place that the option's value comes from, to make findings about it.
func (o *option[T]) on(h holder) place {
	if layer, w := o.find(h); layer != nil {
		return place{object: layer.object, field: w.field}
	}
	annotations, keys := h.layers()
	if annotations != nil && o.in&annotation != 0 {
		return place{object: annotations.object, field: annotations.written[o.name].field}
	}
	return place{object: keys.object, field: finding.Data(o.name)}
}
