//go:build linux && suite

// Package cluster_test runs `lintel serve --kubeconfig`, and sharedmain, against a real API server.
package cluster_test

import (
	"fmt"
	"io"
	"net/http"
	"net/netip"
	"os"
	"os/exec"
	"strings"
	"testing"

	"lintel.dev/lintel/test/await"
	"lintel.dev/lintel/test/cluster"
	"lintel.dev/lintel/test/program"
	"lintel.dev/lintel/test/traffic"
)

const (
	systemNamespace = "lintel-system"
	healthPort      = 10254
	profilerPort    = 10245
)

func TestMain(m *testing.M) { cluster.Main(m) }

// site is a cluster with the namespaces lintel-system and shop, and the class nginx.
type site struct {
	*cluster.Cluster
	authority *traffic.Authority
}

func newSite(t *testing.T) *site {
	t.Helper()
	s := &site{Cluster: cluster.Start(t), authority: traffic.NewAuthority(t)}
	s.Apply(t, namespace(systemNamespace, "")+namespace("shop", "")+`---
apiVersion: networking.k8s.io/v1
kind: IngressClass
metadata: {name: nginx}
spec: {controller: k8s.io/ingress-nginx}
`)
	return s
}

// replica is one `lintel serve`, on an address of its own.
type replica struct {
	*program.Process
	traffic.Proxy
	address netip.Addr
}

// serve starts a replica as the administrator, and waits until it is ready. Settings are flags, or NAME=value for the environment.
func (s *site) serve(t *testing.T, settings ...string) *replica {
	t.Helper()
	r := s.start(t, settings...)
	await.Until(t, "the replica to be ready", func() error {
		select {
		case <-r.Exited():
			t.Fatal("The replica exited")
		default:
		}
		_, err := r.get(healthPort, "/readyz")
		return err
	})
	return r
}

func (s *site) start(t *testing.T, settings ...string) *replica {
	t.Helper()
	r := &replica{address: s.NewAddress()}
	r.Proxy = traffic.Proxy{HTTP: r.at(8080), HTTPS: r.at(8443), Roots: s.authority.Roots()}
	cmd := exec.Command(program.Build(t, "./cmd/lintel"), "serve", "--kubeconfig="+s.Kubeconfig,
		"--address="+r.address.String(), "--profiler-address="+r.address.String(), "--post-shutdown-grace-period=0")
	cmd.Env = os.Environ()
	for _, setting := range settings {
		if strings.HasPrefix(setting, "-") {
			cmd.Args = append(cmd.Args, setting)
		} else {
			cmd.Env = append(cmd.Env, setting)
		}
	}
	r.Process = program.Start(t, cmd)
	return r
}

func (r *replica) at(port uint16) string { return netip.AddrPortFrom(r.address, port).String() }

// get returns the body of an answer with status 200.
func (r *replica) get(port uint16, path string) (string, error) {
	response, err := http.Get("http://" + r.at(port) + path)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode != http.StatusOK {
		err = fmt.Errorf("status %d: %s", response.StatusCode, body)
	}
	return string(body), err
}

func (r *replica) stop(t *testing.T) {
	t.Helper()
	if err := r.Stop(); err != nil {
		t.Fatalf("The replica did not stop cleanly: %v", err)
	}
}

func (r *replica) awaitStatus(t *testing.T, url string, status int) {
	t.Helper()
	await.Until(t, url, func() error { return r.Expect(t.Context(), url, status) })
}

func (r *replica) awaitBackend(t *testing.T, url, backend string) {
	t.Helper()
	await.Until(t, url, func() error {
		answer, err := r.Get(t.Context(), url, nil)
		if err == nil && answer.Seen.Backend != backend {
			err = fmt.Errorf("status %d from %q, want an answer from %q", answer.Status, answer.Seen.Backend, backend)
		}
		return err
	})
}

func (r *replica) awaitLog(t *testing.T, text string) {
	t.Helper()
	await.Until(t, "the log", func() error { return contains(r.Log.String(), text, true) })
}

func (r *replica) awaitMetric(t *testing.T, text string, present bool) {
	t.Helper()
	await.Until(t, "/metrics", func() error {
		body, err := r.get(healthPort, "/metrics")
		if err != nil {
			return err
		}
		return contains(body, text, present)
	})
}

func contains(text, part string, want bool) error {
	if strings.Contains(text, part) != want {
		return fmt.Errorf("having %q is %v", part, !want)
	}
	return nil
}
