package explain

import (
	"fmt"
	"reflect"
	"strings"

	"lintel.dev/lintel/pkg/internal/filter/chain"
	"lintel.dev/lintel/pkg/internal/model"
)

// settingsOf shows a filter's configuration on one line, so that a new filter needs no code here.
func settingsOf(f model.Filter) string {
	config, err := chain.Decode(f)
	if err != nil {
		return err.Error()
	}
	return fieldsOf(reflect.ValueOf(config))
}

// fieldsOf lists the fields that are set, under their names in the model.
func fieldsOf(value reflect.Value) string {
	var parts []string
	for field, content := range value.Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		switch {
		case !field.IsExported() || content.IsZero():
		case content.Kind() == reflect.Bool:
			parts = append(parts, name)
		case name == "":
			parts = append(parts, show(content))
		default:
			parts = append(parts, name+"="+show(content))
		}
	}
	return strings.Join(parts, " ")
}

func show(value reflect.Value) string {
	if value.Kind() == reflect.Pointer && !value.IsNil() {
		value = value.Elem()
	}
	if text, ok := reflect.TypeAssert[fmt.Stringer](value); ok {
		return text.String()
	}
	switch value.Kind() {
	case reflect.Struct:
		return "{" + fieldsOf(value) + "}"
	case reflect.Slice:
		items := make([]string, value.Len())
		for i := range items {
			items[i] = show(value.Index(i))
		}
		return "[" + strings.Join(items, ", ") + "]"
	default:
		return fmt.Sprint(value)
	}
}
