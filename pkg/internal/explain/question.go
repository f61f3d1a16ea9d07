package explain

import (
	"fmt"
	"net/netip"
	"strings"

	"golang.org/x/net/http/httpguts"

	"lintel.dev/lintel/pkg/internal/dataplane"
	"lintel.dev/lintel/pkg/internal/model"
)

// Question is a request as a user describes it.
type Question struct {
	Method, URL string
	Header      []dataplane.HeaderField
	Client      netip.Addr
}

// pose keeps the URL's path byte for byte, since how it is normalised is part of the answer.
func (q Question) pose(entries []model.Entry) (posed dataplane.Question, scheme string, err error) {
	scheme, rest, found := strings.Cut(q.URL, "://")
	if !found || strings.ContainsAny(scheme, "/?") {
		scheme, rest = "http", q.URL
	}
	scheme = strings.ToLower(scheme)
	rest, _, _ = strings.Cut(rest, "#")
	end := strings.IndexAny(rest+"/", "/?")
	posed = dataplane.Question{Method: q.Method, Host: rest[:end], Target: "/" + strings.TrimPrefix(rest[end:], "/"), Client: q.Client}
	for _, field := range q.Header {
		if strings.EqualFold(field.Name, "Host") {
			posed.Host = field.Value
		} else {
			posed.Header = append(posed.Header, field)
		}
	}
	protocol := map[string]model.ListenerProtocol{"http": model.ListenHTTP, "https": model.ListenHTTPS}[scheme]
	switch {
	case protocol == "" || posed.Host == "" || strings.Contains(posed.Host, "@"):
		return posed, "", fmt.Errorf("%q is not a URL like https://shop.example/cart", q.URL)
	case !httpguts.ValidHeaderFieldName(q.Method): // Both are tokens.
		return posed, "", fmt.Errorf("%q is not a method", q.Method)
	}
	for listener := range resources[*model.Listener](entries, model.KindListener, "") {
		if listener.Protocol == protocol {
			posed.Listener = listener.Name
		}
	}
	return posed, scheme, nil
}
