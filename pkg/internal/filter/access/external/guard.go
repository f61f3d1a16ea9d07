package external

import (
	"bytes"
	"fmt"
	"net/http"
	"slices"

	"lintel.dev/lintel/pkg/internal/exchange"
	"lintel.dev/lintel/pkg/internal/filter"
	"lintel.dev/lintel/pkg/internal/filter/script"
	"lintel.dev/lintel/pkg/internal/model"
	"lintel.dev/lintel/pkg/internal/vars"
)

// Guard asks the service.
type Guard struct {
	config  Config
	url     vars.Text
	before  *script.Program
	headers []namedText
	keep    []namedText
	service exchange.Handler
	cache   *routeCache
}

type namedText struct {
	name  string
	value vars.Text
}

func compileAll(values []model.NamedValue) []namedText {
	compiled := make([]namedText, len(values))
	for i, value := range values {
		compiled[i] = namedText{value.Name, vars.Compile(value.Value)}
	}
	return compiled
}

// Build prepares the call.
func (c Config) Build(env filter.Env) (_ *Guard, err error) {
	g := &Guard{config: c, url: vars.Compile(c.URL), headers: compileAll(c.Headers), keep: compileAll(c.Keep)}
	if g.before, err = script.Compile(c.Before); err != nil {
		return nil, err
	}
	if g.service, err = env.Direct(c.Transport, c.NamedBy); err != nil {
		return nil, err
	}
	if g.service, err = env.Chain(c.Filters, g.service); err != nil {
		return nil, err
	}
	if c.Cache != nil {
		g.cache, err = newRouteCache(env, c)
	}
	return g, err
}

// Result is what came of asking. The zero value is that of not having asked.
type Result struct {
	// Status is 200 to admit, and else the status to refuse with.
	Status int
	Err    error
	// Challenges are the WWW-Authenticate values of a 401.
	Challenges [][]byte

	cookies [][]byte
	// passed has a value for each of the Config's ResponseHeaders.
	passed [][]byte
}

// Check asks about a request. The result lasts as long as the exchange.
func (g *Guard) Check(x *exchange.Exchange) Result {
	call := x.Fork(x.Context())
	defer call.Release()
	status := g.ask(x, call)

	var result Result
	reply := &call.Upstream.Header
	switch {
	case status == http.StatusOK, status/100 == 2 && !g.config.OnlyOK:
		result.Status = http.StatusOK
	case status == http.StatusUnauthorized:
		result.Status, result.Challenges = status, keepValues(x, reply, "WWW-Authenticate")
	case status == http.StatusForbidden, status == exchange.StatusClientGone && !call.Response.FromBackend:
		result.Status = status
	case call.Err != nil:
		result.Status, result.Err = http.StatusInternalServerError, fmt.Errorf("asking the auth service: %w", call.Err)
	default:
		result.Status, result.Err = http.StatusInternalServerError, fmt.Errorf("the auth service answered %d", status)
	}
	if result.cookies = keepValues(x, reply, "Set-Cookie"); result.cookies != nil {
		x.Vars.Set("auth_cookie", bytes.Join(result.cookies, []byte(", ")))
	}
	if result.Status == http.StatusOK {
		result.passed = make([][]byte, len(g.config.ResponseHeaders))
		for i, name := range g.config.ResponseHeaders {
			result.passed[i] = x.Keep(reply.Joined(name))
		}
	}
	for _, variable := range g.keep {
		value := variable.value.Expand(call)
		call.Vars.Set(variable.name, value)
		x.Vars.Set(variable.name, x.Keep(value))
	}
	return result
}

func keepValues(x *exchange.Exchange, header *exchange.Header, name string) (values [][]byte) {
	for value := range header.Values(name) {
		values = append(values, x.Keep(value))
	}
	return values
}

// PassHeaders tells the backend what the service said of the client, and keeps
// the client from saying it.
func (g *Guard) PassHeaders(x *exchange.Exchange, result Result) {
	for i, name := range g.config.ResponseHeaders {
		var value []byte
		if result.passed != nil {
			value = result.passed[i]
		}
		x.Request.Header.DelLookalikes(name)
		x.Outbound.Header.Set(name, value)
	}
}

// cookieStatuses are those to which nginx adds headers by default.
var cookieStatuses = []int{200, 201, 204, 206, 301, 302, 303, 304, 307, 308}

// RelayCookies adds the cookies that the service set to the response.
func (g *Guard) RelayCookies(x *exchange.Exchange, result Result) {
	if g.config.AlwaysSetCookie || slices.Contains(cookieStatuses, x.Response.Status) {
		for _, cookie := range result.cookies {
			x.Response.Header.Add("Set-Cookie", cookie)
		}
	}
}
