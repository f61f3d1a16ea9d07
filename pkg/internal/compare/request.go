package compare

import (
	"net/http"
	"net/url"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"lintel.dev/lintel/pkg/internal/filter/cors"
	"lintel.dev/lintel/pkg/internal/model"
	"lintel.dev/lintel/pkg/internal/routes"
)

// Request has no body. With no scheme in its URL, it is sent over each that both sides have.
type Request struct {
	Method string
	URL    *url.URL
}

func (r Request) String() string { return r.Method + " " + r.URL.String() }

// safe reports whether a method is one that must change nothing.
func safe(method string) bool {
	return method == http.MethodGet || method == http.MethodHead || method == http.MethodOptions
}

// requestList keeps the first of equal requests, in order.
type requestList struct {
	requests []Request
	seen     map[[4]string]bool
}

// add reports whether the target is one that can be sent.
func (l *requestList) add(method, scheme, host, target string) bool {
	parsed, err := url.ParseRequestURI(target)
	if err != nil || !strings.HasPrefix(target, "/") || !httpguts.ValidHostHeader(host) {
		return false
	}
	if l.seen == nil {
		l.seen = map[[4]string]bool{}
	}
	if key := [4]string{method, scheme, host, target}; !l.seen[key] {
		l.seen[key] = true
		parsed.Scheme, parsed.Host = scheme, host
		l.requests = append(l.requests, Request{method, parsed})
	}
	return true
}

// FromRules derives requests for each rule: first its own path, and after all
// of those the paths at its edges, where two routers are most likely to part.
func FromRules(rules []routes.Rule) []Request {
	var list requestList
	for _, rule := range rules {
		list.add(http.MethodGet, "", rule.ExampleHost(), rule.ExamplePath())
	}
	for _, rule := range rules {
		host, path := rule.ExampleHost(), rule.ExamplePath()
		if slices.ContainsFunc(rule.Filters, func(f model.Filter) bool { return f.Kind == cors.Config{}.Kind() }) {
			list.add(http.MethodOptions, "", host, path)
		}
		stem := strings.TrimSuffix(path, "/")
		edges := []string{"/", stem + "/lintel-compare"}
		if stem != "" {
			edges = append(edges, stem, stem+"/", stem+"-lintel-compare", strings.ToUpper(stem))
		}
		for _, edge := range edges {
			list.add(http.MethodGet, "", host, edge)
		}
	}
	return list.requests
}
