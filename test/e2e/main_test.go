// Package e2e_test runs the lintel binary as its users do, on real sockets.
package e2e_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	// The tests build the binary, which go test cannot see. This makes a change to it discard their cached result.
	_ "lintel.dev/lintel/pkg/cli"
	"lintel.dev/lintel/test/await"
	"lintel.dev/lintel/test/echo"
	"lintel.dev/lintel/test/program"
	"lintel.dev/lintel/test/traffic"
)

// lintel returns the command, to be run from an empty folder and with no cluster.
func lintel(t *testing.T, stdin string, args ...string) *exec.Cmd {
	t.Helper()
	cmd := exec.Command(program.Build(t, "./cmd/lintel"), args...)
	cmd.Dir, cmd.Stdin = t.TempDir(), strings.NewReader(stdin)
	cmd.Env = []string{"HOME=" + cmd.Dir}
	return cmd
}

// run runs a command that must end with the status, and returns what it printed.
func run(t *testing.T, status int, stdin string, args ...string) (stdout, stderr string) {
	t.Helper()
	cmd := lintel(t, stdin, args...)
	var out, errs strings.Builder
	cmd.Stdout, cmd.Stderr = &out, &errs
	if err := cmd.Run(); cmd.ProcessState.ExitCode() != status {
		t.Fatalf("lintel %s: %v, want status %d\n%s%s", args, err, status, &out, &errs)
	}
	return out.String(), errs.String()
}

func mustContain(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("Missing %q in:\n%s", part, text)
		}
	}
}

var portsTried, firstPort = atomic.Int32{}, rand.Int32N(10000)

// freePort stays below the ephemeral range, where no connection can take the port before the proxy binds it.
func freePort(t *testing.T) string {
	t.Helper()
	for range 1000 {
		port := fmt.Sprint(20000 + (firstPort+portsTried.Add(1))%10000)
		if listener, err := net.Listen("tcp", "127.0.0.1:"+port); err == nil {
			listener.Close()
			return port
		}
	}
	t.Fatal("There is no free port")
	return ""
}

type server struct {
	*program.Process
	traffic.Proxy
	probes, profiler traffic.Proxy
}

// serve starts `lintel serve`, and waits until it is ready.
func serve(t *testing.T, stdin string, args ...string) *server {
	t.Helper()
	plain, secure, health, profiler := freePort(t), freePort(t), freePort(t), freePort(t)
	cmd := lintel(t, stdin, append([]string{"serve", "--http-port=" + plain, "--https-port=" + secure, "--healthz-port=" + health}, args...)...)
	// With no samples to print, the heap's page is cheap enough to count allocations by.
	cmd.Env = append(cmd.Env, "LINTEL_PROFILER_PORT="+profiler, "GODEBUG=memprofilerate=0")
	const local = "127.0.0.1:"
	s := &server{program.Start(t, cmd), traffic.Proxy{HTTP: local + plain, HTTPS: local + secure}, traffic.Proxy{HTTP: local + health}, traffic.Proxy{HTTP: local + profiler}}
	await.Until(t, "readiness", func() error {
		select {
		case <-s.Exited():
			t.Fatal("lintel serve has exited")
		default:
		}
		return s.probes.Expect(t.Context(), "http://probes/readyz", http.StatusOK)
	})
	return s
}

func (s *server) get(t *testing.T, url string, header http.Header) traffic.Answer {
	t.Helper()
	answer, err := s.Get(t.Context(), url, header)
	must(t, err)
	return answer
}

func (s *server) awaitStatus(t *testing.T, url string, status int) {
	t.Helper()
	await.Until(t, url, func() error { return s.Expect(t.Context(), url, status) })
}

func (s *server) awaitOutput(t *testing.T, text string) {
	t.Helper()
	await.Until(t, text, func() error {
		if !strings.Contains(s.Log.String(), text) {
			return errors.New("it has not been printed")
		}
		return nil
	})
}

// backend starts a local process's stand-in, and returns the flag that points the Service at it.
func backend(t *testing.T, service string, handler http.Handler) string {
	t.Helper()
	if handler == nil {
		handler = echo.Handler(service)
	}
	local := httptest.NewServer(handler)
	t.Cleanup(local.Close)
	return "--backend=" + service + "=" + local.Listener.Addr().String()
}

// ingress returns a manifest that routes all of NAME.test to the Service web.
func ingress(name string, annotations ...string) string {
	var block strings.Builder
	for _, annotation := range annotations {
		block.WriteString("    nginx.ingress.kubernetes.io/" + annotation + "\n")
	}
	return fmt.Sprintf(`---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: %[1]s
  annotations:
%[2]sspec:
  ingressClassName: nginx
  rules:
  - host: %[1]s.test
    http:
      paths:
      - {path: /, pathType: Prefix, backend: {service: {name: web, port: {number: 80}}}}
`, name, &block)
}

func example(t *testing.T) string { return filepath.Join(program.Root(t), "docs", "examples", "shop") }

func write(t *testing.T, path, text string) {
	t.Helper()
	must(t, os.WriteFile(path, []byte(text), 0o600))
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
