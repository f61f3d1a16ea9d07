package script

import (
	"bytes"
	"encoding/hex"
	"fmt"
	"strings"

	"lintel.dev/lintel/pkg/internal/exchange"
	"lintel.dev/lintel/pkg/internal/model"
	"lintel.dev/lintel/pkg/internal/vars"
)

// text is a template in pieces, so that groups can be treated apart.
type text []piece

type piece struct {
	value  vars.Text
	escape bool
}

func verbatim(template model.Template) text { return text{{value: vars.Compile(template)}} }

// escapingGroups percent-encodes $1 to $9 for a request whose path was decoded,
// so that a group of that path cannot add a parameter to a query.
func escapingGroups(template model.Template) text {
	var t text
	for _, part := range template {
		group := len(part.Variable) == 1 && '1' <= part.Variable[0] && part.Variable[0] <= '9'
		t = append(t, piece{value: vars.Compile(model.Template{part}), escape: group})
	}
	return t
}

func (t text) expand(x *exchange.Exchange) []byte {
	if len(t) == 1 && !t[0].escape {
		return t[0].value.Expand(x)
	}
	rawPath, _, _ := bytes.Cut(x.Request.Target, []byte("?"))
	decoded := bytes.ContainsAny(rawPath, "%+")
	return x.Build(func(dst []byte) []byte {
		for _, piece := range t {
			if piece.escape && decoded {
				dst = appendEscapedArgument(dst, piece.value.Expand(x))
			} else {
				dst = piece.value.Append(dst, x)
			}
		}
		return dst
	})
}

func appendEscapedArgument(dst, value []byte) []byte {
	for _, b := range value {
		if b <= ' ' || b >= 0x7f || strings.IndexByte("\"#%&+;<>?\\^`{|}", b) >= 0 {
			dst = fmt.Appendf(dst, "%%%02X", b)
		} else {
			dst = append(dst, b)
		}
	}
	return dst
}

// unescapeLocation decodes what nginx decodes in the target of a redirecting
// rewrite: the printable characters after "%", up to the first "?".
func unescapeLocation(location []byte) []byte {
	decoded := make([]byte, 0, len(location))
	for len(location) > 0 && !bytes.HasSuffix(decoded, []byte("?")) {
		next, length := location[0], 1
		if next == '%' && len(location) >= 3 {
			var b [1]byte
			if _, err := hex.Decode(b[:], location[1:3]); err == nil && '%' < b[0] && b[0] < 0x7f {
				next, length = b[0], 3
			}
		}
		decoded, location = append(decoded, next), location[length:]
	}
	return append(decoded, location...)
}
