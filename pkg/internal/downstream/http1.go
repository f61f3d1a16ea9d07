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
	reader *http1.Reader
	limits *model.ClientLimits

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
	h := &http1Conn{Client: c, reader: http1.NewReader(c.Stream, readBufferSize), limits: c.Site.Limits()}
	next := closeNow
	for wait := h.limits.HeaderTimeout; h.awaitRequest(wait); wait = h.limits.IdleTimeout {
		if c.Facts.Requests.Load() == 0 && h.startsHTTP2() {
			c.Socket.Unread(h.reader.Buffered())
			c.serveHTTP2()
			return
		}
		if next = h.serveRequest(); next != keepOpen {
			break
		}
		c.Session.wait()
	}
	_ = silence.CloseWrite(c.Stream)
	if next == linger || next == closeNow && c.Socket.Peek() == silence.Readable {
		h.linger()
	}
}

func (h *http1Conn) awaitRequest(wait time.Duration) bool {
	h.Socket.ReadBy, h.Socket.ReadTimeout = silence.Now()+wait, 0
	for h.reader.SkipEmptyLines(); len(h.reader.Buffered()) == 0; h.reader.SkipEmptyLines() {
		if h.reader.Fill() != nil {
			return false
		}
	}
	h.Session.state.Store(reading)
	return true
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
	h.Socket.ReadBy = silence.Now() + h.limits.HeaderTimeout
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
	var scrap [readBufferSize]byte
	for end := silence.Now() + lingerFor; silence.Now() < end; {
		if _, err := h.Socket.Read(scrap[:]); err != nil {
			return
		}
	}
}

// Gone implements exchange.Downstream.
func (h *http1Conn) Gone() bool { return h.Socket.Peek() == silence.Closed }
