package exchange

import (
	"bytes"
	"iter"
	"slices"
)

// Field is one header line, in its sender's spelling.
type Field struct {
	Name, Value []byte
}

// Is reports whether the field has that name, in any letter case. A receiver by
// value would be copied for each comparison.
func (f *Field) Is(name string) bool { return len(f.Name) == len(name) && sameName(f.Name, name) }

// sameName is not generic, so that Is stays small enough to be inlined.
//
//go:noinline
func sameName(a []byte, b string) bool { return string(a) == b || EqualFold(a, b) }

// Header is an ordered list of fields. Names are compared without regard to
// case. The slices that it returns last as long as the exchange, and must not
// be written to.
type Header struct {
	fields []Field
	text   []byte
}

// Fields returns the fields in order. A caller may replace their values.
func (h *Header) Fields() []Field { return h.fields }

// Lookup returns the first value of a name.
func (h *Header) Lookup(name string) ([]byte, bool) {
	for i := range h.fields {
		if h.fields[i].Is(name) {
			return h.fields[i].Value, true
		}
	}
	return nil, false
}

// Get returns the first value of a name, or nil.
func (h *Header) Get(name string) []byte {
	value, _ := h.Lookup(name)
	return value
}

// Has reports whether the name is present.
func (h *Header) Has(name string) bool {
	_, found := h.Lookup(name)
	return found
}

// Values yields each value of a name.
func (h *Header) Values(name string) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for _, field := range h.fields {
			if field.Is(name) && !yield(field.Value) {
				return
			}
		}
	}
}

// Joined returns all values of a name as one list.
func (h *Header) Joined(name string) []byte {
	separator := ", "
	if EqualFold(name, "Cookie") {
		separator = "; "
	}
	var joined []byte
	for i := range h.fields {
		switch field := &h.fields[i]; {
		case !field.Is(name):
		case joined == nil:
			joined = slices.Clip(field.Value)
		default:
			joined = append(append(joined, separator...), field.Value...)
		}
	}
	return joined
}

// HasToken reports whether the comma-separated values of a name hold a token.
func (h *Header) HasToken(name, token string) bool {
	for i := range h.fields {
		if h.fields[i].Is(name) && ListHas(h.fields[i].Value, token) {
			return true
		}
	}
	return false
}

// ListHas reports whether a comma-separated list holds a token, in any case.
func ListHas[T Text](list []byte, token T) bool {
	for len(list) > 0 {
		var item []byte
		item, list, _ = bytes.Cut(list, []byte{','})
		if EqualFold(bytes.Trim(item, " \t"), token) {
			return true
		}
	}
	return false
}

// Add appends a copy of a field. Bytes that could end the line are
// percent-encoded, so any text is safe here.
func (h *Header) Add(name string, value []byte) { add(h, name, value) }

// AddString is Add for a string.
func (h *Header) AddString(name, value string) { add(h, name, value) }

// Set replaces all fields of a name with one.
func (h *Header) Set(name string, value []byte) {
	h.Del(name)
	add(h, name, value)
}

// SetString is Set for a string.
func (h *Header) SetString(name, value string) {
	h.Del(name)
	add(h, name, value)
}

// Append adds a field that is known to be valid and to outlive the exchange's
// use of it, with no copy.
func (h *Header) Append(field Field) { h.fields = append(h.fields, field) }

// Del removes all fields of a name.
func (h *Header) Del(name string) {
	h.DelFunc(func(field Field) bool { return field.Is(name) })
}

// DelFunc removes the fields for which drop holds.
func (h *Header) DelFunc(drop func(Field) bool) {
	kept := h.fields[:0] // slices.DeleteFunc would move each caller's closure to the heap
	for _, field := range h.fields {
		if !drop(field) {
			kept = append(kept, field)
		}
	}
	h.fields = kept
}

// Clear removes all fields. Values that were handed out stay valid.
func (h *Header) Clear() { h.fields = h.fields[:0] }

// CopyFrom appends copies of another header's fields.
func (h *Header) CopyFrom(other *Header) {
	for _, field := range other.fields {
		add(h, field.Name, field.Value)
	}
}

func add[N, V Text](h *Header, name N, value V) {
	start := len(h.text)
	h.text = appendEscaped(h.text, name, &tokenByte)
	middle := len(h.text)
	h.text = appendEscaped(h.text, value, &valueByte)
	end := len(h.text)
	h.fields = append(h.fields, Field{Name: h.text[start:middle:middle], Value: h.text[middle:end:end]})
}

// recycled returns an empty header on the same memory, unless that grew large.
func (h *Header) recycled() Header {
	if cap(h.text) > maxPooledBytes || cap(h.fields) > maxPooledFields {
		return Header{}
	}
	return Header{fields: h.fields[:0], text: h.text[:0]}
}
