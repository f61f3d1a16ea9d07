// Package customerrors has another backend answer in place of an error.
package customerrors

import (
	"net/http"
	"slices"
	"strconv"

	"lintel.dev/lintel/pkg/internal/exchange"
	"lintel.dev/lintel/pkg/internal/filter"
	"lintel.dev/lintel/pkg/internal/model"
)

// decidedMark is a variable that no template can name.
const decidedMark = "the error page is decided"

// Config says which errors are replaced, and by whom. The client gets the error
// backend's status, and the route's own backend is never called on its behalf.
// Where the filter stands on several levels the innermost decides, so an empty
// Config on a route lets all of its errors through.
type Config struct {
	Statuses []int `json:"statuses,omitempty"`
	// OwnOnly lets the backend's errors through, and replaces only the proxy's.
	OwnOnly bool `json:"ownOnly,omitempty"`
	// Backend is empty where the proxy's own 404 answers.
	Backend string `json:"backend,omitempty"`
	// Filters run around the call of the error backend.
	Filters []model.Filter `json:"filters,omitempty"`
}

// Kind implements filter.Config.
func (Config) Kind() string { return "customerrors" }

// Build implements filter.Config.
func (c Config) Build(env filter.Env, next exchange.Handler) (exchange.Handler, error) {
	if c.Backend == "" {
		notFound := exchange.HandlerFunc(func(x *exchange.Exchange) { x.Refuse(http.StatusNotFound) })
		return &handler{Config: c, page: notFound, next: next}, nil
	}
	page, err := env.Forward(c.Backend, model.Transport{Retry: model.Retry{OnError: true, OnTimeout: true}})
	if err == nil {
		page, err = env.Chain(c.Filters, page)
	}
	return &handler{Config: c, page: page, next: next}, err
}

type handler struct {
	Config
	page, next exchange.Handler
}

func (h *handler) Serve(x *exchange.Exchange) {
	h.next.Serve(x)
	r := &x.Response
	if r.Status < http.StatusMultipleChoices || x.Variable(decidedMark) != nil {
		return
	}
	x.Vars.Set(decidedMark, []byte{})
	if replaceable := r.Stock || r.FromBackend && !h.OwnOnly; !replaceable || !slices.Contains(h.Statuses, r.Status) {
		return
	}
	refused, kept := r.Stock, keptFields(x)
	describe(x)
	r.Reset()
	h.page.Serve(x)
	// An error page's own failure is not dressed up again.
	r.Stock = false
	if refused {
		// A page may dress a refusal, but not lead the request anywhere else.
		r.Header.Del("X-Accel-Redirect")
	}
	for _, field := range kept {
		r.Header.Append(field)
	}
}

// keptFields returns those without which the client could not act on the error.
func keptFields(x *exchange.Exchange) (kept []exchange.Field) {
	r := &x.Response
	for _, field := range r.Header.Fields() {
		if field.Is("WWW-Authenticate") && r.Status == http.StatusUnauthorized || field.Is("Location") && r.Stock {
			kept = append(kept, exchange.Field{Name: x.Keep(field.Name), Value: x.Keep(field.Value)})
		}
	}
	return kept
}

// describe turns the request into one that tells the error backend what happened.
func describe(x *exchange.Exchange) {
	untouched := len(x.Upstream.Attempts) == 0 && x.Response.Status != http.StatusRequestEntityTooLarge
	if !x.Request.RewindBody() && !untouched {
		x.Request.DropBody()
	}

	out := &x.Outbound
	// A password that the proxy has checked goes to no backend.
	password, replaced := out.Header.Lookup("Authorization")
	out.Reset()
	if replaced && len(password) == 0 {
		out.Header.Add("Authorization", nil)
	}
	out.Target = []byte{'/'}
	if query := x.Request.Query; len(query) > 0 {
		out.Target = slices.Concat([]byte("/?"), query)
	}
	out.Header.AddString("X-Code", strconv.Itoa(x.Response.Status))
	out.Header.Add("X-Format", x.Request.Header.Joined("Accept"))
	out.Header.Add("X-Original-URI", x.Request.Target)
	out.Header.AddString("X-Namespace", x.Route.Namespace)
	out.Header.AddString("X-Ingress-Name", x.Route.Name)
	out.Header.AddString("X-Service-Name", x.Route.Service)
	out.Header.AddString("X-Service-Port", x.Route.ServicePort)
	out.Header.Add("X-Request-ID", x.Client.RequestID)
	out.Header.Add("X-Forwarded-For", x.Build(x.Client.Addr.AppendTo))
	out.Header.Add("Upgrade", nil)
	out.Header.Add("Proxy", nil)
}
