package script

import (
	"net/http"
	"slices"

	"lintel.dev/lintel/pkg/internal/exchange"
	"lintel.dev/lintel/pkg/internal/filter"
	"lintel.dev/lintel/pkg/internal/headeredit"
	"lintel.dev/lintel/pkg/internal/vars"
)

var marked = []byte("1")

// Program is a compiled list of steps, safe for concurrent use.
type Program struct {
	steps []step
}

// Compile prepares steps to be run.
func Compile(steps []Step) (*Program, error) {
	compiled, err := compileSteps(steps)
	return &Program{steps: compiled}, err
}

// Decide runs the steps for their variables, and returns the status of the
// Return that they reached, if any, without answering the request.
func (p *Program) Decide(x *exchange.Exchange) (status int, returned bool) {
	r := run{x: x}
	r.follow(p.steps)
	if r.err != nil {
		x.Err = r.err
	}
	return r.status, r.status != 0
}

// Build implements filter.Config.
func (c Config) Build(_ filter.Env, next exchange.Handler) (exchange.Handler, error) {
	steps, err := compileSteps(c.Steps)
	if err != nil {
		return nil, err
	}
	allMarks := slices.Clone(c.Marks)
	for _, step := range c.Steps {
		if step.If != nil {
			allMarks = append(allMarks, step.If.Marks...)
		}
	}
	slices.Sort(allMarks)
	if len(c.Deny) > 0 {
		next = denying(vars.Compile(c.Deny), next)
	}
	if len(c.RequestEdits) > 0 {
		next, err = editingRequest(c.RequestEdits, next)
	}
	return &handler{config: c, steps: steps, allMarks: slices.Compact(allMarks), next: next}, err
}

func denying(verdict vars.Text, next exchange.Handler) exchange.Handler {
	return exchange.HandlerFunc(func(x *exchange.Exchange) {
		if len(verdict.Expand(x)) > 0 {
			x.Refuse(http.StatusForbidden)
			return
		}
		next.Serve(x)
	})
}

func editingRequest(edits []headeredit.Edit, next exchange.Handler) (exchange.Handler, error) {
	steps, err := headeredit.Compile(edits)
	setsHost := slices.ContainsFunc(edits, func(edit headeredit.Edit) bool { return exchange.EqualFold(edit.Name, "Host") })
	return exchange.HandlerFunc(func(x *exchange.Exchange) {
		steps.Apply(x, &x.Request.Header)
		if setsHost && x.Request.Header.Has("Host") {
			x.Client.Host = x.Request.Header.Get("Host")
		}
		next.Serve(x)
	}), err
}

type handler struct {
	config   Config
	steps    []step
	allMarks []string
	next     exchange.Handler
}

func (h *handler) Serve(x *exchange.Exchange) {
	if x.NamedRoute() != "" {
		// The host has answered once already, and its error page has no path to test.
		h.next.Serve(x)
		return
	}
	r := run{x: x, marks: h.config.Marks}
	r.follow(h.steps)
	// An earlier route of this request may have left marks of the same names.
	for _, mark := range h.allMarks {
		x.Vars.Set(mark, nil)
	}
	for _, mark := range r.marks {
		x.Vars.Set(mark, marked)
	}
	switch {
	case r.status != 0:
		h.answer(&r)
	case !r.moved, h.config.OnHost:
		h.next.Serve(x)
	case !r.keepRoute:
		x.Reroute()
	default:
		x.Vars.Set(LeftRoute, marked)
		h.next.Serve(x)
	}
}

func (h *handler) answer(r *run) {
	x, reply := r.x, &h.config.Reply
	if h.config.OnHost {
		x.Vars.Set(AnsweredByHost, marked)
	}
	switch {
	case r.err != nil:
		x.Fail(r.status, r.err)
	case Redirects(r.status) && reply.Relative:
		x.Redirect(r.status, r.text)
	case Redirects(r.status):
		x.Redirect(r.status, x.AbsoluteURL(r.text, reply.WithPort))
	case r.stock, r.status == http.StatusNoContent, r.status == http.StatusNotModified:
		x.Refuse(r.status)
	default:
		x.Respond(r.status, reply.contentType(x.Request.Path), r.text)
	}
}

// Redirects reports whether the text of a Return with this status is a location.
func Redirects(status int) bool {
	switch status {
	case http.StatusMovedPermanently, http.StatusFound, http.StatusSeeOther,
		http.StatusTemporaryRedirect, http.StatusPermanentRedirect:
		return true
	}
	return false
}
