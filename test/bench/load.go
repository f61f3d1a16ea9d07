//go:build linux

package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"
	"strconv"
	"time"
)

const host = "shop.test"

type workload struct {
	name        string
	bodyBytes   int
	connections int
	tls, http2  bool
}

var (
	small    = workload{name: "HTTP/1.1, 1 KB", bodyBytes: 1 << 10, connections: 64}
	smallTLS = workload{name: "HTTP/1.1 over TLS, 1 KB", bodyBytes: 1 << 10, connections: 64, tls: true}

	workloads = []workload{
		small, smallTLS,
		{name: "HTTP/1.1, 100 KB", bodyBytes: 100 << 10, connections: 64},
		// Few connections, since a run ends with one answer under way on each.
		{name: "HTTP/1.1, 10 MB", bodyBytes: 10 << 20, connections: 4},
		{name: "HTTP/2 over TLS, 1 KB", bodyBytes: 1 << 10, connections: 64, tls: true, http2: true},
	}
)

// browserHeaders make eight with Host.
var browserHeaders = []string{
	"User-Agent: Mozilla/5.0 (X11; Linux x86_64; rv:128.0) Gecko/20100101 Firefox/128.0",
	"Accept: text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8",
	"Accept-Language: en-GB,en;q=0.5", "Accept-Encoding: gzip, deflate, br", "Referer: https://shop.test/",
	"Cookie: session=0123456789abcdef0123456789abcdef", "Cache-Control: no-cache",
}

var (
	wrkCount    = regexp.MustCompile(`([1-9]\d*) requests in`)
	wrkErrors   = regexp.MustCompile(`Non-2xx|Socket errors`)
	h2loadCount = regexp.MustCompile(`(?s) 0 failed, 0 errored.*status codes: ([1-9]\d*) 2xx, 0 3xx, 0 4xx, 0 5xx`)
)

// warmUp is the time for a generator to start and connect, which is not measured.
const warmUp = 400 * time.Millisecond

// run keeps a proxy as busy as it can, and measures the middle of that.
func (w workload) run(ctx context.Context, proxy *server) (effort, error) {
	// The generators do not look at the bodies that they are sent.
	if err := proxy.askOnce(w); err != nil {
		return effort{}, err
	}
	var output bytes.Buffer
	generator, count := pinned(ctx, loadCore, w.command(proxy)...), h2loadCount
	generator.Stdout, generator.Stderr = &output, &output
	if err := generator.Start(); err != nil {
		return effort{}, err
	}
	time.Sleep(warmUp)
	measured, err := proxy.metered(func() error {
		time.Sleep(*duration)
		return nil
	})
	if !w.http2 {
		count = wrkCount
		_ = generator.Process.Signal(os.Interrupt) // wrk's own limit is in whole seconds
	}
	if err := errors.Join(err, generator.Wait()); err != nil {
		return effort{}, fmt.Errorf("%s: %w\n%s", w.name, err, &output)
	}
	found := count.FindSubmatch(output.Bytes())
	if found == nil || wrkErrors.Match(output.Bytes()) {
		return effort{}, fmt.Errorf("%s did not run cleanly:\n%s", w.name, &output)
	}
	if measured.answered, err = strconv.ParseFloat(string(found[1]), 64); measured.answered+float64(w.connections) < measured.requests {
		return effort{}, fmt.Errorf("%s: the backend got %.0f requests, but only %.0f were answered", w.name, measured.requests, measured.answered)
	}
	return measured, err
}

func (w workload) command(proxy *server) []string {
	connections, length := strconv.Itoa(w.connections), warmUp+*duration+50*time.Millisecond
	args := []string{"wrk", "-t1", "-c", connections, "-d", fmt.Sprint(int(length.Seconds()) + 2), "--timeout", "10s", "-H", "Host: " + host}
	if w.http2 {
		args = []string{"h2load", "-c", connections, "-D", fmt.Sprint(length.Milliseconds(), "ms"), "-H", ":authority: " + host}
	}
	for _, header := range browserHeaders {
		args = append(args, "-H", header)
	}
	scheme := "http"
	if w.tls {
		scheme = "https"
	}
	return append(args, fmt.Sprintf("%s://%s/%d", scheme, proxy.address(w.tls), w.bodyBytes))
}
