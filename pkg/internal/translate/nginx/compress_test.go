package nginx_test

import (
	"bufio"
	"cmp"
	"compress/gzip"
	"context"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"testing"

	"github.com/andybalholm/brotli"

	"lintel.dev/lintel/pkg/internal/finding"
	"lintel.dev/lintel/pkg/internal/ingresstest"
	"lintel.dev/lintel/pkg/internal/proxytest"
)

// compressibleText is the same for each length, and packs better with more effort.
func compressibleText(length int) string {
	var text strings.Builder
	for i := 0; text.Len() < length; i++ {
		fmt.Fprintf(&text, "item %d costs %d; ", i*i%977, i%89)
	}
	return text.String()[:length]
}

// compressSite answers with the bytes, type and status in the query.
func compressSite(t *testing.T, config Values) *ingresstest.Site {
	s := ingresstest.New(t)
	s.Configure(config)
	s.Service("web", func(w http.ResponseWriter, r *http.Request) {
		query := r.URL.Query()
		length, _ := strconv.Atoi(query.Get("bytes"))
		status, _ := strconv.Atoi(cmp.Or(query.Get("status"), "200"))
		ingresstest.Answer(status, compressibleText(length), "Content-Length: "+query.Get("bytes"),
			"Content-Type: "+cmp.Or(query.Get("type"), "text/plain; charset=utf-8"), `ETag: "v7"`, "Accept-Ranges: bytes")(w, r)
	})
	s.Ingress("shop", nil, "shop.test Prefix / web")
	return s
}

func decompress(t *testing.T, coding string, body io.Reader) io.Reader {
	t.Helper()
	switch coding {
	case "br":
		return brotli.NewReader(body)
	case "gzip":
		reader, err := gzip.NewReader(body)
		if err != nil {
			t.Fatal(err)
		}
		return reader
	}
	return body
}

func TestCompressionChoices(t *testing.T) {
	const on = "true"
	for name, tc := range map[string]struct {
		config        Values
		bytes         int
		query, coding string
	}{
		"off by default":       {nil, 900, "", ""},
		"gzip":                 {Values{"use-gzip": on}, 256, "", "gzip"},
		"short":                {Values{"use-gzip": on}, 255, "", ""},
		"gzip-min-length":      {Values{"use-gzip": on, "gzip-min-length": "10"}, 10, "", "gzip"},
		"an image":             {Values{"use-gzip": on}, 900, "type=image/png", ""},
		"gzip-types":           {Values{"use-gzip": on, "gzip-types": "text/csv image/png"}, 900, "type=image/png", "gzip"},
		"gzip-types replaces":  {Values{"use-gzip": on, "gzip-types": "text/csv"}, 900, "", ""},
		"HTML always":          {Values{"use-gzip": on, "gzip-types": "text/csv"}, 900, "type=text/html", "gzip"},
		"all types":            {Values{"use-gzip": on, "gzip-types": "*"}, 900, "type=a/b", "gzip"},
		"a 404":                {Values{"use-gzip": on}, 900, "status=404", "gzip"},
		"a range":              {Values{"use-gzip": on}, 900, "status=206", ""},
		"gzip-disable":         {Values{"use-gzip": on, "gzip-disable": `^go-HTTP-client/\d`}, 900, "", ""},
		"another agent":        {Values{"use-gzip": on, "gzip-disable": "msie6"}, 900, "", "gzip"},
		"Brotli first":         {Values{"use-gzip": on, "enable-brotli": on}, 900, "", "br"},
		"short Brotli":         {Values{"enable-brotli": on}, 20, "", "br"},
		"brotli-min-length":    {Values{"use-gzip": on, "enable-brotli": on, "brotli-min-length": "901"}, 900, "", "gzip"},
		"brotli-types":         {Values{"enable-brotli": on, "brotli-types": "text/csv"}, 900, "type=text/csv", "br"},
		"many pieces of input": {Values{"enable-brotli": on}, 300_000, "", "br"},
	} {
		t.Run(name, func(t *testing.T) {
			reply := compressSite(t, tc.config).Get(fmt.Sprintf("http://shop.test/?bytes=%d&%s", tc.bytes, tc.query), "Accept-Encoding: gzip, br")
			if tc.coding == "" {
				ingresstest.WantHeaders(t, reply.Header, "Content-Encoding:", `ETag: "v7"`, "Accept-Ranges: bytes")
			} else {
				ingresstest.WantHeaders(t, reply.Header, "Content-Encoding: "+tc.coding, `ETag: W/"v7"`, "Accept-Ranges:", "Vary: Accept-Encoding")
			}
			if text, err := io.ReadAll(decompress(t, tc.coding, strings.NewReader(reply.Body))); err != nil || string(text) != compressibleText(tc.bytes) {
				t.Errorf("the body reads as %.40q, %v", text, err)
			}
		})
	}
}

func TestCompressionTypesThatCannotMatchAreReported(t *testing.T) {
	s := compressSite(t, Values{"gzip-types": "text/css, text/plain", "brotli-types": "text/*"})
	s.WantFinding(finding.Warning, "gzip-types", `"text/css,"`)
	s.WantFinding(finding.Warning, "brotli-types", `"text/*"`)
}

func TestCompressionLevels(t *testing.T) {
	for coding, keys := range map[string][2]string{"gzip": {"use-gzip", "gzip-level"}, "br": {"enable-brotli", "brotli-level"}} {
		size := func(level string) int {
			s := compressSite(t, Values{keys[0]: "true", keys[1]: level})
			return len(s.Get("http://shop.test/?bytes=40000", "Accept-Encoding: "+coding).Body)
		}
		if quick, thorough := size("1"), size("9"); thorough >= quick {
			t.Errorf("%s makes %d bytes at level 1, and %d at level 9", coding, quick, thorough)
		}
	}
}

func TestCompressionOfHeadAndOldClients(t *testing.T) {
	s := compressSite(t, Values{"use-gzip": "true"})
	head := s.Do(http.MethodHead, "http://shop.test/?bytes=900", nil, "Accept-Encoding: gzip")
	ingresstest.WantReply(t, head, http.StatusOK, "Content-Encoding: gzip", "Content-Length:")

	conn := s.Dial(proxytest.HTTP)
	fmt.Fprint(conn, "GET /?bytes=900 HTTP/1.0\r\nHost: shop.test\r\nAccept-Encoding: gzip\r\n\r\n")
	response, err := http.ReadResponse(bufio.NewReader(conn), nil)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	ingresstest.WantHeaders(t, response.Header, "Content-Encoding:", "Content-Length: 900", "Vary: Accept-Encoding")
}

func TestCompressionHoldsNoEventBack(t *testing.T) {
	s := ingresstest.New(t)
	s.Configure(Values{"use-gzip": "true", "gzip-types": "*", "enable-brotli": "true", "brotli-types": "*"})
	const events = 3
	seen := make(chan struct{}, events)
	s.Service("web", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/event-stream")
		for i := range events {
			fmt.Fprintf(w, "data: %d\n", i)
			w.(http.Flusher).Flush()
			select {
			case <-seen:
			case <-r.Context().Done():
			}
		}
	})
	s.Ingress("shop", nil, "shop.test Prefix / web")

	ctx, cancel := context.WithTimeout(t.Context(), proxytest.Patience)
	defer cancel()
	for _, coding := range []string{"gzip", "br"} {
		request, _ := http.NewRequestWithContext(ctx, http.MethodGet, "http://shop.test/", nil)
		request.Header.Set("Accept-Encoding", coding)
		response, err := s.Transport().RoundTrip(request)
		if err != nil {
			t.Fatal(err)
		}
		ingresstest.WantHeaders(t, response.Header, "Content-Encoding: "+coding)
		lines := bufio.NewReader(decompress(t, coding, response.Body))
		for i := range events {
			if line, err := lines.ReadString('\n'); line != fmt.Sprintf("data: %d\n", i) {
				t.Fatalf("%s: event %d is %q, %v", coding, i, line, err)
			}
			seen <- struct{}{}
		}
		if rest, err := io.ReadAll(lines); len(rest) > 0 || err != nil {
			t.Errorf("%s: the stream ends with %q, %v", coding, rest, err)
		}
		response.Body.Close()
	}
}
