package nginx

import (
	"slices"

	"lintel.dev/lintel/pkg/internal/model"
)

// notes carries values from one hook to later ones, at most one of each type.
// Give each value a type of its own.
type notes []any

// remember stores a value, in place of any other of its type.
func remember[T any](n *notes, v T) {
	*n = append(slices.DeleteFunc(*n, func(old any) bool { _, same := old.(T); return same }), v)
}

// recall returns the value of a type.
func recall[T any](n notes) (T, bool) { return firstOfType[T](n) }

// filters are those of a resource that is being built, still typed.
type filters []model.FilterConfig

func (f *filters) add(config model.FilterConfig) { *f = append(*f, config) }

// set adds a filter in place of all others of its kind.
func (f *filters) set(config model.FilterConfig) {
	f.remove(config.Kind())
	f.add(config)
}

func (f *filters) remove(kind string) {
	*f = slices.DeleteFunc(*f, func(config model.FilterConfig) bool { return config.Kind() == kind })
}

// filterOf returns the first filter of a type.
func filterOf[T model.FilterConfig](f filters) (T, bool) { return firstOfType[T](f) }

func (f filters) encode() []model.Filter {
	var encoded []model.Filter
	for _, config := range f {
		encoded = append(encoded, model.NewFilter(config))
	}
	return encoded
}

func firstOfType[T, E any](list []E) (T, bool) {
	for _, element := range list {
		if found, ok := any(element).(T); ok {
			return found, true
		}
	}
	var none T
	return none, false
}
