package downstream

import (
	"bytes"
	"errors"
	"io"
	"net/http"
	"os"
	"sync"
	"time"

	"lintel.dev/lintel/pkg/internal/exchange"
	"lintel.dev/lintel/pkg/internal/http1"
	"lintel.dev/lintel/pkg/internal/model"
	"lintel.dev/lintel/pkg/internal/silence"
)

const (
	readBufferSize = 4 << 10
	// lingerFor bounds the reading that keeps a reset from overtaking the last
	// response, and lingerSilence each wait within it.
	lingerFor     = 30 * time.Second
	lingerSilence = 2 * time.Second
)

var http2Preface = []byte("PRI * HTTP/2.0\r\n")

// http1Conn serves the requests of one connection, one after another.
type http1Conn struct {
	*Client
	// reader is nil at rest.
	reader *http1.Reader
	limits *model.ClientLimits
	// idleUntil, by silence.Now, ends the wait for the next request.
	idleUntil time.Duration
	// brisk says that the last request came soon after the one before.
	brisk bool
	first [1]byte

	// The rest is about the current request.
	x    *exchange.Exchange
	head http1.Request
	body http1Body
	// writeMu orders interim responses, which a backend's goroutines may cause,
	// before the final one. It guards owesContinue.
	writeMu      sync.Mutex
	owesContinue bool
}

// What becomes of a connection after a request.
type sequel int

const (
	keepOpen sequel = iota
	closeNow
	// linger is for a client that may still be sending.
	linger
)

func (c *Client) serveHTTP1() {
	h := &http1Conn{Client: c, limits: c.Site.Limits()}
	h.idleUntil = silence.Now() + h.limits.HeaderTimeout
	h.takeReader(nil)
	h.run()
}

// run serves requests until the connection ends, or goes to rest.
func (h *http1Conn) run() {
	resting := false
	defer func() {
		if !resting {
			h.finish(recover())
		}
	}()
	if resting = h.serveWhileBusy(); resting {
		h.rest()
	}
}

// serveWhileBusy reports whether the connection is to wait for a further request.
func (h *http1Conn) serveWhileBusy() (open bool) {
	next := closeNow
	for {
		if err := h.awaitRequest(); err != nil {
			if errors.Is(err, os.ErrDeadlineExceeded) && silence.Now() < h.idleUntil {
				return true
			}
			break
		}
		if h.Facts.Requests.Load() == 0 && h.startsHTTP2() {
			h.Socket.Unread(h.reader.Buffered())
			h.serveHTTP2()
			return false
		}
		if next = h.serveRequest(); next != keepOpen {
			break
		}
		h.idleUntil = h.Session.wait() + h.limits.IdleTimeout
		if !h.brisk && len(h.reader.Buffered()) == 0 {
			return true
		}
	}
	_ = silence.CloseWrite(h.Stream)
	if next == linger || next == closeNow && h.Socket.Peek() == silence.Readable {
		h.linger()
	}
	return false
}

func (h *http1Conn) awaitRequest() error {
	h.Socket.ReadBy, h.Socket.ReadTimeout = h.idleUntil, 0
	if h.Facts.Requests.Load() > 0 { // the first must be read whole, to tell it from HTTP/2
		h.Socket.ReadTimeout = restAfter
	}
	for h.reader.SkipEmptyLines(); len(h.reader.Buffered()) == 0; h.reader.SkipEmptyLines() {
		if err := h.reader.Fill(); err != nil {
			return err
		}
	}
	h.Socket.ReadTimeout = 0
	h.Session.state.Store(reading)
	return nil
}

func (h *http1Conn) startsHTTP2() bool {
	return h.Facts.TLS == nil && h.Site.HTTP2Streams() > 0 && bytes.HasPrefix(h.reader.Buffered(), http2Preface)
}

func (h *http1Conn) serveRequest() sequel {
	x := exchange.New(h.Session.ctx, h.Facts, h)
	next := h.answer(x)
	x.Release()
	if h.x = nil; next == keepOpen && !h.body.done.Load() {
		h.Socket.ReadTimeout = h.limits.BodyTimeout
		if _, err := io.Copy(io.Discard, &h.body); err != nil {
			return closeNow
		}
	}
	return next
}

// answer returns even after a panic, so that what the exchange holds is released.
func (h *http1Conn) answer(x *exchange.Exchange) (next sequel) {
	defer func() {
		if cause := recover(); cause != nil {
			h.Site.Panicked(cause)
			h.Session.cut()
			next = closeNow
		}
	}()
	number := h.count()
	h.limits = h.Site.Limits()
	err := h.readRequest(x)
	h.Session.Busy()
	if err != nil {
		h.head.Close = true
		x.Fail(refusal(err), err)
	}
	h.Socket.ReadBy = 0
	h.Site.Serve(x)
	h.limits = x.Limits

	next = h.respond(x, h.head.Close || h.spent(number, h.limits))
	x.Received += h.body.received.Load()
	if unread := err != nil || !h.body.done.Load(); next != keepOpen && unread {
		_ = silence.CloseWrite(h.Stream) // so that whoever still reads the body gets to an end
		return linger
	}
	return next
}

func (h *http1Conn) readRequest(x *exchange.Exchange) error {
	h.x, h.head, h.owesContinue = x, http1.Request{}, false
	h.body.reset(h, 0)
	h.Socket.ReadBy = silence.At(x.Start) + h.limits.HeaderTimeout
	text, err := h.reader.Head(h.limits.LineBytes, h.limits.HeaderBytes)
	if err != nil {
		return err
	}
	request := &x.Request
	x.Received = int64(len(text))
	h.head, err = http1.ParseRequest(x.Keep(text), &request.Header)
	request.Method, request.Proto, request.Target = h.head.Method, h.head.Proto, h.head.Target
	if err != nil {
		return err
	}
	if h.head.Length != 0 {
		h.body.reset(h, h.head.Length)
		request.Body, request.ContentLength = &h.body, h.head.Length
		h.owesContinue = h.head.Proto == http1.Proto11 && request.Header.HasToken("Expect", "100-continue")
	}
	return setAddress(x, h.head.Host, h.head.Target)
}

var errMethod = errors.New("the method is not allowed")

// setAddress is the part of reading a request that all protocols share.
func setAddress(x *exchange.Exchange, authority, target []byte) error {
	if authority != nil {
		if err := x.SetAuthority(authority); err != nil {
			return err
		}
	}
	if method := x.Request.Method; method == http.MethodTrace || method == http.MethodConnect {
		return errMethod
	}
	return x.SetTarget(target)
}

func refusal(err error) int {
	switch {
	case errors.Is(err, errMethod):
		return http.StatusMethodNotAllowed
	case errors.Is(err, http1.ErrLineTooLong):
		return http.StatusRequestURITooLong
	case errors.Is(err, http1.ErrVersion):
		return http.StatusHTTPVersionNotSupported
	case errors.Is(err, http1.ErrCoding):
		return http.StatusNotImplemented
	case errors.Is(err, os.ErrDeadlineExceeded):
		return http.StatusRequestTimeout
	default:
		return http.StatusBadRequest
	}
}

func (h *http1Conn) linger() {
	h.Socket.ReadBy, h.Socket.ReadTimeout = 0, lingerSilence
	h.Session.wait()
	scrap := make([]byte, readBufferSize)
	for end := silence.Now() + lingerFor; silence.Now() < end; {
		if _, err := h.Socket.Read(scrap); err != nil {
			return
		}
	}
}

// Gone implements exchange.Downstream.
func (h *http1Conn) Gone() bool { return h.Socket.Peek() == silence.Closed }
