// Package compare sends the same safe requests to two controllers, and lists
// where their answers differ.
package compare

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/time/rate"
)

const (
	// MaxRate bounds Options.Rate: this is a comparison, not a load test.
	MaxRate = 1000
	// inFlight bounds the requests that wait for one side at once.
	inFlight = 16
	// attempts is how often a request is sent before a difference is believed.
	// Canaries and several replicas make one answer a poor witness.
	attempts = 3
)

// Options say where and how fast to send.
type Options struct {
	Old, New Side
	// Rate is the most requests that each side gets in a second, repeats included.
	Rate float64
	// Limit is the most distinct requests.
	Limit   int
	Timeout time.Duration
	// Header is added to every request.
	Header        http.Header
	IgnoreHeaders []string
	// Progress is called after each request, by one goroutine at a time.
	Progress func(done, total, differing int)
}

// Change is one aspect of an answer on both sides. An empty value is an absent one.
type Change struct {
	Aspect string `json:"aspect"`
	Old    string `json:"old"`
	New    string `json:"new"`
}

// Difference is a change with all the requests that showed it.
type Difference struct {
	Change
	Requests []string `json:"requests"`
}

// Report is the outcome of a comparison.
type Report struct {
	Old string `json:"old"`
	New string `json:"new"`
	// Sent is the sum of Same, Differing and Unanswered, which neither side answered.
	Sent       int `json:"sent"`
	Same       int `json:"same"`
	Differing  int `json:"differing"`
	Unanswered int `json:"unanswered"`
	// Incomplete means that the limit, or an interrupt, left requests unsent.
	Incomplete bool `json:"incomplete"`
	// Statuses counts the requests that are the same by their status. Agreeing on 404 proves little.
	Statuses    map[string]int `json:"statuses"`
	Differences []Difference   `json:"differences"`
}

// Run compares until it is done or ctx ends. It refuses a request that could write.
func Run(ctx context.Context, requests []Request, options Options) (*Report, error) {
	requests, err := plan(ctx, requests, options)
	if err != nil {
		return nil, err
	}
	report := &Report{Old: options.Old.String(), New: options.New.String(), Statuses: map[string]int{}, Differences: []Difference{}}
	type result struct {
		request Request
		outcome
	}
	results := make(chan result)
	go func() {
		defer close(results)
		limiter := rate.NewLimiter(rate.Limit(options.Rate), 1)
		var group errgroup.Group
		group.SetLimit(inFlight)
		for _, request := range requests[:min(len(requests), options.Limit)] {
			group.Go(func() error {
				if o, finished := try(ctx, request, limiter, options); finished {
					results <- result{request, o}
				}
				return nil
			})
		}
		_ = group.Wait() // None returns an error.
	}()
	shownBy := map[Change][]string{}
	for r := range results {
		report.count(r.outcome)
		for _, change := range r.changes {
			shownBy[change] = append(shownBy[change], r.request.String())
		}
		options.Progress(report.Sent, min(len(requests), options.Limit), report.Differing)
	}
	report.Incomplete = report.Sent < len(requests)
	report.list(shownBy)
	if report.Sent == report.Unanswered {
		return nil, errors.New("neither side answered a request; check each address's scheme, and whether it expects the PROXY protocol")
	}
	return report, nil
}

// plan gives each request a scheme that both sides have.
func plan(ctx context.Context, requests []Request, options Options) ([]Request, error) {
	shared := slices.DeleteFunc(slices.Clone(schemes), func(scheme string) bool { return options.Old[scheme] == "" || options.New[scheme] == "" })
	if len(shared) == 0 {
		return nil, fmt.Errorf("--old %s and --new %s have no scheme in common", options.Old, options.New)
	}
	var planned []Request
	for _, request := range requests {
		if !safe(request.Method) {
			return nil, fmt.Errorf("%s could change something, and is never sent", request)
		}
		for _, scheme := range shared {
			if target := *request.URL; target.Scheme == scheme || !slices.Contains(shared, target.Scheme) {
				target.Scheme = scheme
				planned = append(planned, Request{request.Method, &target})
			}
		}
	}
	if len(planned) == 0 {
		return nil, errors.New("there is no request to send")
	}
	for _, scheme := range shared {
		if err := options.Old.reach(ctx, scheme, options.Timeout); err != nil {
			return nil, fmt.Errorf("--old: %w", err)
		}
		if err := options.New.reach(ctx, scheme, options.Timeout); err != nil {
			return nil, fmt.Errorf("--new: %w", err)
		}
	}
	return planned, nil
}

type outcome struct {
	changes  []Change
	status   string
	answered bool
}

// try asks both sides, and asks again for as long as they differ.
func try(ctx context.Context, request Request, limiter *rate.Limiter, options Options) (o outcome, finished bool) {
	var before, after samples
	for range attempts {
		if limiter.Wait(ctx) != nil {
			return o, false
		}
		fromOld := make(chan answer)
		go func() { fromOld <- options.Old.ask(ctx, request, options.Header, options.Timeout) }()
		newAnswer, oldAnswer := options.New.ask(ctx, request, options.Header, options.Timeout), <-fromOld
		before, after = append(before, oldAnswer.aspects(options.IgnoreHeaders)), append(after, newAnswer.aspects(options.IgnoreHeaders))
		o = outcome{differences(before, after), oldAnswer.status, o.answered || oldAnswer.answered || newAnswer.answered}
		if len(o.changes) == 0 {
			break
		}
	}
	return o, ctx.Err() == nil
}

func (r *Report) count(o outcome) {
	r.Sent++
	switch {
	case len(o.changes) > 0:
		r.Differing++
	case !o.answered:
		r.Unanswered++
	default:
		r.Same++
		r.Statuses[o.status]++
	}
}

// list puts statuses first, then certificates and redirects, then headers.
func (r *Report) list(shownBy map[Change][]string) {
	for change, requests := range shownBy {
		slices.Sort(requests)
		r.Differences = append(r.Differences, Difference{change, requests})
	}
	weight := func(d Difference) int {
		return slices.Index([]string{aspectRedirect, aspectCertificate, aspectStatus}, d.Aspect)
	}
	slices.SortFunc(r.Differences, func(a, b Difference) int {
		return cmp.Or(weight(b)-weight(a), cmp.Compare(a.Aspect, b.Aspect), cmp.Compare(a.Requests[0], b.Requests[0]))
	})
}
