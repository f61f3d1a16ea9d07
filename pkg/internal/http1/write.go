package http1

import (
	"errors"
	"io"
	"net/http"
	"strconv"

	"lintel.dev/lintel/pkg/internal/exchange"
	"lintel.dev/lintel/pkg/internal/silence"
)

// ErrShortBody means that a body did not have the length that was announced.
var ErrShortBody = errors.New("the body does not have its stated length")

// AppendField appends one header line.
func AppendField[N, V exchange.Text](dst []byte, name N, value V) []byte {
	dst = append(append(dst, name...), ':', ' ')
	return append(append(dst, value...), '\r', '\n')
}

// AppendLength appends the field that frames a body of a length, or Chunked.
func AppendLength(dst []byte, length int64) []byte {
	if length == Chunked {
		return append(dst, "Transfer-Encoding: chunked\r\n"...)
	}
	return append(strconv.AppendInt(append(dst, "Content-Length: "...), length, 10), '\r', '\n')
}

// AppendStatusLine appends the first line of a response, with the usual reason
// if none is given.
func AppendStatusLine(dst []byte, status int, reason []byte) []byte {
	dst = append(strconv.AppendInt(append(dst, "HTTP/1.1 "...), int64(status), 10), ' ')
	if dst = append(dst, reason...); len(reason) == 0 {
		dst = append(dst, http.StatusText(status)...)
	}
	return append(dst, '\r', '\n')
}

// IsHopByHop reports whether a field concerns only one connection's framing or
// upkeep. Whoever writes a message writes those anew.
func IsHopByHop(field *exchange.Field) bool {
	return field.Is("Connection") || field.Is("Keep-Alive") || field.Is("Transfer-Encoding") || field.Is("Content-Length")
}

// Message is a head and the body to send after it.
type Message struct {
	// Head is at the start of the memory that the body is copied through.
	Head []byte
	Body io.Reader
	// Length is that of the body, Chunked or UntilClose.
	Length  int64
	Trailer *exchange.Header
	// Prompt says that the body's first Read will not wait, so the head does.
	Prompt bool
}

// Splicer is a body that may be able to go from socket to socket without a copy.
type Splicer interface {
	// Splice sends the message that it is the body of, or else does nothing.
	Splice(m Message, to *silence.Conn) (sent Sent, possible bool)
}

// Sent is how a message fared.
type Sent struct {
	Bytes, BodyBytes int64
	// ReadErr came from the body, and WriteErr from the connection.
	ReadErr, WriteErr error
}

const (
	// sizeLine is the room for a chunk's size in hex, and its CRLF.
	sizeLine = 8
	// chunkEnd is the room for a chunk's CRLF, and the last chunk.
	chunkEnd = 8
	minRead  = 4 << 10
)

// Send writes the message, with one write for each read of its body.
func (m *Message) Send(w io.Writer) (sent Sent) {
	pending := m.Head
	flush := func() {
		var n int
		if len(pending) > 0 {
			n, sent.WriteErr = w.Write(pending)
		}
		sent.Bytes, pending = sent.Bytes+int64(n), pending[:0]
	}
	if m.Body == nil || !m.Prompt || cap(pending)-len(pending) < minRead {
		flush()
	}
	for more := m.Body != nil; more && sent.WriteErr == nil; {
		var n int
		pending, n, sent.ReadErr = m.appendRead(pending, m.Length-sent.BodyBytes)
		sent.BodyBytes += int64(n)
		if more = sent.ReadErr == nil && sent.BodyBytes != m.Length; !more {
			pending, sent.ReadErr = m.appendEnd(pending, sent)
		}
		flush()
	}
	return sent
}

// appendRead reads once, at most left bytes of a body of known length.
func (m *Message) appendRead(dst []byte, left int64) ([]byte, int, error) {
	room := dst[len(dst):cap(dst)]
	if m.Length != Chunked {
		if m.Length >= 0 {
			room = room[:min(int64(len(room)), left)]
		}
		n, err := m.Body.Read(room)
		return dst[:len(dst)+n], n, err
	}
	n, err := m.Body.Read(room[sizeLine : len(room)-chunkEnd])
	if n > 0 {
		dst = append(strconv.AppendInt(dst, int64(n), 16), '\r', '\n')
		dst = append(append(dst, room[sizeLine:sizeLine+n]...), '\r', '\n')
	}
	return dst, n, err
}

// appendEnd closes a chunked body, unless it failed: the receiver must see that.
func (m *Message) appendEnd(dst []byte, sent Sent) ([]byte, error) {
	switch {
	case sent.ReadErr != nil && !errors.Is(sent.ReadErr, io.EOF):
		return dst, sent.ReadErr
	case m.Length >= 0 && sent.BodyBytes != m.Length:
		return dst, ErrShortBody
	case m.Length != Chunked:
		return dst, nil
	}
	dst = append(dst, "0\r\n"...)
	if m.Trailer != nil {
		for _, field := range m.Trailer.Fields() {
			dst = AppendField(dst, field.Name, field.Value)
		}
	}
	return append(dst, '\r', '\n'), nil
}
