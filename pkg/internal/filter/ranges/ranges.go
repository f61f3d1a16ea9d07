// Package ranges answers a request for one byte range from a whole response.
// A request for several gets the whole, as HTTP allows.
package ranges

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"

	"lintel.dev/lintel/pkg/internal/exchange"
	"lintel.dev/lintel/pkg/internal/filter"
)

// Config configures the filter.
type Config struct {
	// Force also serves ranges of a response that does not offer them.
	Force bool `json:"force,omitempty"`
}

// Kind implements filter.Config.
func (Config) Kind() string { return "ranges" }

// Build implements filter.Config.
func (c Config) Build(_ filter.Env, next exchange.Handler) (exchange.Handler, error) {
	return exchange.HandlerFunc(func(x *exchange.Exchange) {
		next.Serve(x)
		response := &x.Response
		if !response.FromBackend || response.Status != http.StatusOK || response.ContentLength <= 0 {
			return
		}
		if c.Force {
			response.Header.SetString("Accept-Ranges", "bytes")
		}
		if x.Request.Method == http.MethodGet && response.Header.HasToken("Accept-Ranges", "bytes") && unchanged(x) {
			cut(x)
		}
	}), nil
}

// unchanged reports whether If-Range, if any, names this very response.
func unchanged(x *exchange.Exchange) bool {
	validator, conditional := x.Request.Header.Lookup("If-Range")
	switch {
	case !conditional:
		return true
	case bytes.HasPrefix(validator, []byte(`"`)):
		return bytes.Equal(validator, x.Response.Header.Get("ETag"))
	}
	return len(validator) > 0 && bytes.Equal(validator, x.Response.Header.Get("Last-Modified"))
}

func cut(x *exchange.Exchange) {
	response := &x.Response
	size := response.ContentLength
	start, end, valid := parse(string(x.Request.Header.Get("Range")), size)
	if !valid {
		return
	}
	if start >= end {
		x.Refuse(http.StatusRequestedRangeNotSatisfiable)
		response.Header.SetString("Content-Range", fmt.Sprintf("bytes */%d", size))
		return
	}
	if _, err := io.CopyN(io.Discard, response.Body, start); err != nil {
		x.Fail(http.StatusBadGateway, err)
		return
	}
	response.Status, response.ContentLength = http.StatusPartialContent, end-start
	response.Body = io.LimitReader(response.Body, end-start)
	response.Header.SetString("Content-Range", fmt.Sprintf("bytes %d-%d/%d", start, end-1, size))
}

// parse returns the bounds of a single range, its end excluded.
func parse(header string, size int64) (start, end int64, valid bool) {
	bounds, inBytes := strings.CutPrefix(header, "bytes=")
	from, to, paired := strings.Cut(bounds, "-")
	first, firstErr := strconv.ParseUint(from, 10, 62)
	last, lastErr := strconv.ParseUint(to, 10, 62)
	switch {
	case !inBytes || !paired:
		return 0, 0, false
	case from == "":
		return max(0, size-int64(last)), size, lastErr == nil
	case to == "":
		return int64(first), size, firstErr == nil
	}
	return int64(first), min(size, int64(last)+1), firstErr == nil && lastErr == nil
}
