// Package spool holds bodies in memory, and on disk past a bound.
package spool

import (
	"errors"
	"fmt"
	"io"
	"os"
	"sync"
	"sync/atomic"
)

// BlockSize is the size of the pooled blocks that bodies are copied through.
const BlockSize = 64 << 10

// ErrDisk marks a failure of the temporary file, as against one of the source.
var ErrDisk = errors.New("cannot spool to disk")

// Block is pooled memory.
type Block = [BlockSize]byte

var blocks = sync.Pool{New: func() any { return new(Block) }}

// GetBlock takes a block, with any content, from the pool.
func GetBlock() *Block {
	block, _ := blocks.Get().(*Block)
	return block
}

// PutBlock returns a block to the pool.
func PutBlock(block *Block) { blocks.Put(block) }

// Buffer is written once, and then read at any offset by any number of readers.
type Buffer struct {
	memory []*Block
	limit  int64
	file   *os.File
	length int64
	users  atomic.Int32
}

// New returns a buffer that keeps memory bytes, and one block at least, off
// the disk.
func New(memory int64) *Buffer {
	buffer := &Buffer{limit: max(1, (memory+BlockSize-1)/BlockSize) * BlockSize}
	buffer.users.Store(1)
	return buffer
}

// Len is the number of bytes held.
func (b *Buffer) Len() int64 { return b.length }

// ReadFrom fills an empty buffer with all of source.
func (b *Buffer) ReadFrom(source io.Reader) (int64, error) {
	var staging *Block
	for {
		var n int
		var err error
		if b.length < b.limit {
			if b.length == int64(len(b.memory))*BlockSize {
				b.memory = append(b.memory, GetBlock())
			}
			n, err = source.Read(b.memory[b.length/BlockSize][b.length%BlockSize:])
		} else {
			if staging == nil {
				staging = GetBlock()
				defer PutBlock(staging) // runs once
			}
			n, err = source.Read(staging[:])
			if diskErr := b.spill(staging[:n]); diskErr != nil {
				return b.length, diskErr
			}
		}
		b.length += int64(n)
		if errors.Is(err, io.EOF) {
			return b.length, nil
		}
		if err != nil {
			return b.length, err
		}
	}
}

func (b *Buffer) spill(data []byte) (err error) {
	if len(data) == 0 {
		return nil
	}
	if b.file == nil {
		if b.file, err = tempFile(); err != nil {
			return err
		}
	}
	if _, err := b.file.Write(data); err != nil {
		return fmt.Errorf("%w: %w", ErrDisk, err)
	}
	return nil
}

// tempFile returns a file that has no name, so that even a crash leaves nothing.
func tempFile() (*os.File, error) {
	file, err := os.CreateTemp("", "lintel-body-")
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrDisk, err)
	}
	_ = os.Remove(file.Name())
	return file, nil
}

// ReadAt implements io.ReaderAt.
func (b *Buffer) ReadAt(p []byte, offset int64) (n int, err error) {
	for inMemory := min(b.length, b.limit); n < len(p) && offset < inMemory; {
		block := b.memory[offset/BlockSize][offset%BlockSize:]
		copied := copy(p[n:], block[:min(int64(len(block)), inMemory-offset)])
		n, offset = n+copied, offset+int64(copied)
	}
	switch {
	case n == len(p):
		return n, nil
	case b.file == nil:
		return n, io.EOF
	}
	read, err := b.file.ReadAt(p[n:], offset-b.limit)
	return n + read, err
}

// Retain adds a user, who must call Release.
func (b *Buffer) Retain() { b.users.Add(1) }

// Release frees the buffer once its last user is done.
func (b *Buffer) Release() {
	if b.users.Add(-1) > 0 {
		return
	}
	for _, block := range b.memory {
		PutBlock(block)
	}
	if b.file != nil {
		_ = b.file.Close()
	}
}
