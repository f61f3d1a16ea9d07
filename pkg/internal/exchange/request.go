package exchange

import (
	"bytes"
	"io"

	"lintel.dev/lintel/pkg/internal/spool"
)

// Request is what the client asked for.
type Request struct {
	Method string
	// Proto is "HTTP/1.0", "HTTP/1.1", "HTTP/2.0" or "HTTP/3.0".
	Proto string
	// Target is the path and query byte for byte as sent. It never changes.
	Target []byte
	// Path is decoded and normalised; Query is raw and lacks its "?". Change
	// them through SetPath and SetQuery.
	Path, Query []byte
	// Rewritten says that the backend gets Path and Query, and not Target.
	Rewritten bool
	// Authority is the Host as sent. Host is in lower case, without a port or a
	// final dot.
	Authority, Host []byte
	// Header lacks the names that were dropped on entry. Hop-by-hop fields are
	// still here; they are left out on the way to the backend.
	Header Header

	// Body is nil if there is none. ContentLength is -1 if it is not known.
	Body          io.Reader
	ContentLength int64

	collected *spool.Buffer
}

// SetPath replaces the path with a decoded one. It refuses a path with dot
// segments, which a backend would resolve behind the router's back.
func (x *Exchange) SetPath(path []byte) error {
	if len(path) == 0 || path[0] != '/' || hasDotSegment(path) {
		return ErrBadPath
	}
	x.Request.Path, x.Request.Rewritten = x.Keep(path), true
	return nil
}

// SetQuery replaces the query with a raw one.
func (x *Exchange) SetQuery(query []byte) {
	x.Request.Query, x.Request.Rewritten = x.Keep(query), true
}

// SetURI replaces path and query with those of an encoded target, for an
// internal redirect.
func (x *Exchange) SetURI(target []byte) error {
	path, query, err := x.splitTarget(x.Keep(target))
	if err != nil {
		return err
	}
	x.Request.Path, x.Request.Query, x.Request.Rewritten = path, query, true
	return nil
}

// Cookie returns the value of the first cookie of that name, in any case.
func (r *Request) Cookie(name string) ([]byte, bool) {
	for line := range r.Header.Values("Cookie") {
		if value, found := findPair(line, ';', name); found {
			return value, true
		}
	}
	return nil, false
}

// Arg returns the raw value of the first query parameter of that name, in any
// case.
func (r *Request) Arg(name string) ([]byte, bool) { return findPair(r.Query, '&', name) }

func findPair(pairs []byte, separator byte, name string) ([]byte, bool) {
	for len(pairs) > 0 {
		var pair []byte
		pair, pairs, _ = bytes.Cut(pairs, []byte{separator})
		key, value, found := bytes.Cut(pair, []byte{'='})
		if found && EqualFold(bytes.Trim(key, " "), name) {
			return bytes.TrimLeft(value, " "), true
		}
	}
	return nil, false
}
