package manifest

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync"

	"go.yaml.in/yaml/v3"

	"lintel.dev/lintel/pkg/internal/finding"
	"lintel.dev/lintel/pkg/internal/spelling"
	"lintel.dev/lintel/pkg/internal/translate"
)

// decoder fills one typed object from a YAML tree, by the API server's rules.
// Going through JSON instead would lose the lines, and stop at the first mistake.
type decoder struct {
	*reader
	key             translate.Key
	tolerateUnknown bool
	refused         bool
}

// decodeObject reports whether the object is free of mistakes that the API server refuses.
func (d *decoder) decodeObject(node *yaml.Node, object translate.Object) bool {
	d.decode(node, reflect.ValueOf(object).Elem(), "")
	return !d.refused
}

func (d *decoder) decode(node *yaml.Node, target reflect.Value, field finding.Field) {
	got := shapeOf(node)
	if got == shapeNull {
		target.SetZero()
		return
	}
	if target.Kind() == reflect.Pointer {
		target.Set(reflect.New(target.Type().Elem()))
		target = target.Elem()
	}
	if want := shapeFor(target, got); got != want {
		d.refuseShape(node, field, got, want)
		return
	}
	switch got {
	case shapeMapping:
		d.decodeMapping(node, target, field)
	case shapeList:
		target.Set(reflect.MakeSlice(target.Type(), len(node.Content), len(node.Content)))
		for i, item := range node.Content {
			d.decode(resolve(item), target.Index(i), field.Index(i))
		}
	default:
		if message, fix := decodeScalar(node, got, target); message != "" {
			d.refuseField(node, field, message, fix)
		}
	}
}

func (d *decoder) decodeMapping(node *yaml.Node, target reflect.Value, field finding.Field) {
	if target.Kind() == reflect.Map {
		target.Set(reflect.MakeMapWithSize(target.Type(), len(node.Content)/2))
		d.warnOfRepeats(node, field.Key)
		for key, value := range entries(node) {
			element := reflect.New(target.Type().Elem()).Elem()
			d.decode(value, element, field.Key(key.Value))
			target.SetMapIndex(reflect.ValueOf(key.Value).Convert(target.Type().Key()), element)
		}
		return
	}
	child := field.Child
	if field == "" {
		child = func(name string) finding.Field { return finding.Field(name) }
	}
	d.warnOfRepeats(node, child)
	known := fieldsOf(target.Type())
	for key, value := range entries(node) {
		path := child(key.Value)
		if index, ok := known[key.Value]; !ok {
			d.reportUnknown(key, path, known)
		} else if path != "status" && path != "metadata.managedFields" { // Large, and of no use to routing.
			into := target.FieldByIndex(index)
			into.SetZero()
			d.decode(value, into, path)
		}
	}
}

var structFields sync.Map // reflect.Type -> map[string][]int

// fieldsOf indexes a struct's fields by their JSON names.
func fieldsOf(t reflect.Type) map[string][]int {
	if cached, ok := structFields.Load(t); ok {
		return cached.(map[string][]int)
	}
	fields := map[string][]int{}
	for field := range t.Fields() {
		if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name != "" {
			fields[name] = field.Index
		} else if field.Anonymous {
			for name, index := range fieldsOf(field.Type) {
				fields[name] = slices.Concat(field.Index, index)
			}
		}
	}
	structFields.Store(t, fields)
	return fields
}

func (d *decoder) reportUnknown(key *yaml.Node, field finding.Field, known map[string][]int) {
	if d.tolerateUnknown {
		d.report(key, finding.Finding{Field: field, Severity: finding.Warning, Message: "is not a field that Lintel knows, and is passed over"})
		return
	}
	fix := "check its indentation; the fields here are " + strings.Join(slices.Sorted(maps.Keys(known)), ", ")
	if meant, near := spelling.Closest(key.Value, maps.Keys(known)); near {
		fix = "write " + meant
	} else if key.Value == "serviceName" || key.Value == "servicePort" {
		fix = "write service.name and service.port.number or service.port.name"
	}
	d.refuseField(key, field, "is not a field of "+d.key.Kind, fix)
}

// warnOfRepeats follows kubectl, which takes the last of two equal keys. Charts often repeat a label harmlessly.
func (d *decoder) warnOfRepeats(mapping *yaml.Node, child func(string) finding.Field) {
	earlier := map[string]*yaml.Node{} // With no size given, a small one stays on the stack.
	for i := 0; i < len(mapping.Content); i += 2 {
		key, value := mapping.Content[i], mapping.Content[i+1]
		if first := earlier[key.Value]; first != nil && (value.Kind != yaml.ScalarNode || value.Value != first.Value) {
			d.report(key, finding.Finding{
				Field: child(key.Value), Severity: finding.Warning,
				Message: "is given twice, and only this later value counts",
				Fix:     fmt.Sprintf("remove it here or at line %d", d.place(first).Line),
			})
		}
		earlier[key.Value] = value
	}
}

func (d *decoder) refuseShape(node *yaml.Node, field finding.Field, got, want shape) {
	var fix string
	switch {
	case got == shapeMapping && len(node.Content) > 0 && node.Content[0].Kind == yaml.MappingNode:
		fix = renderFirst
	case want == shapeText && (got == shapeNumber || got == shapeBoolean) && d.key.Kind != translate.Secret:
		fix = fmt.Sprintf("put it in quotes: %q", node.Value)
	case want == shapeText:
		fix = "put it in quotes"
	case got == shapeText && node.Style != 0 && (want == shapeNumber || want == shapeBoolean):
		fix = "remove the quotes"
	case want == shapeList:
		fix = `start each item with "- "`
	case want == shapeMapping:
		fix = `write indented "key: value" lines below it`
	default:
		fix = "write " + string(want)
	}
	d.refuseField(node, field, fmt.Sprintf("is %s, and the API server takes only %s", got, want), fix)
}

func (d *decoder) refuse(node *yaml.Node, message, fix string) { d.refuseField(node, "", message, fix) }

func (d *decoder) refuseField(node *yaml.Node, field finding.Field, message, fix string) {
	d.refused = true
	d.report(node, finding.Finding{Field: field, Severity: finding.Invalid, Effect: finding.Refused, Message: message, Fix: fix})
}

func (d *decoder) report(node *yaml.Node, f finding.Finding) {
	f.Object = d.key
	d.problems = append(d.problems, Located{f, d.place(node)})
}
