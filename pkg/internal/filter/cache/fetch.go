package cache

import (
	"bytes"
	"errors"
	"io"
	"net/http"
	"slices"
	"time"

	"lintel.dev/lintel/pkg/internal/exchange"
	"lintel.dev/lintel/pkg/internal/expiry"
)

// conditionalHeaders would make the backend's answer one for this client alone.
var conditionalHeaders = []string{"If-Modified-Since", "If-Unmodified-Since", "If-None-Match", "If-Match", "Range", "If-Range"}

// fetch is a request that goes to the backend, and may fill the cache.
type fetch struct {
	*handler
	x       *exchange.Exchange
	primary key
	// old is the expired entry, if there is one.
	old *entry
	// release, if set, ends this request's claim on the slot.
	release func()
}

func (f fetch) run(status outcome) {
	x := f.x
	if f.release == nil {
		f.release = func() {}
	}
	x.OnFinish(exchange.FinisherFunc(func(*exchange.Exchange) { f.release() }))
	status.note(x)
	f.ask()

	switch {
	case f.old != nil && f.Revalidate && x.Response.Status == http.StatusNotModified:
		f.extend()
	case f.old != nil && f.prefersOld():
		stale.note(x)
		f.old.serve(x)
	case f.keep():
		return // The claim lasts until the body is stored.
	}
	f.release()
}

// ask gets a whole response from the backend.
func (f fetch) ask() {
	x := f.x
	for _, name := range conditionalHeaders {
		x.Outbound.Header.Set(name, nil)
	}
	if f.old != nil && f.Revalidate {
		x.Outbound.Header.Set("If-Modified-Since", f.old.header.Get("Last-Modified"))
		x.Outbound.Header.Set("If-None-Match", f.old.header.Get("ETag"))
	}
	method := x.Request.Method
	if method == http.MethodHead {
		x.Request.Method = http.MethodGet
	}
	f.next.Serve(x)
	x.Request.Method = method
}

func (f fetch) prefersOld() bool {
	response := &f.x.Response
	switch {
	case response.FromBackend:
		return slices.Contains(f.Stale.OnStatus, response.Status)
	case response.Status < http.StatusInternalServerError:
		return false
	case f.old.expiredFor() < f.old.ifError:
		return true
	case response.Status == http.StatusGatewayTimeout:
		return f.Stale.OnTimeout
	}
	return f.Stale.OnError
}

// extend gives the old entry a new life, by the headers of the 304 or else its own.
func (f fetch) extend() {
	said := rules{&f.x.Upstream.Header, f.Ignore}
	if _, stated := expiry.Headers(said.get).Lifetime(time.Now()); !stated {
		said.header = f.old.header
	}
	if fresh, storable := said.freshness(f.old.status, f.Lifetimes); storable {
		renewed := *f.old
		renewed.freshness = fresh
		f.put(&renewed)
	}
	revalidated.note(f.x)
	f.old.serve(f.x)
}

func (f fetch) put(e *entry) {
	k, vary := f.primary, rules{e.header, f.Ignore}.vary()
	f.store.update(k, func(s *slot) { s.vary, s.entry = vary, nil })
	if len(vary) > 0 {
		k = variant(k, vary, f.x)
	}
	f.store.update(k, func(s *slot) { s.entry = e })
	f.release()
}

// keep arranges for the response to be stored, if it may be.
func (f fetch) keep() bool {
	x, response := f.x, &f.x.Response
	limit := min(MaxBodyBytes, f.Zone.Bytes/2)
	fresh, storable := rules{&x.Upstream.Header, f.Ignore}.freshness(response.Status, f.Lifetimes)
	if !storable || !response.FromBackend || response.ContentLength > limit || f.noStore.any(x) {
		return false
	}
	e := newEntry(x, fresh)
	if response.Body == nil {
		f.put(e)
		return true
	}
	body := &recorder{source: response.Body, store: f.store, limit: limit, complete: func(body []byte) {
		e.body = bytes.Clone(body)
		e.size += len(body)
		f.put(e)
	}}
	x.OnFinish(body)
	response.Body = body
	// A body of unknown length may be a stream, and is stored as the client takes
	// it. Any other is read now, as the client may want only a part.
	if response.ContentLength < 0 && x.Request.Method != http.MethodHead {
		return true
	}
	if err := body.readAhead(); err != nil {
		x.Fail(http.StatusBadGateway, err)
		return false
	}
	e.answerConditional(x)
	return true
}

// recorder copies a body as it is read, unless that takes too much memory.
type recorder struct {
	source   io.Reader
	store    *store
	limit    int64
	complete func(body []byte)

	recorded []byte
	stopped  bool
	// unread is what readAhead took from the source.
	unread []byte
}

func (r *recorder) Read(p []byte) (int, error) {
	if len(r.unread) > 0 {
		n := copy(p, r.unread)
		r.unread = r.unread[n:]
		return n, nil
	}
	n, err := r.source.Read(p)
	if !r.stopped {
		r.record(p[:n], err)
	}
	return n, err
}

func (r *recorder) record(piece []byte, err error) {
	if int64(len(r.recorded)+len(piece)) > r.limit || !r.store.reserve(int64(len(piece))) {
		r.stopped = true
		return
	}
	r.recorded, r.stopped = append(r.recorded, piece...), err != nil
	if errors.Is(err, io.EOF) {
		r.source = http.NoBody
		r.complete(r.recorded)
	}
}

// readAhead records until the body ends or outgrows its room.
func (r *recorder) readAhead() error {
	buffer := make([]byte, 16<<10)
	for !r.stopped {
		before := len(r.recorded)
		n, err := r.Read(buffer)
		if err != nil && !errors.Is(err, io.EOF) {
			return err
		}
		if len(r.recorded) < before+n {
			r.source = io.MultiReader(bytes.NewReader(buffer[:n]), r.source)
		}
	}
	r.unread = r.recorded
	return nil
}

// Finish implements exchange.Finisher.
func (r *recorder) Finish(*exchange.Exchange) { r.store.arriving.Add(-int64(len(r.recorded))) }
