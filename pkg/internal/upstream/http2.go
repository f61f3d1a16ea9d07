package upstream

import (
	"context"
	"errors"
	"io"
	"maps"
	"net/http"
	"net/http/httptrace"
	"net/textproto"
	"net/url"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"lintel.dev/lintel/pkg/internal/exchange"
	"lintel.dev/lintel/pkg/internal/http1"
)

type http2Carrier struct{}

func (http2Carrier) carry(c call) error {
	ctx, cancel := context.WithCancelCause(context.WithValue(c.x.Context(), connectTimeoutKey{}, c.ConnectTimeout))
	s := &stream{call: c, ctx: ctx, cancel: cancel, pool: c.target.acquireHTTP2(c.client, c.manager.keepalive(&c.Keepalive).Timeout)}
	s.silence = time.AfterFunc(c.within(c.ConnectTimeout+c.ReadTimeout), func() { cancel(os.ErrDeadlineExceeded) })
	c.x.OnFinish(s)
	if strings.HasPrefix(c.x.Request.Proto, "HTTP/1") {
		cancelOnDeparture(c.x, cancel)
	}
	request, err := s.request(ctx)
	if err == nil {
		s.response, err = s.pool.RoundTrip(request) //nolint:bodyclose // by stream.Close
	}
	s.closeInterim()
	if err != nil {
		s.silence.Stop()
		defer cancel(err)
		return s.explain(err)
	}
	s.adopt()
	return nil
}

// explain prefers the reason for which the call was cancelled.
func (s *stream) explain(err error) error {
	cause := context.Cause(s.ctx)
	if cause == nil || errors.Is(err, io.EOF) {
		return err
	}
	if _, fromClient := errors.AsType[requestBodyError](cause); !fromClient && errors.Is(cause, os.ErrDeadlineExceeded) {
		s.target.abandonHTTP2(s.client, s.pool)
	}
	return cause
}

// stream is one exchange on an HTTP/2 connection, and the body of its response.
type stream struct {
	call
	ctx      context.Context
	cancel   context.CancelCauseFunc
	pool     *http2Pool
	silence  *time.Timer
	response *http.Response
	received int64

	// net/http reads the body and reports 1xx from goroutines of its own, which
	// must not touch the exchange once their part is over.
	bodyMu, interimMu sync.Mutex
	body              io.Reader
	answered          bool
	interims          int
}

func (s *stream) request(ctx context.Context) (*http.Request, error) {
	x := s.x
	path, query, hasQuery := strings.Cut(string(x.AppendOutboundTarget(nil)), "?")
	target := &url.URL{Scheme: "http", Host: s.target.address, Opaque: path, RawQuery: query, ForceQuery: hasQuery}
	if s.client != nil {
		target.Scheme = "https"
	}
	if strings.HasPrefix(path, "//") { // an opaque path would be taken for a host
		decoded, err := url.PathUnescape(path)
		if err != nil {
			return nil, requestBodyError{exchange.ErrBodyMalformed}
		}
		target.Opaque, target.Path, target.RawPath = "", decoded, path
	}
	header := http.Header{"User-Agent": nil}
	EachField(x, func(field exchange.Field) { header.Add(string(field.Name), string(field.Value)) })
	if x.Request.Header.HasToken("TE", "trailers") {
		header.Set("TE", "trailers")
	}
	request := &http.Request{Method: x.Request.Method, URL: target, Host: string(x.AppendOutboundHost(nil)), Header: header}
	if x.Request.Body != nil {
		s.body, request.Body, request.ContentLength = x.Request.Body, io.NopCloser(streamBody{s}), x.Request.ContentLength
	}
	return request.WithContext(httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{
		GotConn:        func(httptrace.GotConnInfo) { s.silence.Reset(s.within(s.ReadTimeout)) },
		Got1xxResponse: s.interim,
	})), nil
}

func (s *stream) interim(status int, fields textproto.MIMEHeader) error {
	s.interimMu.Lock()
	defer s.interimMu.Unlock()
	if s.interims++; s.interims >= maxInterim {
		return errInterims
	}
	if !s.answered && status != http.StatusContinue {
		var header exchange.Header
		addSorted(&header, http.Header(fields))
		s.x.Interim(status, &header)
	}
	return nil
}

func (s *stream) closeInterim() {
	s.interimMu.Lock()
	defer s.interimMu.Unlock()
	s.answered = true
}

func (s *stream) adopt() {
	x, from := s.x, s.response
	s.attempt().Header = time.Since(s.attempt().Start)
	addSorted(&x.Upstream.Header, from.Header)
	if !x.Request.RewindBody() {
		x.Request.DropBody() // it can be read only once
	}
	length := from.ContentLength
	x.Response.SetSource(s)
	if http1.HasBody(x.Request.Method, from.StatusCode) && (length != 0 || len(from.Trailer) > 0) {
		x.Response.Body = s
		if len(from.Trailer) > 0 || strings.HasPrefix(from.Header.Get("Content-Type"), "application/grpc") {
			length = -1 // trailers are to follow
		}
	} else if from.Header.Get("Content-Length") == "" {
		length = -1 // such as gRPC's answer of headers alone
	}
	s.adoptResponse(from.StatusCode, length)
	x.Response.Buffered = false
}

func addSorted(to *exchange.Header, from http.Header) {
	for _, name := range slices.Sorted(maps.Keys(from)) {
		for _, value := range from[name] {
			to.AddString(name, value)
		}
	}
}

// Read counts only the backend's silence, and not a slow client's.
func (s *stream) Read(p []byte) (int, error) {
	s.silence.Reset(s.within(s.ReadTimeout))
	n, err := s.response.Body.Read(p)
	s.silence.Stop()
	s.received += int64(n)
	if errors.Is(err, io.EOF) {
		addSorted(&s.x.Response.Trailer, s.response.Trailer)
		s.response.Trailer = nil
	}
	if err != nil {
		err = s.explain(err)
	}
	return n, err
}

// Close ends the response, read or not.
func (s *stream) Close() error {
	s.silence.Stop()
	s.cancel(context.Canceled)
	attempt := s.attempt()
	attempt.Total, attempt.Received, attempt.Body = time.Since(attempt.Start), s.received, s.received
	return s.response.Body.Close()
}

// Finish takes the request's body away from net/http.
func (s *stream) Finish(*exchange.Exchange) {
	s.bodyMu.Lock()
	defer s.bodyMu.Unlock()
	s.body = nil
	s.silence.Stop()
	s.pool.release()
}

type streamBody struct{ *stream }

// Read takes the client's sending as a sign of life for the whole stream.
func (b streamBody) Read(p []byte) (int, error) {
	b.bodyMu.Lock()
	defer b.bodyMu.Unlock()
	if b.body == nil {
		return 0, io.ErrClosedPipe
	}
	n, err := b.body.Read(p)
	if b.silence.Stop() {
		b.silence.Reset(b.within(b.ReadTimeout))
	}
	if err != nil && !errors.Is(err, io.EOF) {
		b.cancel(requestBodyError{err})
	}
	return n, err
}
