package main

import (
	"context"
	"fmt"
	"os/exec"
	"regexp"
	"strconv"
	"time"
)

const connections = "64"

type workload struct {
	name       string
	bodyBytes  int
	tls, http2 bool
}

var workloads = []workload{
	{name: "HTTP/1.1, 1 KB", bodyBytes: 1 << 10},
	{name: "HTTP/1.1 over TLS, 1 KB", bodyBytes: 1 << 10, tls: true},
	{name: "HTTP/1.1, 100 KB", bodyBytes: 100 << 10},
	{name: "HTTP/2 over TLS, 1 KB", bodyBytes: 1 << 10, tls: true, http2: true},
}

// browserHeaders make eight with Host.
var browserHeaders = []string{
	"User-Agent: Mozilla/5.0 (X11; Linux x86_64; rv:128.0) Gecko/20100101 Firefox/128.0",
	"Accept: text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8",
	"Accept-Language: en-GB,en;q=0.5", "Accept-Encoding: gzip, deflate, br", "Referer: https://shop.test/",
	"Cookie: session=0123456789abcdef0123456789abcdef", "Cache-Control: no-cache",
}

var (
	wrkCount    = regexp.MustCompile(`(\d+) requests in`)
	wrkErrors   = regexp.MustCompile(`Non-2xx|Socket errors`)
	h2loadCount = regexp.MustCompile(`status codes: (\d+) 2xx, 0 3xx, 0 4xx, 0 5xx`)
)

func (w workload) url(proxy *server) string {
	if w.tls {
		return fmt.Sprintf("https://127.0.0.1:%d/%d", proxy.TLSPort, w.bodyBytes)
	}
	return fmt.Sprintf("http://127.0.0.1:%d/%d", proxy.Port, w.bodyBytes)
}

// measure returns the requests answered for each second of the proxy's CPU time.
func (w workload) measure(ctx context.Context, proxy *server, length time.Duration) (float64, error) {
	seconds := strconv.Itoa(int(length.Seconds()))
	args, count := []string{"wrk", "-t1", "-c", connections, "-d", seconds, "--timeout", "10s", "-H", "Host: shop.test"}, wrkCount
	if w.http2 {
		args, count = []string{"h2load", "-c", connections, "-D", seconds, "-H", ":authority: shop.test"}, h2loadCount
	}
	for _, header := range browserHeaders {
		args = append(args, "-H", header)
	}
	before, err := proxy.cpuTime()
	if err != nil {
		return 0, err
	}
	output, err := pinned(ctx, loadCore, append(args, w.url(proxy))...).CombinedOutput()
	found := count.FindSubmatch(output)
	if err != nil || found == nil || wrkErrors.Match(output) {
		return 0, fmt.Errorf("the load did not run cleanly (%w):\n%s", err, output)
	}
	after, err := proxy.cpuTime()
	requests, _ := strconv.ParseFloat(string(found[1]), 64)
	return requests / (after - before).Seconds(), err
}

func pinned(ctx context.Context, core string, args ...string) *exec.Cmd {
	return exec.CommandContext(ctx, "taskset", append([]string{"--cpu-list", core}, args...)...)
}
