package health

import (
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
)

// A Check returns nil when all is well, or else the reason why not. It must not block.
type Check func() error

// Checks is a list of named checks, safe for concurrent use. The zero value is empty and passes.
type Checks struct {
	mu     sync.Mutex
	checks []namedCheck
}

type namedCheck struct {
	name  string
	check Check
}

// Add appends a check.
func (c *Checks) Add(name string, check Check) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.checks = append(c.checks, namedCheck{name, check})
}

func (c *Checks) list() []namedCheck {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(c.checks)
}

// probe answers in the format of the API server's own probes, but with 503 for a failure.
func probe(lists ...*Checks) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var report strings.Builder
		failed := false
		for _, list := range lists {
			for _, c := range list.list() {
				if err := c.check(); err != nil {
					failed = true
					fmt.Fprintf(&report, "[-]%s failed: %v\n", c.name, err)
				} else {
					fmt.Fprintf(&report, "[+]%s ok\n", c.name)
				}
			}
		}

		w.Header().Set("Content-Type", "text/plain; charset=utf-8")
		w.Header().Set("X-Content-Type-Options", "nosniff")
		body := "ok"
		switch {
		case failed:
			w.WriteHeader(http.StatusServiceUnavailable)
			body = report.String()
		case r.URL.Query().Has("verbose"):
			body = report.String() + "ok\n"
		}
		_, _ = io.WriteString(w, body)
	}
}
