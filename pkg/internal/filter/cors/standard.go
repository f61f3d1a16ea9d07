package cors

import (
	"net/http"
	"slices"
	"strconv"
	"strings"

	"lintel.dev/lintel/pkg/internal/exchange"
	"lintel.dev/lintel/pkg/internal/filter"
)

// Standard follows the Fetch standard where Config follows ingress-nginx. Only
// real preflights are answered, those of other origins too; a star in an origin
// takes any number of labels; and a lone star echoes what the request asked
// for, which browsers accept with credentials.
type Standard Config

// Kind implements filter.Config.
func (Standard) Kind() string { return "standardcors" }

// Build implements filter.Config.
func (c Standard) Build(_ filter.Env, next exchange.Handler) (exchange.Handler, error) {
	c.Origins = slices.Clone(c.Origins)
	for i, origin := range c.Origins {
		// Browsers leave the usual port out.
		if strings.HasPrefix(origin, "https:") {
			c.Origins[i] = strings.TrimSuffix(origin, ":443")
		} else {
			c.Origins[i] = strings.TrimSuffix(origin, ":80")
		}
	}
	return exchange.HandlerFunc(func(x *exchange.Exchange) {
		asked := &x.Request.Header
		origin := asked.Joined("Origin")
		preflight := x.Request.Method == http.MethodOptions && origin != nil && asked.Has("Access-Control-Request-Method")
		if preflight {
			x.Respond(http.StatusNoContent, "", nil)
		} else {
			next.Serve(x)
		}
		told := &x.Response.Header
		told.DelFunc(func(field exchange.Field) bool { return exchange.HasPrefixFold(field.Name, "Access-Control-") })
		if !told.HasToken("Vary", "Origin") {
			told.AddString("Vary", "Origin")
		}
		if len(origin) > 0 && slices.ContainsFunc(c.Origins, func(allowed string) bool { return covers(allowed, origin) }) {
			c.grant(told, origin)
			if preflight {
				c.grantPreflight(told, asked)
			}
		}
	}), nil
}

func (c Standard) grant(told *exchange.Header, origin []byte) {
	told.Add("Access-Control-Allow-Origin", origin)
	if c.Credentials {
		told.AddString("Access-Control-Allow-Credentials", "true")
	}
	expose := c.Expose
	if expose == "*" && c.Credentials {
		// With credentials a browser takes the star for a name.
		var names []string
		for _, field := range told.Fields() {
			names = append(names, string(field.Name))
		}
		expose = strings.Join(names, ", ")
	}
	if expose != "" {
		told.AddString("Access-Control-Expose-Headers", expose)
	}
}

func (c Standard) grantPreflight(told, asked *exchange.Header) {
	allow := func(name, allowed, question string) {
		if allowed == "*" {
			allowed = string(asked.Joined(question))
		}
		if allowed != "" {
			told.AddString(name, allowed)
		}
	}
	allow("Access-Control-Allow-Methods", c.Methods, "Access-Control-Request-Method")
	allow("Access-Control-Allow-Headers", c.Headers, "Access-Control-Request-Headers")
	told.AddString("Access-Control-Max-Age", strconv.Itoa(c.MaxAge))
}

func covers(allowed string, origin []byte) bool {
	return allowed == AnyOrigin || fits(allowed, origin, func(r rune) bool { return r != '.' && outsideLabel(r) })
}
