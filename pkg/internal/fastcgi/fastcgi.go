// Package fastcgi is the web server's side of one FastCGI request on one
// connection.
package fastcgi

import (
	"bufio"
	"encoding/binary"
	"errors"
	"io"
)

// Types of record, from the specification.
const (
	typeBegin  = 1
	typeEnd    = 3
	typeParams = 4
	typeStdin  = 5
	typeStdout = 6
	typeStderr = 7
)

const (
	version       = 1
	requestID     = 1
	roleResponder = 1
	headerSize    = 8
	maxContent    = 32 << 10
	// maxStderr bounds what is kept of the application's complaints.
	maxStderr = 4 << 10
)

// ErrMalformed means that the peer does not speak FastCGI.
var ErrMalformed = errors.New("malformed FastCGI record")

// Param is a CGI variable.
type Param struct{ Name, Value string }

// Send writes a whole request. Body may be nil.
func Send(w io.Writer, params []Param, body io.Reader) error {
	buffered := bufio.NewWriterSize(w, 2*maxContent)
	writeRecord(buffered, typeBegin, []byte{0, roleResponder, 0, 0, 0, 0, 0, 0})
	var pairs []byte
	for _, param := range params {
		// PHP wants each pair within one record.
		pair := append(append(appendSize(appendSize(nil, param.Name), param.Value), param.Name...), param.Value...)
		if len(pairs)+len(pair) > maxContent {
			_, _ = streamWriter{buffered, typeParams}.Write(pairs)
			pairs = pairs[:0]
		}
		pairs = append(pairs, pair...)
	}
	_, _ = streamWriter{buffered, typeParams}.Write(pairs)
	writeRecord(buffered, typeParams, nil)
	if body != nil {
		if _, err := io.Copy(streamWriter{buffered, typeStdin}, body); err != nil {
			return err
		}
	}
	writeRecord(buffered, typeStdin, nil)
	return buffered.Flush()
}

func appendSize(dst []byte, text string) []byte {
	const long = 1 << 31
	if len(text) < 1<<7 {
		return append(dst, byte(len(text)))
	}
	return binary.BigEndian.AppendUint32(dst, uint32(len(text))|long)
}

// writeRecord leaves errors to the writer, which keeps its first.
func writeRecord(w *bufio.Writer, kind byte, content []byte) {
	header := binary.BigEndian.AppendUint16([]byte{version, kind, 0, requestID}, uint16(len(content)))
	_, _ = w.Write(append(header, 0, 0))
	_, _ = w.Write(content)
}

type streamWriter struct {
	to   *bufio.Writer
	kind byte
}

func (s streamWriter) Write(p []byte) (int, error) {
	for rest := p; len(rest) > 0; rest = rest[min(len(rest), maxContent):] {
		writeRecord(s.to, s.kind, rest[:min(len(rest), maxContent)])
	}
	if _, err := s.to.Write(nil); err != nil {
		return 0, err
	}
	return len(p), nil
}

// Output reads the application's standard output: a CGI head, then the body.
type Output struct {
	// Stderr is the start of what the application has complained of so far.
	Stderr []byte

	from          io.Reader
	left, padding int
	ended         bool
}

// NewOutput returns the output that arrives on a connection.
func NewOutput(from io.Reader) *Output { return &Output{from: from} }

// Read implements io.Reader.
func (o *Output) Read(p []byte) (int, error) {
	for o.left == 0 {
		if o.ended {
			return 0, io.EOF
		}
		if err := o.nextRecord(); err != nil {
			return 0, unexpected(err)
		}
	}
	n, err := o.from.Read(p[:min(len(p), o.left)])
	o.left -= n
	return n, unexpected(err)
}

func (o *Output) nextRecord() error {
	header := make([]byte, o.padding+headerSize)
	if _, err := io.ReadFull(o.from, header); err != nil {
		return err
	}
	header = header[o.padding:]
	size := int(binary.BigEndian.Uint16(header[4:]))
	o.padding = int(header[6])
	switch kind := header[1]; {
	case header[0] != version:
		return ErrMalformed
	case kind == typeStdout:
		o.left = size
	case kind == typeEnd:
		o.ended = true
	case kind == typeStderr:
		text := make([]byte, size)
		n, err := io.ReadFull(o.from, text)
		o.Stderr = append(o.Stderr, text[:min(n, maxStderr-len(o.Stderr))]...)
		return err
	default:
		return ErrMalformed
	}
	return nil
}

func unexpected(err error) error {
	if errors.Is(err, io.EOF) {
		return io.ErrUnexpectedEOF
	}
	return err
}
