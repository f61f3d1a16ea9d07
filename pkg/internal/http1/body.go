package http1

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"strconv"

	"lintel.dev/lintel/pkg/internal/exchange"
)

const (
	maxChunkLine = 4 << 10
	maxTrailer   = 32 << 10
	// maxOverhead bounds how far chunk extensions may outgrow the data.
	maxOverhead = 16 << 10
)

// Body reads one message's body, and nothing past it.
type Body struct {
	reader *Reader
	length int64
	// remaining counts down the body, or its current chunk.
	remaining int64
	inChunk   bool
	overhead  int64
	trailer   *exchange.Header
	err       error
}

// NewBody returns the body of a length, Chunked or UntilClose. Trailer, if not
// nil, gets the fields that follow the last chunk.
func NewBody(reader *Reader, length int64, trailer *exchange.Header) Body {
	body := Body{reader: reader, length: length, remaining: max(length, 0), trailer: trailer}
	if length == 0 {
		body.err = io.EOF
	}
	return body
}

// Done reports whether the body was read to its end.
func (b *Body) Done() bool { return b.err == io.EOF } //nolint:errorlint // set here, never wrapped

// Prompt reports whether the next Read will not wait.
func (b *Body) Prompt() bool {
	if b.length == Chunked && b.remaining == 0 {
		return b.err != nil || b.chunkIsBuffered()
	}
	return b.err != nil || len(b.reader.Buffered()) > 0
}

// Arrived reports whether all of the body can be read without waiting.
func (b *Body) Arrived() bool {
	return b.length >= 0 && b.remaining <= int64(len(b.reader.Buffered()))
}

// Unarrived returns how much of a body of known length is not buffered yet.
func (b *Body) Unarrived() int64 {
	if b.length < 0 || b.err != nil {
		return 0
	}
	return max(b.remaining-int64(len(b.reader.Buffered())), 0)
}

// Bypassed ends a body that was taken from the buffer and the connection directly.
// Err is nil if all of it was.
func (b *Body) Bypassed(err error) { b.reader.start, b.err = b.reader.end, cmp.Or(err, io.EOF) }

// Read returns io.EOF together with the last bytes whenever it can tell.
func (b *Body) Read(p []byte) (n int, err error) {
	for b.err == nil && n < len(p) && (n == 0 || b.Prompt()) {
		var read int
		read, b.err = b.read(p[n:])
		n += read
	}
	return n, b.err
}

func (b *Body) read(p []byte) (int, error) {
	if b.length == UntilClose {
		return b.reader.Read(p)
	}
	if b.remaining == 0 {
		return 0, b.nextChunk()
	}
	n, err := b.reader.Read(p[:min(int64(len(p)), b.remaining)])
	if b.remaining -= int64(n); b.remaining == 0 && b.length != Chunked {
		return n, io.EOF
	}
	return n, cutShort(err, true)
}

// chunkIsBuffered reports whether the next size line and more have arrived.
func (b *Body) chunkIsBuffered() bool {
	_, after, _ := bytes.Cut(bytes.TrimLeft(b.reader.Buffered(), "\r\n"), []byte{'\n'})
	return len(after) > 0
}

func (b *Body) nextChunk() error {
	if b.inChunk {
		if _, err := b.reader.line(len("\r")); err != nil {
			return err
		}
	}
	line, err := b.reader.line(maxChunkLine)
	if err != nil {
		return err
	}
	digits, extensions, _ := bytes.Cut(line, []byte{';'})
	size, err := strconv.ParseUint(string(bytes.TrimRight(digits, " \t")), 16, 62)
	if err != nil || len(digits) > 16 || !exchange.ValidValue(extensions) {
		return ErrMalformed
	}
	b.remaining, b.inChunk = int64(size), true
	if b.overhead = max(0, b.overhead+int64(len(extensions))-b.remaining); b.overhead > maxOverhead {
		return ErrMalformed
	}
	if size == 0 {
		return b.readTrailer()
	}
	return nil
}

func (b *Body) readTrailer() error {
	for budget := maxTrailer; ; {
		line, err := b.reader.line(max(budget, len("\r")))
		if err != nil {
			return err
		}
		if len(line) == 0 {
			return io.EOF
		}
		budget -= len(line)
		name, value, err := parseField(line)
		if err != nil {
			return err
		}
		if b.trailer != nil && name != nil {
			b.trailer.Add(string(name), value)
		}
	}
}

// IsSyntax reports whether an error is the sender's fault, and not the network's.
func IsSyntax(err error) bool {
	for _, syntax := range [...]error{ErrMalformed, ErrFraming, ErrLineTooLong, ErrHeaderTooLarge, ErrVersion, ErrCoding} {
		if errors.Is(err, syntax) {
			return true
		}
	}
	return false
}
