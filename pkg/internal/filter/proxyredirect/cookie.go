package proxyredirect

import (
	"bytes"
	"slices"

	"lintel.dev/lintel/pkg/internal/exchange"
	"lintel.dev/lintel/pkg/internal/model"
	"lintel.dev/lintel/pkg/internal/pattern"
)

// CookieFlags changes the attributes of the cookie called Name, in any case, or
// of those whose names match Pattern.
type CookieFlags struct {
	Name    string         `json:"name,omitempty"`
	Pattern *model.Pattern `json:"pattern,omitempty"`
	// Set holds attributes as they are to be sent, such as "SameSite=Lax".
	Set []string `json:"set,omitempty"`
	// Remove holds the names of attributes.
	Remove []string `json:"remove,omitempty"`
}

type flagRule struct {
	CookieFlags
	pattern *pattern.Pattern
}

func compileFlags(from []CookieFlags) ([]flagRule, error) {
	compiled := make([]flagRule, len(from))
	for i, flags := range from {
		compiled[i].CookieFlags = flags
		if flags.Pattern != nil {
			var err error
			if compiled[i].pattern, err = pattern.Compile(*flags.Pattern); err != nil {
				return nil, err
			}
		}
	}
	return compiled, nil
}

func (r flagRule) matches(name []byte) (bool, error) {
	if r.pattern != nil {
		return r.pattern.Match(name)
	}
	return exchange.EqualFold(name, r.Name), nil
}

func (r flagRule) apply(attributes [][]byte) [][]byte {
	attributes = slices.DeleteFunc(attributes, func(attribute []byte) bool {
		return slices.ContainsFunc(r.Remove, func(name string) bool { return exchange.EqualFold(nameOf(attribute), name) })
	})
	for _, text := range r.Set {
		set := []byte(text)
		at := slices.IndexFunc(attributes, func(attribute []byte) bool { return exchange.EqualFold(nameOf(attribute), nameOf(set)) })
		if at < 0 {
			attributes = append(attributes, set)
		} else {
			attributes[at] = set
		}
	}
	return attributes
}

type cookieRules struct {
	domains, paths rules
	flags          []flagRule
}

func (c cookieRules) rewrite(x *exchange.Exchange, line []byte) ([]byte, error) {
	parts := bytes.Split(line, []byte{';'})
	for i := range parts {
		parts[i] = bytes.TrimSpace(parts[i])
	}
	cookie, attributes := parts[0], parts[1:]
	changed, err := c.rewriteScope(x, attributes)
	if err != nil {
		return nil, err
	}
	for _, flags := range c.flags {
		found, err := flags.matches(nameOf(cookie))
		if err != nil {
			return nil, err
		}
		if found {
			attributes, changed = flags.apply(attributes), true
			break
		}
	}
	if !changed {
		return nil, nil
	}
	return bytes.Join(slices.Insert(attributes, 0, cookie), []byte("; ")), nil
}

func (c cookieRules) rewriteScope(x *exchange.Exchange, attributes [][]byte) (changed bool, err error) {
	for i, attribute := range attributes {
		var list rules
		name := nameOf(attribute)
		switch {
		case exchange.EqualFold(name, "Domain"):
			list = c.domains
		case exchange.EqualFold(name, "Path"):
			list = c.paths
		}
		_, value, _ := bytes.Cut(attribute, []byte{'='})
		if value, err = list.rewrite(x, bytes.TrimSpace(value)); err != nil {
			return false, err
		}
		if value != nil {
			attributes[i], changed = slices.Concat(name, []byte{'='}, value), true
		}
	}
	return changed, nil
}

func nameOf(pair []byte) []byte {
	name, _, _ := bytes.Cut(pair, []byte{'='})
	return bytes.TrimSpace(name)
}

// replaceDomain keeps the value's leading dot, if it has one.
func replaceDomain(value, from, to []byte) []byte {
	dot := []byte{'.'}
	bare := bytes.TrimPrefix(value, dot)
	if !exchange.EqualFold(bare, bytes.TrimPrefix(from, dot)) {
		return nil
	}
	return append(bytes.Clone(value[:len(value)-len(bare)]), bytes.TrimPrefix(to, dot)...)
}
