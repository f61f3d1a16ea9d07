//go:build linux && suite

package scale_test

import (
	"encoding/json"
	"fmt"
	"net"
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"lintel.dev/lintel/test/program"
)

// BenchmarkFiles adds files to the folder of `lintel serve -f`, which has one for each app.
func BenchmarkFiles(b *testing.B) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(b, err)
	backend := serveBackend(b, listener, 0)
	results := newTable(b, "Routes", "Ready, s", "New file: median / p99 ms (files)", "CPU ms each")
	for _, routes := range numbers(b, *fileSizes) {
		dir, apps := b.TempDir(), routes / *perIngress
		for i := range apps {
			writeApp(b, dir, numbered(i), backend)
		}
		serve := &process{name: "lintel"}
		command := exec.Command(program.Build(b, "./cmd/lintel"), "serve", "-f", dir)
		u := &subject{address: netip.MustParseAddrPort("127.0.0.1:8080"), processes: []*process{serve}, started: time.Now()}
		serve.start(b, command)
		ready, served := u.awaitReady(numbered(apps - 1).targets()[0])
		if !served {
			b.Fatal("The folder is not served")
		}
		u.settle(b)
		latency, cpu := u.timeFiles(b, func(i int) app {
			writeApp(b, dir, numbered(apps+i), backend)
			return numbered(apps + i)
		})
		results.row(strconv.Itoa(routes), fmt.Sprintf("%.1f", ready.Seconds()), latency, cpu)
		u.stop(b)
	}
}

// timeFiles waits for the line that announces each file, since requests that look for it would count as its CPU time.
func (u *subject) timeFiles(b *testing.B, add func(i int) app) (latency, cpu string) {
	const files = 50
	c, log := &client{address: u.address}, &u.processes[0].Log
	defer c.close()
	var times []time.Duration
	before := u.cpuTime(b)
	for i := range files {
		seen := len(log.String())
		a := add(i)
		written := time.Now()
		for !strings.Contains(log.String()[seen:], string(a)+".json changed") && time.Since(written) < *patience {
			time.Sleep(probePause)
		}
		must(b, c.get(a.targets()[0], 0))
		times = append(times, time.Since(written))
	}
	return summarize(times, u.cpuTime(b)-before)
}

func writeApp(b *testing.B, dir string, a app, backend netip.AddrPort) {
	text, err := json.Marshal([]any{a.ingress(), a.service(), a.slice(backend)})
	must(b, err)
	must(b, os.WriteFile(filepath.Join(dir, string(a)+".json"), text, 0o600))
}
