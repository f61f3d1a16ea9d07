package exchange

import (
	"errors"
	"io"
	"net/http"
	"os"

	"lintel.dev/lintel/pkg/internal/spool"
)

// Errors that a request body can end with.
var (
	ErrBodyTooLarge  = errors.New("the request body is over the limit")
	ErrBodyMalformed = errors.New("the request body is malformed")
)

// CollectBody reads the rest of the request body, keeping up to memory bytes
// off the disk. Afterwards its length is known, and it can be read any number
// of times: each call sets Body to its start. Pass an error to RefuseBody.
func (x *Exchange) CollectBody(memory int64) error {
	r := &x.Request
	if r.Body == nil {
		return nil
	}
	if r.collected == nil {
		buffer := spool.New(memory)
		if _, err := buffer.ReadFrom(r.Body); err != nil {
			buffer.Release()
			r.Body = failedBody{err}
			return err
		}
		r.collected, r.ContentLength = buffer, buffer.Len()
	}
	r.RewindBody()
	return nil
}

// RewindBody sets a collected body to its start. It reports whether the request
// can be sent again, which a request without a body always can.
func (r *Request) RewindBody() bool {
	if r.Body != nil && r.collected != nil {
		r.Body = io.NewSectionReader(r.collected, 0, r.collected.Len())
	}
	return r.Body == nil || r.collected != nil
}

// DropBody makes the request one without a body.
func (r *Request) DropBody() { r.Body, r.ContentLength = nil, 0 }

// ShareBody gives a fork the collected body, which lasts until both have ended.
func (x *Exchange) ShareBody(fork *Exchange) {
	if buffer := x.Request.collected; buffer != nil {
		buffer.Retain()
		fork.Request.collected, fork.Request.ContentLength = buffer, buffer.Len()
		fork.Request.Body = io.NewSectionReader(buffer, 0, buffer.Len())
	}
}

// RefuseBody answers a request whose body could not be read.
func (x *Exchange) RefuseBody(err error) {
	status := StatusClientGone
	switch {
	case errors.Is(err, ErrBodyTooLarge):
		status = http.StatusRequestEntityTooLarge
	case errors.Is(err, ErrBodyMalformed):
		status = http.StatusBadRequest
	case errors.Is(err, os.ErrDeadlineExceeded):
		status = http.StatusRequestTimeout
	case errors.Is(err, spool.ErrDisk):
		status = http.StatusInternalServerError
	}
	x.Request.DropBody()
	x.Fail(status, err)
}

func (r *Request) releaseBody() {
	if r.collected != nil {
		r.collected.Release()
	}
}

// failedBody keeps the remainder of a half-read body from passing for a whole.
type failedBody struct{ err error }

func (b failedBody) Read([]byte) (int, error) { return 0, b.err }
