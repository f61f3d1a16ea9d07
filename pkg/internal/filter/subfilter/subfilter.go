// Package subfilter replaces text in response bodies as they stream by.
package subfilter

import (
	"bytes"
	"net/http"
	"slices"

	"lintel.dev/lintel/pkg/internal/exchange"
	"lintel.dev/lintel/pkg/internal/filter"
	"lintel.dev/lintel/pkg/internal/headeredit"
	"lintel.dev/lintel/pkg/internal/model"
	"lintel.dev/lintel/pkg/internal/vars"
)

// Config configures the filter.
type Config struct {
	Rules []Rule `json:"rules"`
	// Types are the media types to work on; "*" is any.
	Types []string `json:"types"`
	// Repeat replaces every occurrence, and not each rule's first alone.
	Repeat bool `json:"repeat,omitempty"`
	// KeepValidators leaves Last-Modified, and ETag as a weak one.
	KeepValidators bool `json:"keepValidators,omitempty"`
}

// Rule finds its text in any letter case. Of those that match at one place, the
// first wins. Replacements are not searched again.
type Rule struct {
	Find    model.Template `json:"find"`
	Replace model.Template `json:"replace,omitempty"`
}

// Kind implements filter.Config.
func (Config) Kind() string { return "subfilter" }

// Build implements filter.Config.
func (c Config) Build(_ filter.Env, next exchange.Handler) (exchange.Handler, error) {
	type compiled struct{ find, replace vars.Text }
	rules := make([]compiled, len(c.Rules))
	for i, rule := range c.Rules {
		rules[i] = compiled{vars.Compile(rule.Find), vars.Compile(rule.Replace)}
	}
	return exchange.HandlerFunc(func(x *exchange.Exchange) {
		next.Serve(x)
		response := &x.Response
		if !c.appliesTo(response) {
			return
		}
		c.dropValidators(&response.Header)
		response.ContentLength = -1
		if response.Body == nil {
			return
		}
		replacer := &replacer{source: response.Body, repeat: c.Repeat}
		for _, rule := range rules {
			replacer.add(rule.find.Expand(x), rule.replace.Expand(x))
		}
		response.Body = replacer
	}), nil
}

func (c Config) appliesTo(response *exchange.Response) bool {
	if response.Status < http.StatusOK || response.Status == http.StatusPartialContent ||
		response.ContentLength == 0 || response.Header.Has("Content-Encoding") {
		return false
	}
	return slices.Contains(c.Types, "*") || headeredit.HasMediaType(&response.Header, c.Types)
}

// dropValidators removes what describes the body as it was.
func (c Config) dropValidators(header *exchange.Header) {
	header.Del("Accept-Ranges")
	if !c.KeepValidators {
		header.Del("Last-Modified")
		header.Del("ETag")
	} else if tag := header.Get("ETag"); bytes.HasPrefix(tag, []byte(`"`)) {
		header.SetString("ETag", "W/"+string(tag))
	}
}
