package downstream

import (
	"sync"
	"time"

	"lintel.dev/lintel/pkg/internal/http1"
	"lintel.dev/lintel/pkg/internal/silence"
)

// restAfter is how long a brisk connection keeps its buffer and its stack without a request.
const restAfter = time.Second

var readers = sync.Pool{New: func() any { return http1.NewReader(nil, readBufferSize) }}

func (h *http1Conn) takeReader(first []byte) {
	h.reader, _ = readers.Get().(*http1.Reader)
	h.reader.Reset(h.Stream, first)
}

// rest has an idle connection wait with no buffer, on a new and therefore small stack.
func (h *http1Conn) rest() {
	h.reader.Reset(nil, nil)
	readers.Put(h.reader)
	h.reader, h.head = nil, http1.Request{}
	h.body.reset(h, 0)
	go h.sleep()
}

func (h *http1Conn) sleep() {
	h.Socket.ReadBy, h.Socket.ReadTimeout = h.idleUntil, 0
	n, _ := h.Stream.Read(h.first[:]) // an error comes again with the next read
	h.brisk = silence.Now()-time.Duration(h.Session.idleSince.Load()) < restAfter
	h.takeReader(h.first[:n])
	h.run()
}
