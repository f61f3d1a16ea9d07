package compress

import (
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"net/http"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/andybalholm/brotli"
	"pgregory.net/rapid"

	"lintel.dev/lintel/pkg/internal/exchange"
)

var both = Config{Gzip: &Coding{Level: 1}, Brotli: &Coding{Level: 1}}

// compressed runs a response through the filter. The caller releases the exchange.
func compressed(t *testing.T, coding string, source io.Reader) *exchange.Exchange {
	t.Helper()
	handler, err := both.Build(nil, exchange.HandlerFunc(func(x *exchange.Exchange) {
		x.Respond(http.StatusOK, "text/html", nil)
		x.Response.Body, x.Response.ContentLength = source, -1
	}))
	if err != nil {
		t.Fatal(err)
	}
	x := exchange.New(t.Context(), &exchange.Conn{}, nil)
	x.Request.Header.AddString("Accept-Encoding", coding)
	handler.Serve(x)
	return x
}

func decode(coding string, encoded io.Reader) ([]byte, error) {
	if coding == "br" {
		return io.ReadAll(brotli.NewReader(encoded))
	}
	reader, err := gzip.NewReader(encoded)
	if err != nil {
		return nil, err
	}
	return io.ReadAll(reader)
}

func TestAnyPiecesDecodeToTheSameBytes(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		coding := rapid.SampledFrom([]string{"gzip", "br"}).Draw(r, "coding")
		pieces := rapid.SliceOfN(rapid.SliceOf(rapid.Byte()), 0, 8).Draw(r, "pieces")
		var readers []io.Reader
		for _, piece := range pieces {
			readers = append(readers, bytes.NewReader(piece))
		}
		x := compressed(t, coding, iotest.DataErrReader(io.MultiReader(readers...)))
		defer x.Release()
		body := x.Response.Body
		if rapid.Bool().Draw(r, "small reads") {
			body = iotest.OneByteReader(body)
		}
		if got, err := decode(coding, body); err != nil || !bytes.Equal(got, bytes.Join(pieces, nil)) {
			r.Fatalf("got %q, %v", got, err)
		}
	})
}

func TestABrokenSourceIsNotPassedOffAsWhole(t *testing.T) {
	broken := errors.New("the backend hung up")
	for _, coding := range []string{"gzip", "br"} {
		x := compressed(t, coding, io.MultiReader(strings.NewReader("half"), iotest.ErrReader(broken)))
		sent, err := io.ReadAll(x.Response.Body)
		if !errors.Is(err, broken) {
			t.Errorf("%s: the body ended with %v", coding, err)
		}
		if _, err := decode(coding, bytes.NewReader(sent)); err == nil {
			t.Errorf("%s: the stream was finished", coding)
		}
		x.Release()
	}
}

func TestAnAbandonedResponseLeavesNothingForTheNext(t *testing.T) {
	for _, coding := range []string{"gzip", "br"} {
		x := compressed(t, coding, strings.NewReader("one client's secret"))
		if _, err := x.Response.Body.Read(make([]byte, 4)); err != nil {
			t.Fatal(err)
		}
		x.Release()

		x = compressed(t, coding, strings.NewReader("next"))
		if got, err := decode(coding, x.Response.Body); string(got) != "next" {
			t.Errorf("%s: got %q, %v", coding, got, err)
		}
		x.Release()
	}
}

var acceptEncodings = map[string]bool{
	"gzip": true, "br, GZip": true, "gzip;q=0.001": true, "deflate , gzip ; Q=1.0": true,
	"": false, "*": false, "x-gzip": false, "gzipped": false, "gzip;q=0": false, "gzip;q=0.000, br": false,
	"gzip;q=2": false, "gzip;q=NaN": false, "gzip;level=1": false, "gzip;": false,
}

func TestAccepts(t *testing.T) {
	for list, want := range acceptEncodings {
		if got := accepts([]byte(list), "gzip"); got != want {
			t.Errorf("%q: got %t", list, got)
		}
	}
}

func FuzzAccepts(f *testing.F) {
	for list := range acceptEncodings {
		f.Add(list)
	}
	f.Fuzz(func(t *testing.T, list string) {
		if accepts([]byte(list), "gzip") && !strings.Contains(strings.ToLower(list), "gzip") {
			t.Errorf("%q does not name gzip", list)
		}
	})
}

func TestLevelsOutOfRangeAreRefused(t *testing.T) {
	for _, config := range []Config{{Gzip: &Coding{Level: 0}}, {Gzip: &Coding{Level: 10}}, {Brotli: &Coding{Level: 12}}, {Brotli: &Coding{Level: -1}}} {
		if _, err := config.Build(nil, nil); err == nil {
			t.Errorf("gzip %v, Brotli %v was accepted", config.Gzip, config.Brotli)
		}
	}
}
