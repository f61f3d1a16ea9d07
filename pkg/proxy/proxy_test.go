package proxy

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"lintel.dev/lintel/pkg/internal/delivery/deliverytest"
	"lintel.dev/lintel/pkg/internal/delivery/wire"
	"lintel.dev/lintel/pkg/internal/model"
	"lintel.dev/lintel/test/await"
)

// rig is a replica, a backend, and the ports and files of one proxy.
type rig struct {
	t                      *testing.T
	replica                *deliverytest.Replica
	args                   []string
	traffic, health, debug uint16
	stateDir, logFile      string
	// The backend tells arrived of a request for /slow, and answers it when release is closed.
	arrived, release chan struct{}
}

func freePort(t *testing.T) uint16 {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	return netip.MustParseAddrPort(listener.Addr().String()).Port()
}

func host(name string, filters ...model.Filter) model.Entry {
	return model.Encode(&model.Host{HostSet: "web", Name: name, Routes: []model.Route{{
		Match: model.Match{Path: model.PathMatch{Type: model.PathPrefix, Value: "/"}}, Filters: filters, Backends: []model.RouteBackend{{Name: "web"}},
	}}})
}

func newRig(t *testing.T) *rig {
	cluster, dir := deliverytest.NewCluster(t), t.TempDir()
	r := &rig{
		t: t, replica: cluster.Start(t, "replica"), traffic: freePort(t), health: freePort(t), debug: freePort(t),
		stateDir: dir, logFile: filepath.Join(dir, "log"), arrived: make(chan struct{}), release: make(chan struct{}),
	}
	backend := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if request.URL.Path == "/slow" {
			close(r.arrived)
			<-r.release
		}
		fmt.Fprint(w, "from the backend")
	}))
	t.Cleanup(backend.Close)
	r.replica.Apply(model.Delta{Snapshot: true, Put: []model.Entry{
		model.Encode(&model.Settings{}),
		model.Encode(&model.Listener{Name: "http", Protocol: model.ListenHTTP, Port: r.traffic, HostSet: "web"}),
		model.Encode(&model.Backend{Name: "web", Endpoints: []string{backend.Listener.Addr().String()}}),
		host("shop.example"),
	}})

	tokenFile := filepath.Join(dir, "token")
	deliverytest.WriteFile(t, tokenFile, []byte(cluster.Token(t, deliverytest.Claims{Pod: "proxy"})))
	r.args = []string{
		"--controller=" + r.replica.Address, "--ca-file=" + cluster.CAFile, "--token-file=" + tokenFile, "--state-dir=" + dir,
		"--address=127.0.0.1", "--healthz-host=127.0.0.1", fmt.Sprint("--healthz-port=", r.health), fmt.Sprint("--diagnostics-port=", r.debug),
		"--post-shutdown-grace-period=0",
	}
	return r
}

// start runs the proxy. signal stands for SIGTERM, and wait returns when the proxy has.
func (r *rig) start(args ...string) (signal func(), wait func() error) {
	o, err := parseOptions(append(r.args, args...))
	if err != nil {
		r.t.Fatal(err)
	}
	log, err := os.Create(r.logFile)
	if err != nil {
		r.t.Fatal(err)
	}
	ctx, cancel := context.WithCancel(r.t.Context())
	result := make(chan error)
	go func() { result <- errors.Join(run(ctx, o, newProcess(log)), log.Close()) }()
	wait = sync.OnceValue(func() error { return <-result })
	r.t.Cleanup(func() { _ = wait() })
	return cancel, wait
}

// get returns the status and the body, or the error, as text.
func get(port uint16, host, path string) string {
	request, _ := http.NewRequest(http.MethodGet, fmt.Sprintf("http://127.0.0.1:%d%s", port, path), nil)
	request.Host, request.Close = host, true
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err.Error()
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body)
	return fmt.Sprintf("status %d: %s", response.StatusCode, body)
}

func (r *rig) expect(port uint16, host, path string, texts ...string) {
	r.t.Helper()
	r.expectText(host+path, func() string { return get(port, host, path) }, texts...)
}

func (r *rig) expectText(what string, read func() string, texts ...string) {
	r.t.Helper()
	await.Until(r.t, fmt.Sprintf("%s to have %q", what, texts), func() error {
		got := read()
		for _, text := range texts {
			if !strings.Contains(got, text) {
				return errors.New(got)
			}
		}
		return nil
	})
}

func (r *rig) log() string {
	log, _ := os.ReadFile(r.logFile)
	return string(log)
}

func TestServeRestartAndCorruption(t *testing.T) {
	r := newRig(t)
	signal, wait := r.start()
	r.expect(r.health, "", "/readyz", "status 200")
	r.expect(r.traffic, "shop.example", "/", "status 200: from the backend")
	r.expect(r.health, "", "/metrics", "lintel_proxy_has_source 1", "lintel_proxy_resources 4", `lintel_proxy_responses_total{class="2xx"} 1`)
	r.expectText("the overview", func() string { return fmt.Sprintf("%+v", r.replica.Overview().Proxies) }, "State:InSync", "Requests:1 ")

	r.replica.Stop()
	r.expect(r.health, "", "/metrics", "lintel_proxy_has_source 0")
	r.expect(r.health, "", "/readyz", "status 200")
	signal()
	if err := wait(); err != nil {
		t.Fatal(err)
	}

	signal, wait = r.start()
	r.expect(r.health, "", "/readyz", "status 200")
	r.expect(r.traffic, "shop.example", "/", "status 200: from the backend")
	signal()
	if err := errors.Join(wait(), os.Truncate(filepath.Join(r.stateDir, "private", "configuration"), 100)); err != nil {
		t.Fatal(err)
	}

	r.start()
	r.expect(r.health, "", "/readyz", "status 503", "the saved configuration is corrupt")
	r.expect(r.health, "", "/healthz", "status 200")
	r.expect(r.traffic, "shop.example", "/", "connection refused")
	r.expectText("the log", r.log, "the saved configuration is corrupt")
}

func TestAnUnknownFilterClosesOnlyItsRoute(t *testing.T) {
	r := newRig(t)
	r.start()
	guarded := host("guarded.example", model.Filter{Kind: "of-a-later-release", Config: []byte(`{"strict":true}`)})
	r.replica.Apply(model.Delta{Put: []model.Entry{guarded, host("new.example"), {Key: model.Key{Kind: "Future"}, Hash: "1", Body: []byte(`{}`)}}})

	r.expect(r.traffic, "new.example", "/", "status 200")
	r.expect(r.traffic, "guarded.example", "/", "status 503")
	r.expect(r.health, "", "/readyz", "status 200")
	r.expect(r.debug, "", "/debug/config/rejected", "of-a-later-release", "unknown kind")
	r.expectText("the verdict", func() string { return fmt.Sprint(r.replica.Verdict(guarded.Key).Rejections) }, "of-a-later-release")
}

func TestDrain(t *testing.T) {
	r := newRig(t)
	signal, wait := r.start("--shutdown-grace-period=2")
	r.expect(r.health, "", "/readyz", "status 200")
	slow := make(chan string)
	go func() { slow <- get(r.traffic, "shop.example", "/slow") }()
	<-r.arrived

	signal()
	r.expect(r.health, "", "/readyz", "status 503")
	if got := get(r.traffic, "shop.example", "/"); got != "status 200: from the backend" {
		t.Errorf("A request in the grace period got %s", got)
	}
	r.expect(r.traffic, "shop.example", "/", "connection refused")
	r.expectText("the overview", func() string { return fmt.Sprintf("%+v", r.replica.Overview().Proxies) }, "State:Unready")

	close(r.release)
	if got := <-slow; got != "status 200: from the backend" {
		t.Errorf("The open request got %s", got)
	}
	if err := wait(); err != nil {
		t.Error(err)
	}
}

func TestLevelAndProfilingFollowTheControllerAndKeysStayHidden(t *testing.T) {
	r := newRig(t)
	r.start()
	r.expect(r.debug, "", "/debug/pprof/", "status 404", "runtime-profiling")
	r.replica.SetRuntime(func(runtime *wire.Runtime) { *runtime = wire.Runtime{LogLevel: "debug", Profiling: true} })
	r.expect(r.debug, "", "/debug/pprof/", "status 200")

	const key = "a private key!!"
	r.replica.Apply(model.Delta{Put: []model.Entry{model.Encode(&model.Secret{Name: "tls", Certificate: []byte("x"), PrivateKey: model.Sensitive(key)})}})
	r.expect(r.debug, "", "/debug/config/current?kind=Secret", `"privateKey": "[redacted]"`)
	r.replica.Apply(model.Delta{Put: []model.Entry{host("new.example")}})
	r.expectText("the log", r.log, `"level":"debug"`)
	for _, shown := range []string{r.log(), get(r.debug, "", "/debug/config/current"), get(r.debug, "", "/debug/config/rejected")} {
		if strings.Contains(shown, key) || strings.Contains(shown, base64.StdEncoding.EncodeToString([]byte(key))) {
			t.Errorf("The key is shown in:\n%s", shown)
		}
	}
}

func TestAPortInUseEndsTheProcess(t *testing.T) {
	r := newRig(t)
	_, port, _ := net.SplitHostPort(r.replica.Address)
	if _, wait := r.start("--healthz-port=" + port); wait() == nil || !strings.Contains(wait().Error(), "--healthz-port") {
		t.Errorf("run() = %v, want an error that names the flag", wait())
	}
}

func TestOptions(t *testing.T) {
	t.Setenv("LINTEL_STATE_DIR", "/from/env")
	t.Setenv("LINTEL_HEALTHZ_PORT", "1")
	t.Setenv("LINTEL_VERSION", "v1.2.3")
	if o, err := parseOptions([]string{"--healthz-port=2"}); err != nil || o.stateDir != "/from/env" || o.healthPort != 2 {
		t.Errorf("parseOptions() = %+v, %v", o, err)
	}
	for _, arg := range []string{"--controller=", "--controller=no-port", "--controller=:1", "--shutdown-grace-period=10s", "--address=name", "stray"} {
		if _, err := parseOptions([]string{arg}); err == nil {
			t.Errorf("%s is accepted", arg)
		}
	}
}
