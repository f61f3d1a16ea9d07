package http1_test

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"net/http"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"lintel.dev/lintel/pkg/internal/exchange"
	"lintel.dev/lintel/pkg/internal/http1"
)

const (
	lineLimit = 256
	headLimit = 1024
)

// message is what a parser made of a stream: the first message, and the rest.
type message struct {
	First      string
	Header     http.Header
	Body, Rest string
}

func headerOf(fields *exchange.Header) http.Header {
	header := http.Header{}
	for _, field := range fields.Fields() {
		header.Add(string(field.Name), string(field.Value))
	}
	return header
}

func finish(m message, body, rest io.Reader) (message, error) {
	// net/http moves, merges or invents these.
	for _, name := range []string{"Host", "Transfer-Encoding", "Content-Length", "Connection", "Trailer", "Cache-Control"} {
		m.Header.Del(name)
	}
	text, err := io.ReadAll(body)
	after, _ := io.ReadAll(rest)
	m.Body, m.Rest = string(text), string(after)
	return m, err
}

func readRequest(stream io.Reader) (message, error) {
	reader := http1.NewReader(stream, 16)
	head, err := reader.Head(lineLimit, headLimit)
	if err != nil {
		return message{}, err
	}
	var fields exchange.Header
	request, err := http1.ParseRequest(bytes.Clone(head), &fields)
	if err != nil {
		return message{}, err
	}
	body := http1.NewBody(reader, request.Length, nil)
	return finish(message{First: request.Method + " " + request.Proto, Header: headerOf(&fields)}, &body, reader)
}

const post = "POST / HTTP/1.1\r\nHost: a\r\n"

var refusedRequests = map[string]struct {
	text string
	want error
}{
	"length and chunks":      {post + "Content-Length: 1\r\nTransfer-Encoding: chunked\r\n\r\n", http1.ErrFraming},
	"two lengths":            {post + "Content-Length: 1\r\nContent-Length: 1\r\n\r\nx", http1.ErrFraming},
	"list of lengths":        {post + "Content-Length: 1, 1\r\n\r\nx", http1.ErrFraming},
	"signed length":          {post + "Content-Length: +1\r\n\r\nx", http1.ErrFraming},
	"huge length":            {post + "Content-Length: 18446744073709551617\r\n\r\nx", http1.ErrFraming},
	"chunked twice":          {post + "Transfer-Encoding: chunked\r\nTransfer-Encoding: chunked\r\n\r\n", http1.ErrFraming},
	"chunks in HTTP/1.0":     {"POST / HTTP/1.0\r\nTransfer-Encoding: chunked\r\n\r\n0\r\n\r\n", http1.ErrFraming},
	"other coding":           {post + "Transfer-Encoding: gzip, chunked\r\n\r\n", http1.ErrCoding},
	"space before colon":     {post + "Content-Length : 1\r\n\r\nx", http1.ErrMalformed},
	"folded line":            {post + "A: b\r\n Content-Length: 1\r\n\r\nx", http1.ErrMalformed},
	"bare CR":                {post + "A: b\rContent-Length: 1\r\n\r\nx", http1.ErrMalformed},
	"NUL":                    {post + "A: b\x00\r\n\r\n", http1.ErrMalformed},
	"name outside ASCII":     {post + "Transfer-Encoding\x85: chunked\r\n\r\n", http1.ErrMalformed},
	"chunk line with LF":     {post + "Transfer-Encoding: chunked\r\n\r\n1\nx\r\n0\r\n\r\n", http1.ErrMalformed},
	"chunk longer than said": {post + "Transfer-Encoding: chunked\r\n\r\n1\r\nxy\r\n0\r\n\r\n", http1.ErrMalformed},
	"chunk size with 0x":     {post + "Transfer-Encoding: chunked\r\n\r\n0x1\r\nx\r\n0\r\n\r\n", http1.ErrMalformed},
	"chunk size overflows":   {post + "Transfer-Encoding: chunked\r\n\r\nffffffffffffffff\r\n", http1.ErrMalformed},
	"endless extensions": {
		post + "Transfer-Encoding: chunked\r\n\r\n" + strings.Repeat("1;"+strings.Repeat("e", 1000)+"\r\nx\r\n", 20), http1.ErrMalformed,
	},
	"short body":      {post + "Content-Length: 5\r\n\r\nx", io.ErrUnexpectedEOF},
	"no last chunk":   {post + "Transfer-Encoding: chunked\r\n\r\n1\r\nx\r\n", io.ErrUnexpectedEOF},
	"no host":         {"GET / HTTP/1.1\r\n\r\n", exchange.ErrBadHost},
	"two hosts":       {post + "Host: b\r\n\r\n", exchange.ErrBadHost},
	"space in target": {"GET /a b HTTP/1.1\r\nHost: a\r\n\r\n", http1.ErrMalformed},
	"lower-case verb": {"get / HTTP/1.1\r\nHost: a\r\n\r\n", http1.ErrMalformed},
	"HTTP/3 in text":  {"GET / HTTP/3.0\r\nHost: a\r\n\r\n", http1.ErrVersion},
	"long line":       {"GET /" + strings.Repeat("a", lineLimit), http1.ErrLineTooLong},
	"long field":      {post + "A: " + strings.Repeat("a", lineLimit), http1.ErrHeaderTooLarge},
	"too many fields": {post + strings.Repeat("A: b\r\n", headLimit), http1.ErrHeaderTooLarge},
}

func TestAmbiguousRequestsAreRefused(t *testing.T) {
	for name, test := range refusedRequests {
		if _, err := readRequest(strings.NewReader(test.text)); !errors.Is(err, test.want) {
			t.Errorf("%s: got %v, want %v", name, err, test.want)
		}
	}
}

var goodRequests = map[string]message{
	"GET / HTTP/1.0\n\nnext": {First: "GET HTTP/1.0", Rest: "next"},
	post + "a:  b \r\nA:\r\nx[1]: dropped\r\nContent-Length: 3\r\n\r\nonenext": {
		First: "POST HTTP/1.1", Header: http.Header{"A": {"b", ""}}, Body: "one", Rest: "next",
	},
	post + "Transfer-Encoding: Chunked\r\n\r\n3;a=b\r\none\r\nA\r\n0123456789\r\n0\r\nT: v\r\n\r\nnext": {
		First: "POST HTTP/1.1", Body: "one0123456789", Rest: "next",
	},
}

func TestRequestsEndWhereTheySayHoweverTheyArrive(t *testing.T) {
	for text, want := range goodRequests {
		for _, stream := range []io.Reader{strings.NewReader(text), iotest.OneByteReader(strings.NewReader(text))} {
			got, err := readRequest(stream)
			if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); err != nil || diff != "" {
				t.Errorf("%q: error %v, difference:\n%s", text, err, diff)
			}
		}
	}
}

func TestAbsoluteTargetNamesTheHost(t *testing.T) {
	for url, want := range map[string]string{"http://b:1/p?q": "b:1 /p?q", "HTTPS://b": "b /", "http://b?q": "b /?q"} {
		request, err := http1.ParseRequest([]byte("GET "+url+" HTTP/1.1\r\nHost: a\r\n\r\n"), new(exchange.Header))
		if got := string(request.Host) + " " + string(request.Target); err != nil || got != want {
			t.Errorf("%s: got %q, %v; want %q", url, got, err, want)
		}
	}
}

// FuzzRequest holds that whatever both parsers accept they frame alike, and that
// what we then write means the same to net/http.
func FuzzRequest(f *testing.F) {
	for text := range goodRequests {
		f.Add(text)
	}
	for _, test := range refusedRequests {
		f.Add(test.text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		ours, err := readRequest(strings.NewReader(text))
		if split, splitErr := readRequest(iotest.OneByteReader(strings.NewReader(text))); (err == nil) != (splitErr == nil) || err == nil && !cmp.Equal(ours, split) {
			t.Fatalf("whole: %+v, %v; byte by byte: %+v, %v", ours, err, split, splitErr)
		}
		if err != nil {
			return
		}
		if theirs, err := referenceRequest(text); err == nil {
			if diff := cmp.Diff(theirs, ours); diff != "" {
				t.Fatalf("net/http reads it otherwise (-theirs +ours):\n%s", diff)
			}
		}
		again, err := referenceRequest(rewrite(ours))
		if ours.First, ours.Rest = again.First, ""; err != nil || !cmp.Equal(ours, again) {
			t.Fatalf("sent %+v, which arrived as %+v, %v", ours, again, err)
		}
	})
}

func referenceRequest(text string) (message, error) {
	reader := bufio.NewReader(strings.NewReader(text))
	request, err := http.ReadRequest(reader)
	if err != nil {
		return message{}, err
	}
	return finish(message{First: request.Method + " " + request.Proto, Header: request.Header}, request.Body, reader)
}

func rewrite(m message) string {
	head := append(make([]byte, 0, 8<<10), post...)
	for name, values := range m.Header {
		for _, value := range values {
			head = http1.AppendField(head, name, value)
		}
	}
	head = append(http1.AppendLength(head, http1.Chunked), "\r\n"...)
	var out strings.Builder
	(&http1.Message{Head: head, Body: iotest.HalfReader(strings.NewReader(m.Body)), Length: http1.Chunked}).Send(&out)
	return out.String()
}

func FuzzResponse(f *testing.F) {
	f.Add("HTTP/1.1 200 OK\r\nContent-Length: 3\r\n\r\nonenext")
	f.Add("HTTP/1.1 599\r\nTransfer-Encoding: chunked\r\n\r\n3\r\none\r\n0\r\nT: v\r\n\r\nnext")
	f.Add("HTTP/1.0 200 OK\r\nA: b\r\n\r\nuntil the end")
	f.Add("HTTP/1.1 304 Not Modified\r\nContent-Length: 3\r\n\r\nnext")
	f.Fuzz(func(t *testing.T, text string) {
		reader := http1.NewReader(strings.NewReader(text), 16)
		head, err := reader.Head(lineLimit, headLimit)
		if err != nil {
			return
		}
		var fields exchange.Header
		response, err := http1.ParseResponse(bytes.Clone(head), &fields)
		if err != nil {
			return
		}
		if !http1.HasBody(http.MethodGet, response.Status) {
			response.Length = 0
		}
		body := http1.NewBody(reader, response.Length, new(exchange.Header))
		ours, err := finish(message{First: http.StatusText(response.Status), Header: headerOf(&fields)}, &body, reader)
		reference := bufio.NewReader(strings.NewReader(text))
		parsed, referenceErr := http.ReadResponse(reference, nil)
		if err != nil || referenceErr != nil {
			return
		}
		defer parsed.Body.Close()
		theirs, err := finish(message{First: http.StatusText(parsed.StatusCode), Header: parsed.Header}, parsed.Body, reference)
		if diff := cmp.Diff(theirs, ours); err == nil && diff != "" {
			t.Fatalf("net/http reads it otherwise (-theirs +ours):\n%s", diff)
		}
	})
}

func TestABrokenBodyIsNotSentAsWhole(t *testing.T) {
	broken := errors.New("broken")
	for name, test := range map[string]struct {
		length int64
		body   io.Reader
		want   string
		err    error
	}{
		"chunked": {http1.Chunked, io.MultiReader(strings.NewReader("one"), iotest.ErrReader(broken)), "3\r\none\r\n", broken},
		"short":   {5, strings.NewReader("one"), "one", http1.ErrShortBody},
		"long":    {2, strings.NewReader("one"), "on", nil},
	} {
		var out strings.Builder
		sent := (&http1.Message{Head: make([]byte, 0, 8<<10), Body: test.body, Length: test.length}).Send(&out)
		if out.String() != test.want || !errors.Is(sent.ReadErr, test.err) {
			t.Errorf("%s: sent %q with %v, want %q with %v", name, out.String(), sent.ReadErr, test.want, test.err)
		}
	}
}
