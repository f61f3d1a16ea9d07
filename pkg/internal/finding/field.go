package finding

import (
	"strconv"
	"strings"
)

// Field is a path within an object, written as the API server writes it:
// spec.rules[0].host, or metadata.annotations[example.com/name].
type Field string

// Annotation is the field of the annotation with this full name.
func Annotation(name string) Field { return Field("metadata.annotations").Key(name) }

// Data is the field of a ConfigMap's or Secret's key.
func Data(key string) Field { return Field("data").Key(key) }

// Child descends into a struct.
func (f Field) Child(name string) Field { return f + "." + Field(name) }

// Index descends into a list.
func (f Field) Index(i int) Field { return f.Key(strconv.Itoa(i)) }

// Key descends into a map.
func (f Field) Key(key string) Field { return f + "[" + Field(key) + "]" }

// Steps splits the path into its names, keys and list positions, for finding it in a document.
func (f Field) Steps() []string {
	var steps []string
	for rest := string(f); rest != ""; rest = strings.TrimPrefix(rest, ".") {
		var step string
		if inner, bracketed := strings.CutPrefix(rest, "["); bracketed {
			step, rest, _ = strings.Cut(inner, "]")
		} else if end := strings.IndexAny(rest, ".["); end >= 0 {
			step, rest = rest[:end], rest[end:]
		} else {
			step, rest = rest, ""
		}
		steps = append(steps, step)
	}
	return steps
}
