// Package script runs the steps of nginx's rewrite module: set, if, rewrite,
// return and break. There are no loops, so a run is as long as its list at most.
package script

import (
	"lintel.dev/lintel/pkg/internal/headeredit"
	"lintel.dev/lintel/pkg/internal/model"
)

// Variables that a run sets to 1 for other filters. No snippet can spell their names.
const (
	// AnsweredByHost says that a host's script answered, so that no route was chosen.
	AnsweredByHost = "script.answered"
	// LeftRoute says that the path was changed and the route kept.
	LeftRoute = "script.left"
)

// Config configures the filter.
type Config struct {
	Steps []Step `json:"steps,omitempty"`
	// OnHost is set where no route is chosen yet, so that a changed path needs
	// no second choice.
	OnHost bool `json:"onHost,omitempty"`
	// Marks are for a run in which no If holds. See If.Marks.
	Marks []string `json:"marks,omitempty"`
	Reply Reply    `json:"reply,omitzero"`
	// RequestEdits change the request itself once the steps have let it pass, so
	// that guards, variables and the backend all see them.
	RequestEdits []headeredit.Edit `json:"requestEdits,omitempty"`
	// Deny refuses a request that the steps have let pass, unless it expands to nothing.
	Deny model.Template `json:"deny,omitempty"`
}

// Kind implements filter.Config.
func (Config) Kind() string { return "script" }

// Reply is how the answers of Return and Rewrite are dressed.
type Reply struct {
	// Types gives a text its Content-Type by the extension of the request's
	// path, in lower case. Nil is the usual table. DefaultType is for the rest.
	Types       map[string]string `json:"types,omitzero"`
	DefaultType string            `json:"defaultType,omitempty"`
	// Relative leaves a location that is only a path as it is. Otherwise it gets
	// the scheme and host, and if WithPort is set the port.
	Relative bool `json:"relative,omitempty"`
	WithPort bool `json:"withPort,omitempty"`
}

// Step has exactly one of its fields set.
type Step struct {
	Set *model.NamedValue `json:"set,omitempty"`
	// SetQuery replaces the query string.
	SetQuery *Query   `json:"setQuery,omitempty"`
	If       *If      `json:"if,omitempty"`
	Rewrite  *Rewrite `json:"rewrite,omitempty"`
	Return   *Return  `json:"return,omitempty"`
	// NoLog keeps the request out of the access log.
	NoLog bool `json:"noLog,omitempty"`
	// Break ends the run, and keeps the route even if the path has changed.
	Break bool `json:"break,omitempty"`
}

// Query is a query string without its "?".
type Query struct {
	Text model.Template `json:"text,omitempty"`
}

// If runs its steps if its condition holds.
type If struct {
	Condition Condition `json:"condition"`
	Steps     []Step    `json:"steps,omitempty"`
	// Marks are variables that end as 1 if this is the last If to hold. They
	// switch on what other filters do for this block alone.
	Marks []string `json:"marks,omitempty"`
}

// Condition holds if Subject matches Pattern, or without one if it equals
// Equals. With neither, it holds unless Subject is empty or 0.
type Condition struct {
	Subject model.Template `json:"subject"`
	Pattern *model.Pattern `json:"pattern,omitempty"`
	Equals  model.Template `json:"equals,omitempty"`
	// Compare tells an empty Equals from none.
	Compare bool `json:"compare,omitempty"`
	Negate  bool `json:"negate,omitempty"`
}

// Rewrite replaces a path that matches its pattern.
type Rewrite struct {
	Pattern model.Pattern  `json:"pattern"`
	Path    model.Template `json:"path,omitempty"`
	// Query goes before the request's own, which DropQuery leaves out.
	Query     model.Template `json:"query,omitempty"`
	DropQuery bool           `json:"dropQuery,omitempty"`
	Then      Flow           `json:"then,omitempty"`
}

// Flow is what follows a rewrite. The empty one goes on to the next step, and
// has a route chosen again when the run ends.
type Flow string

// The flows that end a run.
const (
	FlowLast      Flow = "last"
	FlowBreak     Flow = "break"
	FlowRedirect  Flow = "redirect"
	FlowPermanent Flow = "permanent"
)

// Return answers the request. Text is the location of a redirect, and else the
// body; without it an error gets the proxy's own page.
type Return struct {
	Status int            `json:"status"`
	Text   model.Template `json:"text,omitempty"`
}
