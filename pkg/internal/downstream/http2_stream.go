package downstream

import (
	"errors"
	"io"
	"net/http"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"lintel.dev/lintel/pkg/internal/exchange"
	"lintel.dev/lintel/pkg/internal/http1"
	"lintel.dev/lintel/pkg/internal/model"
	"lintel.dev/lintel/pkg/internal/spool"
)

// grpcPause is how long a gRPC client may send nothing on an open stream. Such
// pauses are normal, and the backend's time-out still ends a dead stream.
const grpcPause = 24 * time.Hour

// usualFields and usualHead are what fits on the stack.
const (
	usualFields = 32
	usualHead   = 512
)

// streamStack is what a request usually needs.
const streamStack = 16 << 10

// stream adapts one request of net/http to an exchange.
type stream struct {
	w        http.ResponseWriter
	request  *http.Request
	x        *exchange.Exchange
	received atomic.Int64
}

func (c *Client) serveStream(w http.ResponseWriter, r *http.Request) {
	growStack(0)
	s := &stream{w: w, request: r}
	x := exchange.New(r.Context(), c.Facts, s)
	s.x = x
	whole := s.serve(c)
	_ = r.Body.Close()
	x.Received += s.received.Load()
	x.Release()
	if !whole {
		panic(http.ErrAbortHandler) // the only way to reset a stream
	}
}

// growStack takes a stream's new goroutine to the size that it will need, while there
// is little to move. Doubling deep in the filters costs several times as much.
//
//go:noinline
func growStack(touch int) byte {
	if touch == 0 { // the frame is reserved on entry, and so need not be cleared
		return 0
	}
	var frame [streamStack / 2]byte
	return frame[touch]
}

// serve reports whether a whole response was sent.
func (s *stream) serve(c *Client) (whole bool) {
	defer func() {
		if cause := recover(); cause != nil {
			c.Site.Panicked(cause)
		}
	}()
	x, number := s.x, c.count()
	room := c.Session.openStream()
	defer c.Session.closeStream()
	if err := s.read(x, c.Site.Limits()); err != nil {
		x.Fail(refusal(err), err)
	} else if !room {
		x.Fail(http.StatusServiceUnavailable, errNoRoom)
	}
	if c.Site.Serve(x); c.spent(number, x.Limits) && s.request.ProtoMajor == 2 {
		s.w.Header().Set("Connection", "close") // net/http sends GOAWAY for this
		// A client that resets its streams gets no headers, and must be told too.
		if goAway := c.Session.goAway.Load(); goAway != nil && x.ClientGone() {
			(*goAway)()
		}
	}
	return !silent(x) && s.respond(x)
}

func (s *stream) read(x *exchange.Exchange, limits *model.ClientLimits) error {
	r, request := s.request, &x.Request
	request.Method, request.Proto = r.Method, r.Proto
	request.Target = x.Build(func(dst []byte) []byte { return append(dst, r.RequestURI...) })
	request.Header.AddString("Host", r.Host)
	authority := request.Header.Get("Host")
	x.Received = int64(len(r.Method) + len(r.RequestURI) + len(r.Host))
	longest := 0
	names := make([]string, 0, usualFields)
	for name := range r.Header {
		names = append(names, name)
	}
	slices.Sort(names)
	for _, name := range names {
		for _, value := range r.Header[name] {
			if name != "Host" {
				request.Header.AddString(name, value)
			} else if !strings.EqualFold(value, r.Host) {
				return exchange.ErrBadHost
			}
			x.Received += int64(len(name) + len(value))
			if name != "Cookie" { // net/http has joined its crumbs
				longest = max(longest, len(name)+len(value))
			}
		}
	}
	switch {
	case len(r.RequestURI) > limits.LineBytes:
		return http1.ErrLineTooLong
	case longest > limits.LineBytes:
		return http1.ErrHeaderTooLarge
	case !exchange.ValidToken(r.Method) || r.Method != strings.ToUpper(r.Method) || !exchange.ValidTarget(r.RequestURI):
		return http1.ErrMalformed
	}
	if r.ContentLength != 0 {
		request.Body, request.ContentLength = s, r.ContentLength
	}
	return setAddress(x, authority, request.Target)
}

// Read reads the request's body.
func (s *stream) Read(p []byte) (int, error) {
	timeout := s.x.Limits.BodyTimeout
	if strings.HasPrefix(s.request.Header.Get("Content-Type"), "application/grpc") {
		timeout = grpcPause
	}
	stall := time.AfterFunc(timeout, func() { _ = s.request.Body.Close() })
	n, err := s.request.Body.Read(p)
	s.received.Add(int64(n))
	if !stall.Stop() {
		err = os.ErrDeadlineExceeded
	}
	return n, err
}

// Gone implements exchange.Downstream; the request's context tells it.
func (*stream) Gone() bool { return false }

// Interim implements exchange.Downstream.
func (s *stream) Interim(status int, header *exchange.Header) {
	copyFields(s.w.Header(), header, "")
	s.w.WriteHeader(status)
	clear(s.w.Header())
}

// copyFields allocates twice, however many fields there are.
func copyFields(to http.Header, from *exchange.Header, prefix string) (size int64) {
	fields, joined := from.Fields(), make([]byte, 0, usualHead)
	for _, field := range fields {
		joined = append(append(joined, field.Name...), field.Value...)
	}
	text, values := string(joined), make([]string, len(fields))
	for i, field := range fields {
		name := text[:len(field.Name)]
		values[i], text = text[len(name):][:len(field.Value)], text[len(name)+len(field.Value):]
		if http1.IsHopByHop(&field) || field.Is("Upgrade") || field.Is("Proxy-Connection") {
			continue
		}
		if name = prefix + http.CanonicalHeaderKey(name); to[name] == nil {
			to[name] = values[i : i+1 : i+1]
		} else {
			to[name] = append(to[name], values[i])
		}
		size += int64(len(field.Name) + len(field.Value))
	}
	return size
}

// respond reports whether the response was sent whole.
func (s *stream) respond(x *exchange.Exchange) bool {
	response, header := &x.Response, s.w.Header()
	if response.Tunnel != nil {
		x.Fail(http.StatusBadGateway, errors.New("the backend switched protocols on an HTTP/2 client"))
	}
	header["Content-Type"] = nil // or net/http would guess one
	x.Sent = copyFields(header, &response.Header, "")
	if response.ContentLength > 0 && response.Status != http.StatusNoContent {
		header.Set("Content-Length", strconv.FormatInt(response.ContentLength, 10))
	}
	if header["Date"] == nil {
		header["Date"] = []string{date()}
	}
	s.w.WriteHeader(response.Status)
	if response.Body == nil || !http1.HasBody(s.request.Method, response.Status) {
		return true
	}
	err := s.copyBody(x)
	x.Sent += x.BodySent + copyFields(header, &response.Trailer, http.TrailerPrefix)
	return err == nil
}

func (s *stream) copyBody(x *exchange.Exchange) error {
	control := http.NewResponseController(s.w)
	if !x.Response.BodyIsPrompt() {
		if err := control.Flush(); err != nil {
			return err
		}
	}
	block := spool.GetBlock()
	defer spool.PutBlock(block)
	for {
		n, readErr := x.Response.Body.Read(block[:])
		x.BodySent += int64(n)
		_ = control.SetWriteDeadline(time.Now().Add(x.Limits.SendTimeout))
		if _, err := s.w.Write(block[:n]); err != nil {
			return err
		}
		if errors.Is(readErr, io.EOF) || readErr == nil && x.BodySent == x.Response.ContentLength {
			return nil
		}
		if err := control.Flush(); err != nil {
			return err
		}
		if readErr != nil {
			x.Err = readErr
			return readErr
		}
		_ = control.SetWriteDeadline(time.Time{}) // the wait for the backend is not the client's
	}
}
