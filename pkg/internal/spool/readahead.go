package spool

import (
	"io"
	"os"
	"sync"
)

// aheadMemory is how much a ReadAhead holds before it turns to the disk.
const aheadMemory = 4 * BlockSize

// ReadAhead drains a source as fast as it gives, for a slower reader.
type ReadAhead struct {
	diskLimit int64
	done      chan struct{}

	mu      sync.Mutex
	changed sync.Cond
	// memory comes before file[taken:written].
	memory         []byte
	file           *os.File
	taken, written int64
	err            error
	closed         bool
}

// NewReadAhead starts reading source. It uses up to diskLimit bytes of disk;
// past that, or if the disk fails, it waits for the reader.
func NewReadAhead(source io.Reader, diskLimit int64) *ReadAhead {
	r := &ReadAhead{diskLimit: diskLimit, done: make(chan struct{})}
	r.changed.L = &r.mu
	go r.fill(source)
	return r
}

func (r *ReadAhead) fill(source io.Reader) {
	defer close(r.done)
	block := GetBlock()
	defer PutBlock(block)
	for {
		n, err := source.Read(block[:])
		if !r.store(block[:n], err) {
			return
		}
	}
}

func (r *ReadAhead) store(data []byte, end error) (more bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for !r.closed && !r.toMemory(data) && !r.toDisk(data) {
		r.changed.Wait()
	}
	r.err = end
	r.changed.Broadcast()
	return !r.closed && end == nil
}

func (r *ReadAhead) toMemory(data []byte) bool {
	if r.taken < r.written || len(r.memory)+len(data) > aheadMemory {
		return false
	}
	r.memory, r.taken, r.written = append(r.memory, data...), 0, 0
	return true
}

func (r *ReadAhead) toDisk(data []byte) bool {
	if r.written+int64(len(data)) > r.diskLimit {
		return false
	}
	var err error
	if r.file == nil {
		r.file, err = tempFile()
	}
	if err == nil {
		_, err = r.file.WriteAt(data, r.written)
	}
	if err != nil {
		r.diskLimit = 0
		return false
	}
	r.written += int64(len(data))
	return true
}

// Read implements io.Reader.
func (r *ReadAhead) Read(p []byte) (n int, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	defer r.changed.Broadcast()
	for {
		switch {
		case r.closed:
			return 0, io.ErrClosedPipe
		case len(r.memory) > 0:
			n = copy(p, r.memory)
			r.memory = r.memory[n:]
			return n, nil
		case r.taken < r.written:
			n, err = r.file.ReadAt(p[:min(int64(len(p)), r.written-r.taken)], r.taken)
			r.taken += int64(n)
			return n, err
		case r.err != nil:
			return 0, r.err
		}
		r.changed.Wait()
	}
}

// Stop ends the reading. If the source has not ended, interrupt is called to
// make its Read return.
func (r *ReadAhead) Stop(interrupt func()) {
	r.mu.Lock()
	ended := r.err != nil
	r.closed = true
	r.changed.Broadcast()
	r.mu.Unlock()
	if !ended {
		interrupt()
	}
	<-r.done
	if r.file != nil {
		_ = r.file.Close()
	}
}
