package silence_test

import (
	"bytes"
	"errors"
	"io"
	"math/rand/v2"
	"net"
	"os"
	"testing"
	"time"

	"lintel.dev/lintel/pkg/internal/silence"
)

func noise(size int) []byte {
	text := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(text)
	return text
}

func splice(t *testing.T, to *silence.Conn, head string, from *silence.Conn, length int) silence.Spliced {
	t.Helper()
	result, possible := to.Splice([]byte(head), from, int64(length))
	if !possible {
		t.Error("cannot splice")
	}
	return result
}

func expectWholeSplice(t *testing.T, length int) {
	t.Helper()
	from, backend := pair(t)
	to, client := pair(t)
	body, received := noise(length), make(chan []byte)
	go func() { _, _ = backend.Write(append(body, "next"...)) }()
	go func() {
		text, _ := io.ReadAll(client)
		received <- text
	}()
	if got, want := splice(t, to, "head", from, length), (silence.Spliced{Read: int64(length), Written: int64(length) + 4}); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
	_ = to.Close()
	if got := <-received; !bytes.Equal(got, append([]byte("head"), body...)) {
		t.Errorf("the client got %d bytes that are not the head and the %d sent", len(got), length)
	}
	next := make([]byte, 4)
	if _, err := io.ReadFull(from, next); err != nil || string(next) != "next" {
		t.Errorf("after the body came %q, %v", next, err)
	}
}

func TestSpliceMovesTheLengthAndNoMore(t *testing.T) {
	for _, length := range []int{1, 100 << 10, 20 << 20} {
		expectWholeSplice(t, length)
	}
}

func TestSplicePassesOnATrickle(t *testing.T) {
	from, backend := pair(t)
	to, client := pair(t)
	ended := make(chan silence.Spliced)
	go func() { ended <- splice(t, to, "head", from, 9) }()
	expect(t, client, "head")
	for _, drop := range []string{"one", "two", "six"} {
		send(t, backend, drop)
		expect(t, client, drop)
	}
	if got, want := <-ended, (silence.Spliced{Read: 9, Written: 13}); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestASingleByteShowsAfterASplice(t *testing.T) {
	from, backend := pair(t)
	to, client := pair(t)
	for range 20 { // the body must often come while the splice waits for it
		ended := make(chan silence.Spliced)
		go func() { ended <- splice(t, to, "head", from, 4) }()
		expect(t, client, "head")
		send(t, backend, "body")
		expect(t, client, "body")
		<-ended
		send(t, backend, "x")
		await(t, from, silence.Readable)
		expect(t, from, "x")
	}
}

func TestSpliceBlamesTheSourceAfterSendingWhatCame(t *testing.T) {
	for want, fail := range map[error]func(*silence.Conn, *net.TCPConn){
		io.ErrUnexpectedEOF:    func(_ *silence.Conn, backend *net.TCPConn) { _ = backend.Close() },
		os.ErrDeadlineExceeded: func(from *silence.Conn, _ *net.TCPConn) { from.ReadTimeout = 500 * time.Millisecond },
	} {
		from, backend := pair(t)
		to, _ := pair(t)
		send(t, backend, "part")
		fail(from, backend)
		if got := splice(t, to, "head", from, 100); !errors.Is(got.ReadErr, want) || got.WriteErr != nil || got.Written != 8 {
			t.Errorf("got %+v, want 8 bytes and then %v", got, want)
		}
	}
}

func TestWhatAStalledClientLeftReachesNoOther(t *testing.T) {
	from, backend := pair(t)
	to, _ := pair(t)
	to.WriteTimeout = 50 * time.Millisecond
	go func() { _, _ = backend.Write(make([]byte, 64<<20)) }()
	if got := splice(t, to, "head", from, 64<<20); !errors.Is(got.WriteErr, os.ErrDeadlineExceeded) || got.ReadErr != nil {
		t.Errorf("got %+v, want the write to time out", got)
	}
	expectWholeSplice(t, 100<<10)
}

func TestSpliceDeclinesPastItsShareOfDescriptors(t *testing.T) {
	ended := make(chan silence.Spliced)
	var backends []*net.TCPConn
	for range silence.SpliceDescriptors() / 2 {
		from, backend := pair(t)
		to, client := pair(t)
		go func() { ended <- splice(t, to, "h", from, 1) }()
		if _, err := client.Read(make([]byte, 1)); err != nil {
			t.Fatal(err)
		}
		backends = append(backends, backend)
	}
	from, _ := pair(t)
	to, _ := pair(t)
	if got, possible := to.Splice([]byte("h"), from, 1); possible || got != (silence.Spliced{}) {
		t.Errorf("got %+v and %v, want nothing done", got, possible)
	}
	for _, backend := range backends {
		send(t, backend, "b")
		<-ended
	}
	expectWholeSplice(t, 1)
}
