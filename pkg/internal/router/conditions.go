package router

import (
	"net/url"

	"lintel.dev/lintel/pkg/internal/exchange"
	"lintel.dev/lintel/pkg/internal/model"
	"lintel.dev/lintel/pkg/internal/pattern"
)

// conditions are the parts of a match other than its path.
type conditions struct {
	method         string
	headers, query []valueMatch
}

type valueMatch struct {
	model.ValueMatch
	pattern *pattern.Pattern
}

// compileConditions returns nil if there are none.
func compileConditions(match model.Match) (*conditions, error) {
	if match.Method == "" && len(match.Headers)+len(match.Query) == 0 {
		return nil, nil
	}
	headers, err := compileValues(match.Headers)
	if err != nil {
		return nil, err
	}
	query, err := compileValues(match.Query)
	return &conditions{method: match.Method, headers: headers, query: query}, err
}

func compileValues(matches []model.ValueMatch) (compiled []valueMatch, err error) {
	compiled = make([]valueMatch, len(matches))
	for i, match := range matches {
		if compiled[i].ValueMatch = match; match.Pattern {
			if compiled[i].pattern, err = pattern.Compile(model.Pattern{Source: match.Value}); err != nil {
				return nil, err
			}
		}
	}
	return compiled, nil
}

func (c *conditions) met(request *exchange.Request) (bool, error) {
	if c.method != "" && c.method != request.Method {
		return false, nil
	}
	for _, header := range c.headers {
		if met, err := header.met(request.Header.Joined(header.Name), request.Header.Has(header.Name)); !met {
			return false, err
		}
	}
	if len(c.query) == 0 {
		return true, nil
	}
	query, _ := url.ParseQuery(string(request.Query)) // a broken pair does not spoil the others
	for _, parameter := range c.query {
		if met, err := parameter.met([]byte(query.Get(parameter.Name)), query.Has(parameter.Name)); !met {
			return false, err
		}
	}
	return true, nil
}

func (m valueMatch) met(value []byte, present bool) (bool, error) {
	if present && m.pattern != nil {
		return m.pattern.Match(value)
	}
	return present && string(value) == m.Value, nil
}
