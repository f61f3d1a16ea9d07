package client

import (
	"bytes"

	"github.com/klauspost/compress/s2"

	"lintel.dev/lintel/pkg/internal/model"
)

// packed is an entry without its key. The body is compressed: it is needed only for the disk and for
// dumps, and would otherwise be the largest part of a proxy's memory.
type packed struct {
	hash model.Hash
	body []byte
}

// pack uses scratch, and returns it for the next call.
func pack(entry model.Entry, scratch []byte) (packed, []byte) {
	scratch = s2.Encode(scratch[:cap(scratch)], entry.Body)
	return packed{entry.Hash, bytes.Clone(scratch)}, scratch
}

// unpack puts the body in the buffer, if it has room.
func (p packed) unpack(key model.Key, buffer []byte) model.Entry {
	body, _ := s2.Decode(buffer, p.body) // Only the zero value fails, and has no body.
	return model.Entry{Key: key, Hash: p.hash, Body: body}
}
