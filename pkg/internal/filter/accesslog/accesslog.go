// Package accesslog writes a line for each request or stream session. A request
// never waits for the log: lines are written in batches, and dropped and
// counted while the destination cannot keep up.
package accesslog

import (
	"net/netip"
	"slices"

	"lintel.dev/lintel/pkg/internal/exchange"
	"lintel.dev/lintel/pkg/internal/filter"
	"lintel.dev/lintel/pkg/internal/headeredit"
	"lintel.dev/lintel/pkg/internal/model"
	"lintel.dev/lintel/pkg/internal/pattern"
	"lintel.dev/lintel/pkg/internal/vars"
)

// Config lists the logs. Where the filter stands on several levels the
// innermost decides, so an empty Config on a route turns logging off there.
type Config struct {
	Logs []Log `json:"logs,omitempty"`
	// Debug lists clients whose requests are also described in the proxy's own
	// log, whatever is decided about the access log.
	Debug []netip.Prefix `json:"debug,omitempty"`
}

// Log is one stream of lines.
type Log struct {
	Format      model.Template `json:"format"`
	Escape      Escape         `json:"escape,omitempty"`
	Destination Destination    `json:"destination,omitzero"`

	// If must expand to something other than "" and "0".
	If model.Template `json:"if,omitempty"`
	// SkipTargets, in any letter case, and SkipPatterns leave out the requests
	// with such a raw path and query.
	SkipTargets  []string        `json:"skipTargets,omitempty"`
	SkipPatterns []model.Pattern `json:"skipPatterns,omitempty"`
}

// Kind implements filter.Config.
func (Config) Kind() string { return "accesslog" }

// Build implements filter.Config.
func (c Config) Build(env filter.Env, next exchange.Handler) (exchange.Handler, error) {
	if env.DryRun() {
		return next, nil
	}
	if len(c.Debug) > 0 {
		next = &debugger{clients: c.Debug, logger: env.Logger(), next: next}
	}
	h := &handler{next: next}
	for _, from := range c.Logs {
		compiled, err := compileLog(env, from)
		if err != nil {
			return nil, err
		}
		h.logs = append(h.logs, compiled)
	}
	return h, nil
}

type handler struct {
	logs []*log
	next exchange.Handler
}

func (h *handler) Serve(x *exchange.Exchange) {
	// Deferred, so that a request that panics leaves a line too.
	defer h.claim(x)
	h.next.Serve(x)
}

// claim takes over the logging of a request, unless a filter further in has.
func (h *handler) claim(x *exchange.Exchange) {
	if !x.NoLog && !x.Rerouted() {
		x.NoLog = true
		x.OnFinish(h)
	}
}

// Finish implements exchange.Finisher.
func (h *handler) Finish(x *exchange.Exchange) {
	for _, l := range h.logs {
		if l.wants(x) {
			l.sink.add(x.Build(func(dst []byte) []byte { return l.format.appendLine(dst, x) }))
		}
	}
}

type log struct {
	format       format
	sink         *sink
	condition    *vars.Text
	skipTargets  []string
	skipPatterns []*pattern.Pattern
}

func compileLog(env filter.Env, from Log) (l *log, err error) {
	l = &log{skipTargets: from.SkipTargets}
	if l.format, err = compileFormat(from.Format, from.Escape); err != nil {
		return nil, err
	}
	if from.If != nil {
		l.condition = new(vars.Compile(from.If))
	}
	for _, source := range from.SkipPatterns {
		compiled, err := pattern.Compile(source)
		if err != nil {
			return nil, err
		}
		l.skipPatterns = append(l.skipPatterns, compiled)
	}
	l.sink, err = sharedSink(env, from.Destination)
	return l, err
}

func (l *log) wants(x *exchange.Exchange) bool {
	target := x.Request.Target
	if slices.ContainsFunc(l.skipTargets, func(skipped string) bool { return exchange.EqualFold(skipped, target) }) {
		return false
	}
	for _, p := range l.skipPatterns {
		// A match that was given up leaves the request in the log.
		if found, _ := p.Match(target); found {
			return false
		}
	}
	return l.condition == nil || headeredit.Truthy(l.condition.Expand(x))
}
