package accel

import (
	"bytes"
	"slices"

	"lintel.dev/lintel/pkg/internal/exchange"
)

// carriedFields is a variable, which no template can name, that holds the
// fields of a redirecting response as lines of "name:value".
const carriedFields = "fields carried over a redirect"

// carriedNames describe the download, which the first backend knows better
// than the one that stores it.
var carriedNames = []string{"Content-Type", "Content-Disposition", "Set-Cookie", "Cache-Control", "Expires", "Accept-Ranges"}

func carry(x *exchange.Exchange) {
	lines := slices.Clone(x.Variable(carriedFields))
	for _, field := range x.Response.Header.Fields() {
		if slices.ContainsFunc(carriedNames, field.Is) {
			lines = append(append(append(append(lines, field.Name...), ':'), field.Value...), '\n')
		}
	}
	x.Vars.Set(carriedFields, lines)
}

// restore adds the carried fields to the final response. That keeps its own
// content type, if it has one.
func restore(x *exchange.Exchange) {
	header := &x.Response.Header
	for line := range bytes.Lines(x.Variable(carriedFields)) {
		name, value, _ := bytes.Cut(line[:len(line)-1], []byte{':'})
		if field := (exchange.Field{Name: name, Value: value}); !field.Is("Content-Type") || !header.Has("Content-Type") {
			header.Append(field)
		}
	}
}
