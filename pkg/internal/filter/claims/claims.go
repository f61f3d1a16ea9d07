// Package claims is what a login has established about a client, for the
// backend and for later filters.
package claims

import (
	"encoding/json"
	"strings"

	"lintel.dev/lintel/pkg/internal/exchange"
	"lintel.dev/lintel/pkg/internal/model"
)

// Set is a JSON object of claims.
type Set map[string]json.RawMessage

// Header sends a claim to the backend, in place of any that the client sent.
type Header struct {
	Claim string `json:"claim"`
	Name  string `json:"name"`
}

// variablePrefix has a space, so that no configuration can set such a variable.
const variablePrefix = "claim "

// Variable is the part of a template that stands for a claim, once a client is admitted.
func Variable(claim string) model.Part { return model.Part{Variable: variablePrefix + claim} }

// Admit makes the claims known to the backend and to templates.
func (s Set) Admit(x *exchange.Exchange, headers []Header) {
	for _, header := range headers {
		x.Request.Header.DelLookalikes(header.Name)
		x.Request.Header.Del(header.Name)
		x.Outbound.Header.SetString(header.Name, s.Text(header.Claim))
	}
	x.Vars.AddSource(s)
}

// Variable implements exchange.VariableSource.
func (s Set) Variable(_ *exchange.Exchange, name string) ([]byte, bool) {
	claim, ours := strings.CutPrefix(name, variablePrefix)
	if !ours {
		return nil, false
	}
	text := s.Text(claim)
	return []byte(text), text != ""
}

// Text returns a claim by its name, or else by a path with dots. A list is joined with commas.
func (s Set) Text(claim string) string { return text(s.Raw(claim)) }

// Raw is Text without the decoding. It is nil for a claim that is absent.
func (s Set) Raw(claim string) json.RawMessage {
	if raw, found := s[claim]; found {
		return raw
	}
	var inner Set
	if outer, rest, nested := strings.Cut(claim, "."); nested && json.Unmarshal(s[outer], &inner) == nil {
		return inner.Raw(rest)
	}
	return nil
}

func text(raw json.RawMessage) string {
	var (
		single string
		list   []json.RawMessage
	)
	switch {
	case json.Unmarshal(raw, &single) == nil:
		return single
	case json.Unmarshal(raw, &list) != nil:
		return string(raw)
	}
	texts := make([]string, len(list))
	for i, element := range list {
		texts[i] = text(element)
	}
	return strings.Join(texts, ",")
}
