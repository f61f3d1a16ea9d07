package accesslog

import (
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"lintel.dev/lintel/pkg/internal/exchange"
	"lintel.dev/lintel/pkg/internal/model"
	"lintel.dev/lintel/pkg/internal/vars"
)

// Escape says how the values of variables are written.
type Escape string

const (
	// EscapeDefault writes quotes, backslashes and all but printable ASCII as
	// \xHH, and an unset variable as a dash.
	EscapeDefault Escape = ""
	// EscapeJSON makes values fit between the quotes of a JSON string.
	EscapeJSON Escape = "json"
	// EscapeNone writes values as they are.
	EscapeNone Escape = "none"
)

// escapes holds the replacement of each byte that has one.
type escapes [256]string

var escapeTables = map[Escape]*escapes{
	EscapeDefault: newEscapes(func(b byte) string {
		if b < ' ' || b > '~' || b == '"' || b == '\\' {
			return fmt.Sprintf(`\x%02X`, b)
		}
		return ""
	}),
	EscapeJSON: newEscapes(func(b byte) string {
		short := map[byte]string{'"': `\"`, '\\': `\\`, '\n': `\n`, '\r': `\r`, '\t': `\t`, '\b': `\b`, '\f': `\f`}[b]
		if short == "" && b < ' ' {
			return fmt.Sprintf(`\u%04X`, b)
		}
		return short
	}),
	EscapeNone: {},
}

func newEscapes(replacement func(byte) string) *escapes {
	var table escapes
	for b := range table {
		table[b] = replacement(byte(b))
	}
	return &table
}

// apply escapes line from start on.
func (e *escapes) apply(line []byte, start int) []byte {
	for start < len(line) && e[line[start]] == "" {
		start++
	}
	end := len(line)
	if start == end {
		return line
	}
	// The escaped text is built behind the raw one, and then moved over it.
	for _, b := range line[start:end] {
		if e[b] == "" {
			line = append(line, b)
		} else {
			line = append(line, e[b]...)
		}
	}
	return append(line[:start], line[end:]...)
}

// neverUnset are the built-in variables that nginx logs as nothing, and not as
// a dash, when they are empty. So it does with those that a snippet defines.
var neverUnset = []string{
	"proxy_alternative_upstream_name", "namespace", "ingress_name", "service_name", "service_port", "location_path",
	"request", "req_id", "is_args", "https", "http2", "connection_upgrade",
}

type format struct {
	parts   []part
	escapes *escapes
}

// part is text, followed by a variable unless value is nil.
type part struct {
	text  string
	value vars.Appender
	dash  bool
}

func compileFormat(template model.Template, escape Escape) (format, error) {
	f := format{escapes: escapeTables[escape]}
	if f.escapes == nil {
		return f, fmt.Errorf("unknown escaping %q", escape)
	}
	text := ""
	for _, from := range template {
		text += from.Text
		name := from.Variable
		if name == "" {
			continue
		}
		value := vars.Lookup(name)
		if name == "time_local" || name == "time_iso8601" {
			value = oncePerSecond(value)
		}
		dash := escape == EscapeDefault && vars.Builtin(name) && !slices.Contains(neverUnset, name)
		f.parts, text = append(f.parts, part{text, value, dash}), ""
	}
	f.parts = append(f.parts, part{text: text + "\n"})
	return f, nil
}

func (f format) appendLine(line []byte, x *exchange.Exchange) []byte {
	for i := range f.parts {
		p := &f.parts[i]
		if line = append(line, p.text...); p.value == nil {
			continue
		}
		start := len(line)
		if line = p.value(line, x); len(line) > start {
			line = f.escapes.apply(line, start)
		} else if p.dash {
			line = append(line, '-')
		}
	}
	return line
}

// oncePerSecond spares formatting the time, which is the dearest part of a line.
func oncePerSecond(clock vars.Appender) vars.Appender {
	type stamp struct {
		second int64
		text   []byte
	}
	var latest atomic.Pointer[stamp]
	return func(dst []byte, x *exchange.Exchange) []byte {
		s, second := latest.Load(), time.Now().Unix()
		if s == nil || s.second != second {
			s = &stamp{second, clock(nil, x)}
			latest.Store(s)
		}
		return append(dst, s.text...)
	}
}
