package variables

import (
	"bytes"

	"lintel.dev/lintel/pkg/internal/exchange"
	"lintel.dev/lintel/pkg/internal/model"
	"lintel.dev/lintel/pkg/internal/pattern"
	"lintel.dev/lintel/pkg/internal/vars"
)

// Map tries its keys, then its patterns in order, and else gives Default.
type Map struct {
	// Keys are in lower case, and match in any.
	Keys map[string]model.Template `json:"keys,omitempty"`
	// Hostnames makes "*.example.com" and "www.example.*" wildcards. The longest
	// of the first kind wins, then the longest of the second.
	Hostnames bool           `json:"hostnames,omitempty"`
	Patterns  []PatternCase  `json:"patterns,omitempty"`
	Default   model.Template `json:"default,omitempty"`
}

// PatternCase gives a value, in which its groups may be used. As in nginx, an
// empty subject matches no pattern.
type PatternCase struct {
	Pattern model.Pattern  `json:"pattern"`
	Value   model.Template `json:"value,omitempty"`
}

type compiledMap struct {
	keys      map[string]vars.Text
	hostnames bool
	patterns  []compiledCase
	fallback  vars.Text
}

type compiledCase struct {
	pattern *pattern.Pattern
	value   vars.Text
}

func (m *Map) compile() (table, error) {
	compiled := &compiledMap{keys: make(map[string]vars.Text, len(m.Keys)), hostnames: m.Hostnames, fallback: vars.Compile(m.Default)}
	for key, value := range m.Keys {
		compiled.keys[key] = vars.Compile(value)
	}
	for _, from := range m.Patterns {
		p, err := pattern.Compile(from.Pattern)
		if err != nil {
			return nil, err
		}
		compiled.patterns = append(compiled.patterns, compiledCase{p, vars.Compile(from.Value)})
	}
	return compiled.lookup, nil
}

func (m *compiledMap) lookup(x *exchange.Exchange, subject []byte) []byte {
	if m.hostnames {
		subject = bytes.TrimSuffix(subject, []byte("."))
	}
	if value, found := m.byKey(bytes.ToLower(subject)); found {
		return value.Expand(x)
	}
	if len(subject) == 0 {
		return m.fallback.Expand(x)
	}
	for _, c := range m.patterns {
		found, err := c.pattern.Capture(x, subject)
		if err != nil {
			x.Err = err
			return nil
		}
		if found {
			return c.value.Expand(x)
		}
	}
	return m.fallback.Expand(x)
}

func (m *compiledMap) byKey(key []byte) (vars.Text, bool) {
	const longestHostname = 255
	value, found := m.keys[string(key)]
	if !m.hostnames || len(key) > longestHostname {
		return value, found
	}
	for i := 0; i < len(key) && !found; i++ {
		if key[i] == '.' {
			value, found = m.keys["*"+string(key[i:])]
		}
	}
	for i := len(key) - 1; i >= 0 && !found; i-- {
		if key[i] == '.' {
			value, found = m.keys[string(key[:i])+".*"]
		}
	}
	return value, found
}
