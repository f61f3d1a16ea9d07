package compress

import (
	"bytes"
	"errors"
	"io"
	"strconv"
	"sync"

	"lintel.dev/lintel/pkg/internal/exchange"
)

// worker is an encoder with the buffer that it writes to.
type worker struct {
	encoder encoder
	output  bytes.Buffer
}

// body compresses a source. It flushes whenever the source would have to wait,
// so that an event stream arrives event by event, while a download that keeps
// coming is packed tightly.
type body struct {
	x      *exchange.Exchange
	source io.Reader
	// inMemory marks a source that never waits.
	inMemory bool
	format   *format
	pool     *sync.Pool
	*worker
	read, written int64
	// err is returned once the output has been taken.
	err error
}

func newBody(x *exchange.Exchange, f *format, level int) *body {
	b := &body{x: x, source: x.Response.Body, format: f, pool: &f.pools[level]}
	_, canTell := b.source.(exchange.Prompt)
	b.inMemory = !canTell && x.Response.BodyIsPrompt()
	if b.worker, _ = b.pool.Get().(*worker); b.worker == nil {
		b.worker = &worker{encoder: f.newEncoder(level)}
	}
	b.encoder.Reset(&b.output)
	x.OnFinish(b)
	return b
}

func (b *body) Read(p []byte) (int, error) {
	for b.output.Len() == 0 && b.err == nil && len(p) > 0 {
		b.err = b.advance(p)
	}
	n, _ := b.output.Read(p)
	b.written += int64(n)
	if b.output.Len() > 0 {
		return n, nil
	}
	if errors.Is(b.err, io.EOF) {
		ratio := float64(b.read) / float64(b.written)
		b.x.Vars.Set(b.format.ratioVariable, b.x.Build(func(dst []byte) []byte { return strconv.AppendFloat(dst, ratio, 'f', 2, 64) }))
	}
	return n, b.err
}

// advance encodes one piece of the source, read through scratch.
func (b *body) advance(scratch []byte) error {
	n, err := b.source.Read(scratch)
	b.read += int64(n)
	if _, err := b.encoder.Write(scratch[:n]); err != nil {
		return err
	}
	switch {
	case errors.Is(err, io.EOF):
		if err := b.encoder.Close(); err != nil {
			return err
		}
	case err == nil && !b.sourceIsPrompt():
		return b.encoder.Flush()
	}
	// A broken source leaves the stream unfinished, for the client to notice.
	return err
}

func (b *body) sourceIsPrompt() bool {
	source, canTell := b.source.(exchange.Prompt)
	return b.inMemory || canTell && source.Prompt()
}

// Prompt implements exchange.Prompt.
func (b *body) Prompt() bool { return b.output.Len() > 0 || b.err != nil || b.sourceIsPrompt() }

// Finish implements exchange.Finisher.
func (b *body) Finish(*exchange.Exchange) {
	b.output.Reset()
	b.pool.Put(b.worker)
}
