package vars

import (
	"net/url"
	"strings"

	"lintel.dev/lintel/pkg/internal/exchange"
	"lintel.dev/lintel/pkg/internal/model"
)

// CompileURL is Compile for a URL, or for a query if it starts with "?". The
// groups and $uri hold decoded text, which is escaped so that it cannot change
// the URL's structure.
func CompileURL(template model.Template) Text {
	text := Compile(template)
	inQuery := false
	for i, part := range template {
		inQuery = inQuery || strings.Contains(part.Text, "?")
		if !isDecoded(part.Variable) {
			continue
		}
		decoded := Text{parts: []Appender{text.parts[i]}}
		if inQuery {
			text.parts[i] = func(dst []byte, x *exchange.Exchange) []byte {
				return append(dst, queryEscapes.Replace(url.QueryEscape(string(decoded.Expand(x))))...)
			}
		} else {
			text.parts[i] = func(dst []byte, x *exchange.Exchange) []byte {
				return exchange.AppendEscapedPath(dst, decoded.Expand(x))
			}
		}
	}
	return text
}

// queryEscapes brings Go's escaping in line with nginx's, which leaves alone what has no meaning in a value.
var queryEscapes = strings.NewReplacer("+", "%20", "%2F", "/", "%3A", ":", "%40", "@", "%2C", ",", "%3D", "=")

func isDecoded(variable string) bool {
	return len(variable) == 1 && '1' <= variable[0] && variable[0] <= '9' || variable == "uri"
}
