// Package compress encodes responses with gzip or Brotli as they stream.
package compress

import (
	"bytes"
	"errors"
	"net/http"
	"slices"
	"strconv"

	"lintel.dev/lintel/pkg/internal/exchange"
	"lintel.dev/lintel/pkg/internal/filter"
	"lintel.dev/lintel/pkg/internal/headeredit"
	"lintel.dev/lintel/pkg/internal/model"
	"lintel.dev/lintel/pkg/internal/pattern"
)

// decidedMark is a variable that no template can name.
const decidedMark = "compression is decided"

// Config turns codings on. A client that accepts both gets Brotli. Where the
// filter stands on several levels the innermost decides, so an empty Config on
// a route turns compression off there.
type Config struct {
	Gzip   *Coding `json:"gzip,omitempty"`
	Brotli *Coding `json:"brotli,omitempty"`
}

// Coding says what is compressed, and how hard.
type Coding struct {
	// Level is 1 to 9 for gzip, and 0 to 11 for Brotli.
	Level int `json:"level"`
	// MinLength spares responses that are known to be shorter.
	MinLength int64 `json:"minLength,omitempty"`
	// Types are media types, or "*" for all. text/html is always among them.
	Types []string `json:"types,omitempty"`
	// ExceptAgents spares the clients whose User-Agent matches.
	ExceptAgents []model.Pattern `json:"exceptAgents,omitempty"`
	// HTTP10 compresses for HTTP/1.0 clients too.
	HTTP10 bool `json:"http10,omitempty"`
}

// Kind implements filter.Config.
func (Config) Kind() string { return "compress" }

// Build implements filter.Config.
func (c Config) Build(_ filter.Env, next exchange.Handler) (exchange.Handler, error) {
	h := &handler{next: next}
	if err := errors.Join(h.offer(c.Brotli, brotliFormat), h.offer(c.Gzip, gzipFormat)); err != nil {
		return nil, err
	}
	return h, nil
}

type handler struct {
	// offers are in order of preference.
	offers []offer
	next   exchange.Handler
}

type offer struct {
	Coding
	format   *format
	anyType  bool
	excepted []*pattern.Pattern
}

func (h *handler) offer(coding *Coding, f *format) error {
	if coding == nil {
		return nil
	}
	if err := f.checkLevel(coding.Level); err != nil {
		return err
	}
	o := offer{Coding: *coding, format: f, anyType: slices.Contains(coding.Types, "*")}
	o.Types = append([]string{"text/html"}, o.Types...)
	for _, source := range coding.ExceptAgents {
		compiled, err := pattern.Compile(source)
		if err != nil {
			return err
		}
		o.excepted = append(o.excepted, compiled)
	}
	h.offers = append(h.offers, o)
	return nil
}

func (h *handler) Serve(x *exchange.Exchange) {
	h.next.Serve(x)
	r := &x.Response
	if r.Status != http.StatusOK && r.Status != http.StatusForbidden && r.Status != http.StatusNotFound {
		return
	}
	if x.Variable(decidedMark) != nil || len(r.Header.Get("Content-Encoding")) > 0 {
		return
	}
	x.Vars.Set(decidedMark, []byte{})
	for i := range h.offers {
		o := &h.offers[i]
		if !o.suits(r) {
			continue
		}
		if !r.Header.HasToken("Vary", "Accept-Encoding") {
			r.Header.AddString("Vary", "Accept-Encoding")
		}
		if o.welcome(&x.Request) {
			o.encode(x)
			return
		}
	}
}

func (o *offer) suits(r *exchange.Response) bool {
	long := r.ContentLength < 0 || r.ContentLength >= max(o.MinLength, 1)
	return long && (o.anyType || headeredit.HasMediaType(&r.Header, o.Types))
}

func (o *offer) welcome(r *exchange.Request) bool {
	if r.Proto == "HTTP/1.0" && !o.HTTP10 || !accepts(r.Header.Joined("Accept-Encoding"), o.format.name) {
		return false
	}
	agent := r.Header.Get("User-Agent")
	return !slices.ContainsFunc(o.excepted, func(p *pattern.Pattern) bool {
		found, err := p.Match(agent)
		return found || err != nil
	})
}

// accepts reports whether an Accept-Encoding list names a coding with a weight
// above zero. As in nginx, "*" does not count.
func accepts(list []byte, coding string) bool {
	for item := range bytes.SplitSeq(list, []byte{','}) {
		name, weight, weighted := bytes.Cut(item, []byte{';'})
		if !exchange.EqualFold(bytes.TrimSpace(name), coding) {
			continue
		}
		if !weighted {
			return true
		}
		if weight = bytes.TrimSpace(weight); !exchange.HasPrefixFold(weight, "q=") {
			return false
		}
		q, err := strconv.ParseFloat(string(weight[len("q="):]), 64)
		return err == nil && q > 0 && q <= 1
	}
	return false
}

func (o *offer) encode(x *exchange.Exchange) {
	r := &x.Response
	r.Header.SetString("Content-Encoding", o.format.name)
	// Ranges and a strong tag speak of the bytes as they were.
	r.Header.Del("Accept-Ranges")
	if tag := r.Header.Get("ETag"); bytes.HasPrefix(tag, []byte{'"'}) {
		r.Header.Set("ETag", x.Build(func(dst []byte) []byte { return append(append(dst, "W/"...), tag...) }))
	} else if !bytes.HasPrefix(tag, []byte("W/")) {
		r.Header.Del("ETag")
	}
	r.ContentLength = -1
	if r.Body != nil {
		r.Body = newBody(x, o.format, o.Level)
	}
}
