package accesslog

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	dto "github.com/prometheus/client_model/go"
	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"

	"lintel.dev/lintel/pkg/internal/exchange"
	"lintel.dev/lintel/pkg/internal/vars"
)

func testSink(to Destination, stdout io.Writer) (*sink, *observer.ObservedLogs) {
	core, logs := observer.New(zap.InfoLevel)
	return newSink(to, stdout, prometheus.NewCounter(prometheus.CounterOpts{Name: "dropped"}), zap.New(core)), logs
}

func droppedBy(t *testing.T, s *sink) int {
	t.Helper()
	var metric dto.Metric
	if err := s.dropped.Write(&metric); err != nil {
		t.Fatal(err)
	}
	return int(metric.GetCounter().GetValue())
}

func mustDrain(t *testing.T, s *sink) {
	t.Helper()
	if err := s.Drain(); err != nil {
		t.Fatal(err)
	}
}

func TestLinesOfManyRequestsStayWholeAndInOrder(t *testing.T) {
	const writers, each = 8, 2000
	var out bytes.Buffer
	s, _ := testSink(Destination{BatchBytes: 512}, &out)
	var group sync.WaitGroup
	for writer := range writers {
		group.Go(func() {
			for i := range each {
				s.add(fmt.Appendf(nil, "%d %d\n", writer, i))
			}
		})
	}
	group.Wait()
	mustDrain(t, s)

	var next [writers]int
	for line := range strings.Lines(out.String()) {
		var writer, i int
		if _, err := fmt.Sscanf(line, "%d %d\n", &writer, &i); err != nil || i != next[writer] {
			t.Fatalf("the line %q is broken or out of order", line)
		}
		next[writer]++
	}
	for writer, count := range next {
		if count != each {
			t.Errorf("writer %d has %d lines", writer, count)
		}
	}
}

func TestAStuckDestinationCostsLinesAndNotTime(t *testing.T) {
	reader, writer := io.Pipe()
	s, _ := testSink(Destination{}, writer)
	line := append(bytes.Repeat([]byte{'x'}, 1023), '\n')
	total := 3 * maxPending / len(line)
	for range total {
		s.add(line)
	}
	dropped := droppedBy(t, s)
	if dropped < total/3 {
		t.Errorf("only %d of %d lines were dropped", dropped, total)
	}

	received := make(chan int64)
	go func() {
		n, _ := io.Copy(io.Discard, reader)
		received <- n
	}()
	mustDrain(t, s)
	writer.Close()
	if written := int(<-received) / len(line); written+dropped != total {
		t.Errorf("%d lines were written and %d counted as dropped, of %d", written, dropped, total)
	}
}

func TestLinesWaitForTheirBatch(t *testing.T) {
	reader, writer := io.Pipe()
	s, _ := testSink(Destination{BatchBytes: 8, Delay: time.Hour}, writer)
	s.add([]byte("one\n"))
	s.add([]byte("two\n"))
	first := make([]byte, 64)
	if n, _ := reader.Read(first); string(first[:n]) != "one\ntwo\n" {
		t.Errorf("the first write was %q", first[:n])
	}
}

func TestAFileThatFailsOrMovesIsTakenUpAgain(t *testing.T) {
	folder := filepath.Join(t.TempDir(), "logs")
	file := filepath.Join(folder, "access.log")
	s, logs := testSink(Destination{File: file, Delay: time.Hour}, nil)
	write := func(line string) {
		s.add([]byte(line))
		s.flush()
	}
	write("lost\n")
	write("lost too\n")
	if dropped := droppedBy(t, s); dropped != 2 || logs.Len() != 1 {
		t.Errorf("%d lines were counted as dropped, with %d complaints", dropped, logs.Len())
	}

	if err := os.Mkdir(folder, 0o700); err != nil {
		t.Fatal(err)
	}
	write("old\n")
	if err := os.Rename(file, file+".1"); err != nil {
		t.Fatal(err)
	}
	write("new\n")
	for name, want := range map[string]string{file + ".1": "old\n", file: "new\n"} {
		if got, err := os.ReadFile(name); string(got) != want {
			t.Errorf("%s holds %q, %v", name, got, err)
		}
	}
}

func TestGzipBatchesReadAsOneFile(t *testing.T) {
	var out bytes.Buffer
	s, _ := testSink(Destination{GzipLevel: 1, Delay: time.Hour}, &out)
	s.add([]byte("one\n"))
	s.flush()
	s.add([]byte("two\n"))
	mustDrain(t, s)
	reader, err := gzip.NewReader(&out)
	if err != nil {
		t.Fatal(err)
	}
	if text, err := io.ReadAll(reader); string(text) != "one\ntwo\n" {
		t.Errorf("got %q, %v", text, err)
	}
}

// loggedRequest returns a function that logs one request in the usual format.
func loggedRequest(tb testing.TB) func() {
	template, err := vars.Parse(`$remote_addr - $remote_user [$time_local] "$request" $status $body_bytes_sent "$http_referer" "$http_user_agent" `+
		`$request_length $request_time [$proxy_upstream_name] [$proxy_alternative_upstream_name] $upstream_addr `+
		`$upstream_response_length $upstream_response_time $upstream_status $req_id`, nil)
	if err != nil {
		tb.Fatal(err)
	}
	f, err := compileFormat(template, EscapeDefault)
	if err != nil {
		tb.Fatal(err)
	}
	s, _ := testSink(Destination{}, io.Discard)
	x := exchange.New(tb.Context(), &exchange.Conn{}, nil)
	x.Request.Method, x.Request.Target, x.Request.Proto = "GET", []byte("/shoes?size=4"), "HTTP/1.1"
	x.Request.Header.AddString("User-Agent", `Mozilla/5.0 ("quoted")`)
	x.Upstream.Attempts = append(x.Upstream.Attempts, exchange.Attempt{Address: "127.0.0.1:8080", Status: 200})
	var line []byte
	return func() {
		line = f.appendLine(line[:0], x)
		s.add(line)
	}
}

func TestALineAllocatesNothing(t *testing.T) {
	if allocations := testing.AllocsPerRun(5000, loggedRequest(t)); allocations != 0 {
		t.Errorf("%v allocations for each line", allocations)
	}
}

func BenchmarkLine(b *testing.B) {
	logOne := loggedRequest(b)
	for b.Loop() {
		logOne()
	}
}
