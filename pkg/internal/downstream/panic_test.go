package downstream_test

import (
	"context"
	"net"
	"net/http"
	"testing"
	"time"

	"lintel.dev/lintel/pkg/internal/downstream"
	"lintel.dev/lintel/pkg/internal/exchange"
	"lintel.dev/lintel/pkg/internal/model"
	"lintel.dev/lintel/pkg/internal/silence"
)

// buggy is a site whose filter takes something, and then panics.
type buggy struct{ events chan string }

func (buggy) Limits() *model.ClientLimits {
	return &model.ClientLimits{HeaderTimeout: time.Minute, SendTimeout: time.Minute, LineBytes: 1 << 10, HeaderBytes: 1 << 10}
}

func (buggy) HTTP2Streams() int { return 1 }

func (b buggy) Panicked(any) { b.events <- "reported" }

func (b buggy) Serve(x *exchange.Exchange) {
	x.OnFinish(exchange.FinisherFunc(func(*exchange.Exchange) { b.events <- "released" }))
	panic("a bug")
}

func TestAPanicIsReportedAndReleasesWhatItsRequestHeld(t *testing.T) {
	for name, http2 := range map[string]bool{"HTTP1": false, "HTTP2": true} {
		t.Run(name, func(t *testing.T) {
			site := buggy{make(chan string, 2)}
			near, far := net.Pipe()
			go func() {
				socket := &silence.Conn{Conn: far}
				session := new(downstream.Sessions).Open(socket)
				(&downstream.Client{Session: session, Stream: socket, Socket: socket, Facts: &exchange.Conn{}, Site: site}).Serve()
			}()
			defer near.Close()
			transport := &http.Transport{
				Protocols:   new(http.Protocols),
				DialContext: func(context.Context, string, string) (net.Conn, error) { return near, nil },
			}
			transport.Protocols.SetHTTP1(!http2)
			transport.Protocols.SetUnencryptedHTTP2(http2)
			request, _ := http.NewRequestWithContext(t.Context(), http.MethodGet, "http://shop.test/", nil)
			if response, err := transport.RoundTrip(request); err == nil {
				_ = response.Body.Close()
				t.Errorf("got %s, want the request to be cut", response.Status)
			}
			for _, want := range []string{"reported", "released"} {
				select {
				case got := <-site.events:
					if got != want {
						t.Fatalf("%s before it was %s", got, want)
					}
				case <-time.After(30 * time.Second):
					t.Fatalf("never %s", want)
				}
			}
		})
	}
}
