package gather_test

import (
	"bytes"
	"errors"
	"io"
	"net"
	"testing"
	"testing/synctest"

	"lintel.dev/lintel/pkg/internal/gather"
)

// A read of a net.Pipe returns one write at most, and a write waits for it.
func pipe() (*gather.Conn, net.Conn) {
	near, far := net.Pipe()
	return &gather.Conn{Conn: near}, far
}

func TestHeldWritesLeaveAsOne(t *testing.T) {
	conn, far := pipe()
	go func() {
		conn.Hold()
		_, _ = io.WriteString(conn, "head ")
		_, _ = io.WriteString(conn, "body")
		_ = conn.Flush()
		_, _ = io.WriteString(conn, "direct")
	}()
	for _, want := range []string{"head body", "direct"} {
		got := make([]byte, 64)
		if n, err := far.Read(got); string(got[:n]) != want {
			t.Fatalf("read %q, %v; want %q", got[:n], err, want)
		}
	}
}

func TestAllThatIsWrittenBehindArrivesInOrderBeforeTheClose(t *testing.T) {
	conn, far := pipe()
	conn.WriteBehind()
	var pieces [][]byte
	for i, size := range []int{1, 9, 16 << 10, 70 << 10, 5, 200 << 10, 60 << 10, 60 << 10, 3} {
		pieces = append(pieces, bytes.Repeat([]byte{byte(i)}, size))
	}
	go func() {
		for _, piece := range pieces {
			_, _ = conn.Write(piece)
		}
		_ = conn.Close()
	}()
	if got, err := io.ReadAll(far); err != nil || !bytes.Equal(got, bytes.Join(pieces, nil)) {
		t.Fatalf("got %d bytes that are not those written, and %v", len(got), err)
	}
}

func TestAWriterIsHeldBackUntilClosed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		conn, _ := pipe()
		conn.Hold()
		accepted, failed := 0, make(chan error)
		go func() {
			for ; ; accepted++ {
				if _, err := conn.Write(make([]byte, 1<<10)); err != nil {
					failed <- err
					return
				}
			}
		}()
		synctest.Wait()
		_ = conn.Close()
		if err := <-failed; !errors.Is(err, io.ErrClosedPipe) || accepted != 72 {
			t.Errorf("took %d KiB and then got %v; want 72 and a closed pipe", accepted, err)
		}
	})
}

type unwritable struct{ net.Conn }

var errFull = errors.New("full")

func (unwritable) Write([]byte) (int, error) { return 0, errFull }

func TestAFailureBehindClosesTheConnection(t *testing.T) {
	near, far := net.Pipe()
	conn := &gather.Conn{Conn: unwritable{near}}
	conn.WriteBehind()
	_, _ = io.WriteString(conn, "lost")
	if _, err := far.Read(make([]byte, 1)); !errors.Is(err, io.EOF) {
		t.Errorf("the peer got %v, want the end", err)
	}
	if _, err := io.WriteString(conn, "more"); !errors.Is(err, errFull) {
		t.Errorf("the next write got %v, want %v", err, errFull)
	}
}
