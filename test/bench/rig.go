package main

import (
	"bytes"
	"context"
	"embed"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"text/template"
	"time"
)

// The proxies have one core, and the load and the backend the other.
const (
	loadCore  = "0"
	proxyCore = "1"
)

//go:embed testdata
var configs embed.FS

// rig is a backend with every proxy in front of it. Exported fields are for the
// templates of their configurations.
type rig struct {
	Dir                             string
	Backend                         *server
	Certificate, Key                string
	lintel, nginx, haproxy, traefik *server
	profilerPort                    int
}

type server struct {
	*rig
	Port, TLSPort int
	name          string
	process       *exec.Cmd
}

func (r *rig) proxies() []*server { return []*server{r.lintel, r.nginx, r.haproxy, r.traefik} }

func setUp(ctx context.Context) (r *rig, err error) {
	r = &rig{profilerPort: freePort()}
	if r.Dir, err = os.MkdirTemp("", "lintel-bench-"); err != nil {
		return r, err
	}
	if err := r.writeFiles(ctx); err != nil {
		return r, err
	}
	add := func(name string) *server { return &server{rig: r, name: name, Port: freePort(), TLSPort: freePort()} }
	r.Backend, r.lintel, r.nginx, r.haproxy, r.traefik = add("backend"), add("lintel"), add("nginx"), add("haproxy"), add("traefik")
	flag := func(name string, port int) string { return "--" + name + "=" + strconv.Itoa(port) }
	entry := func(name string, port int) string {
		return fmt.Sprintf("--entrypoints.%s.address=127.0.0.1:%d", name, port)
	}
	return r, errors.Join(
		r.Backend.start(ctx, loadCore, "backend.conf", "nginx", "-e", "stderr", "-c", r.path("backend.conf")),
		r.nginx.start(ctx, proxyCore, "nginx.conf", "nginx", "-e", "stderr", "-c", r.path("nginx.conf")),
		r.haproxy.start(ctx, proxyCore, "haproxy.cfg", "haproxy", "-f", r.path("haproxy.cfg")),
		r.traefik.start(ctx, proxyCore, "traefik.yaml", "traefik", "--global.checknewversion=false", "--global.sendanonymoususage=false",
			entry("web", r.traefik.Port), entry("secure", r.traefik.TLSPort), "--providers.file.filename="+r.path("traefik.yaml")),
		r.lintel.start(ctx, proxyCore, "lintel.yaml", *lintelPath, "serve", "-f", r.path("lintel.yaml"),
			"--configmap=default/settings", "--default-ssl-certificate=default/shop", "--enable-metrics", "--profiling",
			flag("http-port", r.lintel.Port), flag("https-port", r.lintel.TLSPort),
			flag("healthz-port", freePort()), flag("profiler-port", r.profilerPort)),
	)
}

func (r *rig) path(name string) string { return filepath.Join(r.Dir, name) }

// writeFiles makes the backend's answers, and the certificate of every proxy.
func (r *rig) writeFiles(ctx context.Context) error {
	for _, w := range workloads {
		if err := os.WriteFile(r.path(strconv.Itoa(w.bodyBytes)), bytes.Repeat([]byte("x"), w.bodyBytes), 0o600); err != nil {
			return err
		}
	}
	output, err := exec.CommandContext(ctx, "openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes",
		"-subj", "/CN=shop.test", "-addext", "subjectAltName=DNS:shop.test", "-out", r.path("shop.crt"), "-keyout", r.path("shop.crt.key")).CombinedOutput()
	if err != nil {
		return fmt.Errorf("openssl: %w: %s", err, output)
	}
	certificate, certificateErr := os.ReadFile(r.path("shop.crt"))
	key, keyErr := os.ReadFile(r.path("shop.crt.key"))
	r.Certificate, r.Key = string(certificate), string(key)
	return errors.Join(certificateErr, keyErr)
}

func (r *rig) tearDown() {
	for _, s := range append(r.proxies(), r.Backend) {
		if s != nil && s.process != nil && s.process.Process != nil {
			_ = s.process.Process.Kill()
			_ = s.process.Wait()
		}
	}
	_ = os.RemoveAll(r.Dir)
}

// start returns once the server gives the backend's answer.
func (s *server) start(ctx context.Context, core, config string, args ...string) error {
	var text bytes.Buffer
	if err := template.Must(template.ParseFS(configs, "testdata/"+config)).Execute(&text, s); err != nil {
		return err
	}
	if err := os.WriteFile(s.path(config), text.Bytes(), 0o600); err != nil {
		return err
	}
	s.process = pinned(ctx, core, args...)
	s.process.Stderr = os.Stderr
	if err := s.process.Start(); err != nil {
		return err
	}
	var err error
	for range 300 {
		var body []byte
		if body, err = get(ctx, workloads[0].url(s)); err == nil && len(body) == workloads[0].bodyBytes {
			return nil
		}
		time.Sleep(100 * time.Millisecond)
	}
	return fmt.Errorf("%s does not serve: %w", s.name, err)
}

// cpuTime is that of all threads, in the kernel too.
func (s *server) cpuTime() (time.Duration, error) {
	const userField, ticksPerSecond = 11, 100
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", s.process.Process.Pid))
	if err != nil {
		return 0, err
	}
	fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))
	user, userErr := strconv.Atoi(fields[userField])
	system, systemErr := strconv.Atoi(fields[userField+1])
	return time.Duration(user+system) * time.Second / ticksPerSecond, errors.Join(userErr, systemErr)
}

func (r *rig) profileLintel(ctx context.Context, w workload, file string) error {
	const seconds = 10
	loaded := make(chan error, 1)
	go func() {
		_, err := w.measure(ctx, r.lintel, seconds*time.Second)
		loaded <- err
	}()
	samples, err := get(ctx, fmt.Sprintf("http://127.0.0.1:%d/debug/pprof/profile?seconds=%d", r.profilerPort, seconds))
	return errors.Join(err, <-loaded, os.WriteFile(file, samples, 0o600))
}

func get(ctx context.Context, url string) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return nil, err
	}
	request.Host = "shop.test"
	response, err := http.DefaultTransport.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, errors.New(response.Status)
	}
	return io.ReadAll(response.Body)
}

// freePort returns 0 if there is none, which the server then fails on.
func freePort() int {
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		return 0
	}
	defer listener.Close()
	address, _ := listener.Addr().(*net.TCPAddr)
	return address.Port
}
