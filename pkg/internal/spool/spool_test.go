package spool_test

import (
	"bytes"
	"errors"
	"io"
	"math/rand/v2"
	"path/filepath"
	"testing"
	"testing/iotest"

	"lintel.dev/lintel/pkg/internal/spool"
)

func noise(size int) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	return data
}

func TestABufferReadsBackFromMemoryAndDisk(t *testing.T) {
	for _, size := range []int{0, 1, spool.BlockSize, 2 * spool.BlockSize, 2*spool.BlockSize + 1, 5*spool.BlockSize + 7} {
		data, buffer := noise(size), spool.New(2*spool.BlockSize)
		if _, err := buffer.ReadFrom(iotest.HalfReader(bytes.NewReader(data))); err != nil {
			t.Fatal(err)
		}
		if got, err := io.ReadAll(io.NewSectionReader(buffer, 0, buffer.Len())); err != nil || !bytes.Equal(got, data) {
			t.Errorf("%d bytes came back as %d, %v", size, len(got), err)
		}
		buffer.Release()
	}
}

func TestABufferNamesAFailingDisk(t *testing.T) {
	t.Setenv("TMPDIR", filepath.Join(t.TempDir(), "missing"))
	if _, err := spool.New(0).ReadFrom(bytes.NewReader(noise(2 * spool.BlockSize))); !errors.Is(err, spool.ErrDisk) {
		t.Errorf("got %v", err)
	}
}

func TestReadAheadKeepsTheOrderWithAnyRoom(t *testing.T) {
	data := noise(30 * spool.BlockSize)
	for _, disk := range []int64{0, 3 * spool.BlockSize, 1 << 30} {
		ahead := spool.NewReadAhead(bytes.NewReader(data), disk)
		if got, err := io.ReadAll(ahead); err != nil || !bytes.Equal(got, data) {
			t.Errorf("with %d of disk, %d bytes came back as %d, %v", disk, len(data), len(got), err)
		}
		ahead.Stop(func() { t.Error("interrupted a source that had ended") })
	}
}

func TestReadAheadFreesTheSourceBeforeAnythingIsRead(t *testing.T) {
	from, to := io.Pipe()
	ahead := spool.NewReadAhead(from, 1<<30)
	if _, err := to.Write(noise(30 * spool.BlockSize)); err != nil {
		t.Fatal(err)
	}
	ahead.Stop(func() { _ = from.Close() })
}
