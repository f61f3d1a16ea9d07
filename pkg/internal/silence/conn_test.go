package silence_test

import (
	"errors"
	"io"
	"net"
	"os"
	"testing"
	"time"

	"go.uber.org/goleak"

	"lintel.dev/lintel/pkg/internal/silence"
)

const patience = 30 * time.Second

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// pair returns the ends of a TCP connection.
func pair(t *testing.T) (near *silence.Conn, far *net.TCPConn) {
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	dialled, err := net.Dial("tcp", listener.Addr().String())
	if err != nil {
		t.Fatal(err)
	}
	if far, err = listener.AcceptTCP(); err != nil {
		t.Fatal(err)
	}
	_ = far.SetDeadline(time.Now().Add(patience))
	near = &silence.Conn{Conn: dialled, ReadTimeout: patience, WriteTimeout: patience}
	t.Cleanup(func() { _, _ = near.Close(), far.Close() })
	return near, far
}

func send(t *testing.T, to io.Writer, text string) {
	t.Helper()
	if _, err := io.WriteString(to, text); err != nil {
		t.Fatal(err)
	}
}

func expect(t *testing.T, from io.Reader, want string) {
	t.Helper()
	got := make([]byte, len(want))
	if n, err := io.ReadFull(from, got); err != nil || string(got) != want {
		t.Fatalf("read %q, %v; want %q", got[:n], err, want)
	}
}

func await(t *testing.T, conn *silence.Conn, want silence.State) {
	t.Helper()
	for end := time.Now().Add(patience); conn.Peek() != want; time.Sleep(time.Millisecond) {
		if time.Now().After(end) {
			t.Fatalf("the socket never reached state %d", want)
		}
	}
}

func TestPeekConsumesNothing(t *testing.T) {
	near, far := pair(t)
	await(t, near, silence.Quiet)
	send(t, far, "text")
	await(t, near, silence.Readable)
	_ = far.CloseWrite()
	await(t, near, silence.Closed)
	expect(t, near, "text")
}

func TestReadsGoOnAfterATimeOut(t *testing.T) {
	near, far := pair(t)
	for range 3 {
		near.ReadTimeout = time.Millisecond
		if _, err := near.Read(make([]byte, 64)); !errors.Is(err, os.ErrDeadlineExceeded) {
			t.Fatalf("got %v, want a time-out", err)
		}
		near.ReadTimeout = patience
		send(t, far, "text")
		expect(t, near, "text")
	}
}

func TestReadByEndsReadsThatWouldSucceed(t *testing.T) {
	near, far := pair(t)
	send(t, far, "ab")
	expect(t, near, "a")
	near.ReadBy = silence.Now()
	if _, err := near.Read(make([]byte, 1)); !errors.Is(err, os.ErrDeadlineExceeded) {
		t.Fatalf("got %v, want a time-out", err)
	}
}
