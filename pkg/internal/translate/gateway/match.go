package gateway

import (
	"cmp"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"k8s.io/utils/ptr"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"lintel.dev/lintel/pkg/internal/finding"
	"lintel.dev/lintel/pkg/internal/model"
	"lintel.dev/lintel/pkg/internal/pattern"
)

// match is one alternative of a rule.
type match struct {
	model.Match
	field finding.Field
	// rank is compared in order, the greater first: the kind of path, its length, the method, the headers, the query.
	rank [5]int
}

// The kinds of path, weakest first. The specification leaves the place of patterns open.
const (
	prefixPath = iota
	patternPath
	exactPath
)

// The types of match have the same names for paths, headers, queries and methods.
const (
	exactMatch   = "Exact"
	patternMatch = "RegularExpression"
)

func readMatches[M any](r ruleReader, out *rule, written []M, convert func(M) (match, error)) {
	if len(written) == 0 {
		written = make([]M, 1)
	}
	for i, each := range written {
		m, err := convert(each)
		if m.field = out.field.Child("matches").Index(i); err != nil {
			r.drop(out, unsupported(m.field, "correct it", "%v", err))
			continue
		}
		m.rank[3], m.rank[4] = len(m.Headers), len(m.Query)
		out.matches = append(out.matches, m)
	}
}

func httpMatch(written gatewayv1.HTTPRouteMatch) (m match, err error) {
	path := ptr.Deref(written.Path, gatewayv1.HTTPPathMatch{})
	if m, err = pathMatch(ptr.Deref(path.Type, gatewayv1.PathMatchPathPrefix), ptr.Deref(path.Value, "/")); err != nil {
		return m, err
	}
	if written.Method != nil {
		m.Method, m.rank[2] = string(*written.Method), 1
	}
	for _, header := range written.Headers {
		if m.Headers, err = addValueMatch(m.Headers, strings.ToLower(string(header.Name)), header.Type, header.Value); err != nil {
			return m, err
		}
	}
	for _, parameter := range written.QueryParams {
		if m.Query, err = addValueMatch(m.Query, string(parameter.Name), parameter.Type, parameter.Value); err != nil {
			return m, err
		}
	}
	return m, nil
}

func pathMatch(how gatewayv1.PathMatchType, text string) (m match, err error) {
	if how == gatewayv1.PathMatchRegularExpression {
		m.Path.Type, m.rank[0], m.rank[1] = model.PathPattern, patternPath, len(text)
		m.Path.Value, err = wholePattern(text)
		return m, err
	}
	// Requests are compared decoded.
	if m.Path.Value, err = url.PathUnescape(text); err != nil || !strings.HasPrefix(text, "/") {
		return m, fmt.Errorf("%q is not a path", text)
	}
	switch how {
	case gatewayv1.PathMatchExact:
		m.Path.Type, m.rank[0] = model.PathExact, exactPath
	case gatewayv1.PathMatchPathPrefix:
		m.Path.Type, m.Path.Value = model.PathSegments, cmp.Or(strings.TrimRight(m.Path.Value, "/"), "/")
	default:
		return m, fmt.Errorf("the type %q is not supported", how)
	}
	m.rank[1] = len(m.Path.Value)
	return m, nil
}

func grpcMatch(written gatewayv1.GRPCRouteMatch) (m match, err error) {
	call := ptr.Deref(written.Method, gatewayv1.GRPCMethodMatch{})
	service, method := ptr.Deref(call.Service, ""), ptr.Deref(call.Method, "")
	const anyName = "[^/]+"
	m.rank[1], m.rank[2] = len("/"+service), len(method)
	switch how := ptr.Deref(call.Type, exactMatch); {
	case how == patternMatch:
		m.Path.Type = model.PathPattern
		m.Path.Value, err = wholePattern("/(?:" + cmp.Or(service, anyName) + ")/(?:" + cmp.Or(method, anyName) + ")")
	case how != exactMatch:
		err = fmt.Errorf("the type %q is not supported", how)
	case method == "":
		m.Path = model.PathMatch{Type: model.PathSegments, Value: "/" + service}
	case service == "":
		m.Path = model.PathMatch{Type: model.PathPattern, Value: "^/" + anyName + "/" + regexp.QuoteMeta(method) + "$"}
	default:
		m.Path, m.rank[0] = model.PathMatch{Type: model.PathExact, Value: "/" + service + "/" + method}, exactPath
	}
	for _, header := range written.Headers {
		if err == nil {
			m.Headers, err = addValueMatch(m.Headers, strings.ToLower(string(header.Name)), header.Type, header.Value)
		}
	}
	return m, err
}

// addValueMatch adds a condition, unless there is one for that name already: only the first counts.
func addValueMatch[T ~string](list []model.ValueMatch, name string, how *T, text string) ([]model.ValueMatch, error) {
	if slices.ContainsFunc(list, func(earlier model.ValueMatch) bool { return earlier.Name == name }) {
		return list, nil
	}
	switch kind := ptr.Deref(how, exactMatch); kind {
	case exactMatch:
		return append(list, model.ValueMatch{Name: name, Value: text}), nil
	case patternMatch:
		source, err := wholePattern(text)
		return append(list, model.ValueMatch{Name: name, Value: source, Pattern: true}), err
	default:
		return nil, fmt.Errorf("the type %q is not supported", kind)
	}
}

// wholePattern anchors a pattern at both ends. It must compile alone too, or "a)|(b" would escape the anchors.
func wholePattern(source string) (string, error) {
	whole := "^(?:" + source + ")$"
	for _, each := range []string{source, whole} {
		if _, err := pattern.Compile(model.Pattern{Source: each}); err != nil {
			return "", fmt.Errorf("%.80q is not a regular expression: %w", source, err)
		}
	}
	return whole, nil
}
