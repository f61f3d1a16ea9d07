package nginx

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"lintel.dev/lintel/pkg/internal/exchange"
	"lintel.dev/lintel/pkg/internal/filter/responseheaders"
	"lintel.dev/lintel/pkg/internal/finding"
	"lintel.dev/lintel/pkg/internal/headeredit"
	"lintel.dev/lintel/pkg/internal/model"
	"lintel.dev/lintel/pkg/internal/translate/nginx/value"
)

// readCustomHeaders closes the Ingress over any fault, since such headers are mostly there to protect.
func readCustomHeaders(in *ingress) {
	reference := customHeaders.get(in)
	if reference == "" {
		return
	}
	at := customHeaders.on(in)
	name, err := value.FullReference.Parse(reference)
	if err != nil {
		in.close(at.invalid(err.Error(), "write namespace/name"))
		return
	}
	data, err := in.refs(in).acrossNamespaces().configMap(name)
	if err != nil {
		in.close(at.failed(err))
		return
	}
	var edits customResponseEdits
	for _, header := range slices.Sorted(maps.Keys(data)) {
		text := data[header]
		switch {
		case !slices.Contains(allowedResponseHeaders.get(in), header) || !exchange.ValidToken(header):
			in.close(at.unresolved(fmt.Sprintf("%s sets the header %s, which is not allowed", name, value.Quote(header)),
				"add it, in the same letter case, to "+allowedResponseHeaders.name+" in the controller's ConfigMap"))
		case text == "" || strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r > '~' }):
			in.close(at.unresolved(fmt.Sprintf("%s gives %s the value %s", name, header, value.Quote(text)),
				"write one line of printable ASCII, with no line break at its end"))
		case responseheaders.Framing(header):
			in.report(framingWarning(at, header))
		default:
			edits = append(edits, headeredit.Edit{Op: headeredit.Set, Name: header, Value: model.Literal(strings.TrimSpace(text))})
		}
	}
	if len(edits) > 0 {
		remember(&in.notes, edits)
	}
}

func framingWarning(at place, header string) finding.Finding {
	return at.differing().warning(header+" says where a response ends, and only the proxy may set it", "remove that entry")
}
