package explain

import (
	"fmt"
	"net/netip"
	"net/url"
	"strings"

	"golang.org/x/net/http/httpguts"

	"lintel.dev/lintel/pkg/internal/dataplane"
)

// Question is a request as a user describes it.
type Question struct {
	Method, URL string
	Header      []dataplane.HeaderField
	Client      netip.Addr
	// Gateway, as NAMESPACE/NAME, says whose own proxies get the request. Empty is whichever has a rule for it.
	Gateway string
}

// posed is a Question that has been read.
type posed struct {
	dataplane.Question
	scheme string
	// port is that of the URL, or empty.
	port string
}

// pose keeps the URL's path byte for byte, since how it is normalised is part of the answer.
func (q Question) pose() (posed, error) {
	scheme, rest, found := strings.Cut(q.URL, "://")
	if !found || strings.ContainsAny(scheme, "/?") {
		scheme, rest = "http", q.URL
	}
	rest, _, _ = strings.Cut(rest, "#")
	end := strings.IndexAny(rest+"/", "/?")
	p := posed{
		Question: dataplane.Question{Method: q.Method, Host: rest[:end], Target: "/" + strings.TrimPrefix(rest[end:], "/"), Client: q.Client},
		scheme:   strings.ToLower(scheme),
		port:     (&url.URL{Host: rest[:end]}).Port(),
	}
	for _, field := range q.Header {
		if strings.EqualFold(field.Name, "Host") {
			p.Host = field.Value
		} else {
			p.Header = append(p.Header, field)
		}
	}
	switch {
	case p.scheme != "http" && p.scheme != "https" || p.Host == "" || strings.Contains(p.Host, "@"):
		return p, fmt.Errorf("%q is not a URL like https://shop.example/cart", q.URL)
	case !httpguts.ValidHeaderFieldName(q.Method): // Both are tokens.
		return p, fmt.Errorf("%q is not a method", q.Method)
	}
	return p, nil
}
