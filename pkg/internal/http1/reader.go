// Package http1 reads and writes the syntax of HTTP/1.x, without allocating.
// It is strict: whatever two parsers could frame differently is refused.
package http1

import (
	"bytes"
	"errors"
	"io"
)

// Errors of syntax. Any of them leaves the connection unfit for more.
var (
	ErrMalformed      = errors.New("malformed HTTP message")
	ErrFraming        = errors.New("ambiguous or invalid length of the body")
	ErrLineTooLong    = errors.New("the request line is too long")
	ErrHeaderTooLarge = errors.New("the header is too large")
	ErrVersion        = errors.New("unsupported HTTP version")
	ErrCoding         = errors.New("unsupported transfer coding")
)

// Reader buffers a connection.
type Reader struct {
	source io.Reader
	// buffer[start:end] is read and not yet consumed. A large head replaces
	// buffer for a while; own is the one to go back to.
	buffer, own []byte
	start, end  int
}

// NewReader returns a reader with a buffer of that size.
func NewReader(source io.Reader, size int) *Reader {
	buffer := make([]byte, size)
	return &Reader{source: source, buffer: buffer, own: buffer}
}

// Reset turns to another source, which has given the first bytes already.
func (r *Reader) Reset(source io.Reader, first []byte) {
	*r = Reader{source: source, buffer: r.own, own: r.own, end: copy(r.own, first)}
}

// Buffered returns what can be read without waiting.
func (r *Reader) Buffered() []byte { return r.buffer[r.start:r.end] }

// Read implements io.Reader. A large read goes past the buffer.
func (r *Reader) Read(p []byte) (int, error) {
	if r.start == r.end {
		if len(p) >= len(r.own) {
			return r.source.Read(p)
		}
		if err := r.Fill(); err != nil {
			return 0, err
		}
	}
	n := copy(p, r.Buffered())
	r.start += n
	return n, nil
}

// Fill waits for more bytes, and grows the buffer if it is full.
func (r *Reader) Fill() error {
	switch {
	case r.start == r.end:
		r.buffer, r.start, r.end = r.own, 0, 0
	case r.end < len(r.buffer):
	case r.start > 0:
		r.start, r.end = 0, copy(r.buffer, r.Buffered())
	default:
		r.buffer = append(r.buffer, make([]byte, len(r.buffer))...)
	}
	for {
		n, err := r.source.Read(r.buffer[r.end:])
		if r.end += n; n > 0 {
			return nil
		}
		if err != nil {
			return err
		}
	}
}

// Head consumes lines up to and including the first empty one. No line may be
// longer than lineLimit, nor all together than limit. The result is valid until
// the next call.
func (r *Reader) Head(lineLimit, limit int) ([]byte, error) {
	for lineStart, searched := 0, 0; ; {
		data := r.Buffered()
		newline := bytes.IndexByte(data[searched:], '\n')
		if searched += newline + 1; newline < 0 {
			searched = len(data)
		}
		switch length := searched - lineStart; {
		case length > lineLimit && lineStart == 0:
			return nil, ErrLineTooLong
		case length > lineLimit || searched > limit:
			return nil, ErrHeaderTooLarge
		case newline < 0:
			if err := r.Fill(); err != nil {
				return nil, cutShort(err, len(data) > 0)
			}
		case length == 1 || length == 2 && data[lineStart] == '\r':
			r.start += searched
			return data[:searched], nil
		default:
			lineStart = searched
		}
	}
}

// SkipEmptyLines drops the buffered line ends that some clients send after a
// body.
func (r *Reader) SkipEmptyLines() {
	for r.start < r.end && (r.buffer[r.start] == '\r' || r.buffer[r.start] == '\n') {
		r.start++
	}
}

// line consumes one line that ends in CRLF, and returns it without that.
func (r *Reader) line(limit int) ([]byte, error) {
	for {
		line, _, found := bytes.Cut(r.Buffered(), []byte{'\n'})
		if len(line) > limit {
			return nil, ErrMalformed
		}
		if found {
			r.start += len(line) + 1
			if line, found = bytes.CutSuffix(line, []byte{'\r'}); !found {
				return nil, ErrMalformed
			}
			return line, nil
		}
		if err := r.Fill(); err != nil {
			return nil, cutShort(err, true)
		}
	}
}

func cutShort(err error, begun bool) error {
	if begun && errors.Is(err, io.EOF) {
		return io.ErrUnexpectedEOF
	}
	return err
}
