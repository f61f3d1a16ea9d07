// Package errorpage replaces answers of listed statuses as nginx's error_page
// does: with a redirect, or with what another route of the host gives. That
// route's own guards apply, and a request gets one error page at most.
package errorpage

import (
	"bytes"
	"cmp"
	"net/http"
	"slices"
	"strconv"

	"lintel.dev/lintel/pkg/internal/exchange"
	"lintel.dev/lintel/pkg/internal/filter"
	"lintel.dev/lintel/pkg/internal/filter/script"
	"lintel.dev/lintel/pkg/internal/model"
	"lintel.dev/lintel/pkg/internal/vars"
)

// Variables that carry the error from one route to the next. No snippet can spell their names.
const (
	// pendingStatus is the status to send, or 0 for the page's own.
	pendingStatus    = "errorpage.status"
	pendingChallenge = "errorpage.challenge"
)

// Config configures the filter. A host whose routes have one needs one too,
// with OnHost set, which gives the page the status of the error.
type Config struct {
	// Pages are tried in order. A host's are for the answers of its own script.
	Pages  []Page `json:"pages,omitempty"`
	OnHost bool   `json:"onHost,omitempty"`
	// Intercept also replaces a backend's answers.
	Intercept bool `json:"intercept,omitempty"`
}

// Page is what answers in place of some statuses.
type Page struct {
	// When, if set, is a variable without which the page is passed over.
	When     string `json:"when,omitempty"`
	Statuses []int  `json:"statuses"`
	// Target is a path, the name of a route with its "@", or a URL to redirect to.
	Target model.Template `json:"target"`
	// Status replaces that of the error; so does the page's own if OwnStatus is set.
	Status    int  `json:"status,omitempty"`
	OwnStatus bool `json:"ownStatus,omitempty"`
}

// Kind implements filter.Config.
func (Config) Kind() string { return "errorpage" }

// Build implements filter.Config.
func (c Config) Build(_ filter.Env, next exchange.Handler) (exchange.Handler, error) {
	h := &handler{Config: c, next: next}
	for _, page := range c.Pages {
		h.targets = append(h.targets, vars.Compile(page.Target))
	}
	if c.OnHost {
		return exchange.HandlerFunc(h.serveHost), nil
	}
	return exchange.HandlerFunc(h.serveRoute), nil
}

type handler struct {
	Config
	targets []vars.Text
	next    exchange.Handler
}

func (h *handler) serveRoute(x *exchange.Exchange) {
	h.next.Serve(x)
	h.replace(x)
}

func (h *handler) serveHost(x *exchange.Exchange) {
	h.next.Serve(x)
	if x.Variable(script.AnsweredByHost) != nil {
		if h.replace(x); x.Rerouted() {
			h.next.Serve(x)
		}
	}
	response := &x.Response
	// A page that failed keeps the status of its own failure.
	if status, _ := strconv.Atoi(string(x.Variable(pendingStatus))); status != 0 && !response.Stock {
		response.Status = status
	}
	if challenge := x.Variable(pendingChallenge); challenge != nil && response.Status == http.StatusUnauthorized {
		response.Header.Set("WWW-Authenticate", challenge)
	}
}

func (h *handler) replace(x *exchange.Exchange) {
	response := &x.Response
	if !response.Stock && (!h.Intercept || !response.FromBackend) || x.Variable(pendingStatus) != nil {
		return
	}
	for i, page := range h.Pages {
		if slices.Contains(page.Statuses, response.Status) && (page.When == "" || x.Variable(page.When) != nil) {
			page.send(x, h.targets[i].Expand(x))
			return
		}
	}
}

func (p Page) send(x *exchange.Exchange, target []byte) {
	status := cmp.Or(p.Status, x.Response.Status)
	if p.OwnStatus {
		status = 0
	}
	x.Vars.Set(pendingStatus, []byte(strconv.Itoa(status)))
	x.Vars.Set(pendingChallenge, x.Response.Header.Get("WWW-Authenticate"))
	switch {
	case bytes.HasPrefix(target, []byte("@")):
		if !x.Request.RewindBody() && len(x.Upstream.Attempts) > 0 {
			x.Request.DropBody() // It was streamed, and what is left of it is no body.
		}
		x.RerouteTo(string(target))
	case bytes.HasPrefix(target, []byte("/")):
		reroute(x, target)
	case script.Redirects(p.Status):
		x.Redirect(p.Status, target)
	default:
		x.Redirect(http.StatusFound, target)
	}
}

func reroute(x *exchange.Exchange, target []byte) {
	if err := x.SetURI(target); err != nil {
		x.Fail(http.StatusInternalServerError, err)
		return
	}
	if x.Request.Method != http.MethodHead {
		x.Request.Method = http.MethodGet
	}
	x.Request.DropBody()
	x.Reroute()
}
