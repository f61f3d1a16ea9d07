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

func expectAnswer(t *testing.T, from *silence.Conn, room int, want string) {
	t.Helper()
	from.ExpectAnswer()
	got := make([]byte, room)
	if n, err := from.Read(got); err != nil || string(got[:n]) != want {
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

// A time-out shorter than the second after which a read looks again turns any
// lost readiness into an error.
const beforeSecondLook = 900 * time.Millisecond

func TestAnAnswerThatCameEarlyIsNotMissed(t *testing.T) {
	near, far := pair(t)
	near.ReadTimeout = beforeSecondLook
	for range 50 {
		send(t, far, "early")
		await(t, near, silence.Readable)
		time.Sleep(time.Millisecond) // lets the poller see it too
		expectAnswer(t, near, 2, "ea")
		expectAnswer(t, near, 64, "rly")
	}
}

func TestAnEndThatCameWithTheLastBytesIsFound(t *testing.T) {
	near, far := pair(t)
	send(t, far, "last")
	_ = far.CloseWrite()
	await(t, near, silence.Closed)
	time.Sleep(10 * time.Millisecond)
	expectAnswer(t, near, 64, "last")
	near.ExpectAnswer()
	if _, err := near.Read(make([]byte, 64)); !errors.Is(err, io.EOF) {
		t.Fatalf("got %v, want the end", err)
	}
}

func TestReadsGoOnAfterATimeOutOrARest(t *testing.T) {
	near, far := pair(t)
	for range 3 {
		send(t, far, "text")
		expectAnswer(t, near, 64, "text")
		near.Rest()
		send(t, far, "more")
		expectAnswer(t, near, 64, "more")
		near.ReadTimeout = time.Millisecond
		near.ExpectAnswer()
		if _, err := near.Read(make([]byte, 64)); !errors.Is(err, os.ErrDeadlineExceeded) {
			t.Fatalf("got %v, want a time-out", err)
		}
		near.ReadTimeout = patience
	}
}

func TestReadByEndsReadsThatWouldSucceed(t *testing.T) {
	near, far := pair(t)
	send(t, far, "ab")
	expectAnswer(t, near, 1, "a")
	near.ReadBy = silence.Now()
	if _, err := near.Read(make([]byte, 1)); !errors.Is(err, os.ErrDeadlineExceeded) {
		t.Fatalf("got %v, want a time-out", err)
	}
}

func TestCloseEndsAReadAtAnyMoment(t *testing.T) {
	for round := range 200 {
		near, far := pair(t)
		go func() { _, _ = io.Copy(far, far) }()
		ended := make(chan error)
		go func() {
			var err error
			for err == nil {
				if _, err = near.Write([]byte("ping")); err == nil {
					near.ExpectAnswer()
					_, err = near.Read(make([]byte, 64))
				}
			}
			ended <- err
		}()
		time.Sleep(time.Duration(round) * 5 * time.Microsecond)
		_ = near.Close()
		if err := <-ended; !errors.Is(err, net.ErrClosed) {
			t.Fatalf("got %v, want a closed connection", err)
		}
	}
}
