package sharedmain

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	admissionv1 "k8s.io/api/admission/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"knative.dev/pkg/configmap"
	"knative.dev/pkg/controller"
	"knative.dev/pkg/injection"
	"knative.dev/pkg/logging"
	"knative.dev/pkg/reconciler"
	"knative.dev/pkg/webhook"

	"lintel.dev/lintel/test/await"
)

// apiServer has a version and no ConfigMaps. What needs more of one is in the cluster suite.
type apiServer struct {
	*httptest.Server
	// version is nil while the server is unavailable.
	version atomic.Pointer[string]
}

func newAPIServer(t *testing.T, version string) *apiServer {
	t.Helper()
	s := &apiServer{}
	if version != "" {
		s.version.Store(&version)
	}
	s.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		switch version := s.version.Load(); {
		case version == nil:
			w.WriteHeader(http.StatusServiceUnavailable)
		case r.URL.Path == "/version", r.URL.Path == "/api":
			fmt.Fprintf(w, `{"gitVersion": %q}`, *version)
		case r.URL.Query().Has("watch"):
			fmt.Fprint(w, `{"type": "BOOKMARK", "object": {"apiVersion": "v1", "kind": "ConfigMap",
				"metadata": {"resourceVersion": "1", "annotations": {"k8s.io/initial-events-end": "true"}}}}`)
			w.(http.Flusher).Flush()
			<-r.Context().Done()
		default:
			w.WriteHeader(http.StatusNotFound)
		}
	}))
	t.Cleanup(s.Close)
	return s
}

func freePort(t *testing.T) int {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	return listener.Addr().(*net.TCPAddr).Port
}

func newProcess(t *testing.T, api *apiServer) *Process {
	t.Helper()
	t.Setenv("SYSTEM_NAMESPACE", "")
	config := DefaultConfig()
	config.Cluster.REST = &rest.Config{Host: api.URL, QPS: -1}
	config.Election.Disabled = true
	config.HealthHost, config.HealthPort = "127.0.0.1", freePort(t)
	return New("test", config)
}

// run runs the process until ctx or the test ends, and expects no error of it.
func run(t *testing.T, ctx context.Context, p *Process, constructors ...injection.ControllerConstructor) {
	done := make(chan error)
	go func() { done <- p.Run(ctx, constructors...) }()
	t.Cleanup(func() {
		if err := <-done; err != nil {
			t.Errorf("Run() = %v", err)
		}
	})
}

func awaitAnswer(t *testing.T, port int, path, body string, status int, text string) {
	t.Helper()
	await.Until(t, path, func() error {
		response, err := http.Post(fmt.Sprintf("http://127.0.0.1:%d%s", port, path), "application/json", strings.NewReader(body))
		if err != nil {
			return err
		}
		defer response.Body.Close()
		got, err := io.ReadAll(response.Body)
		if err != nil || response.StatusCode != status || !strings.Contains(string(got), text) {
			return fmt.Errorf("got %d %q, want %d with %q", response.StatusCode, got, status, text)
		}
		return nil
	})
}

func awaitProbe(t *testing.T, p *Process, path string, status int, text string) {
	t.Helper()
	awaitAnswer(t, p.config.HealthPort, path, "", status, text)
}

type reconcilerFunc func(ctx context.Context, key string) error

func (f reconcilerFunc) Reconcile(ctx context.Context, key string) error { return f(ctx, key) }

// constructorOf returns the constructor of a controller that has the given keys in its queue.
func constructorOf(r controller.Reconciler, keys ...string) injection.ControllerConstructor {
	return func(ctx context.Context, _ configmap.Watcher) *controller.Impl {
		impl := controller.NewContext(ctx, r, controller.ControllerOptions{WorkQueueName: "test", Logger: logging.FromContext(ctx)})
		for _, key := range keys {
			impl.EnqueueKey(types.NamespacedName{Name: key})
		}
		return impl
	}
}

func receive[T any](t *testing.T, from <-chan T) T {
	t.Helper()
	select {
	case value := <-from:
		return value
	case <-time.After(time.Minute):
		t.Fatal("Nothing came in a minute")
		panic("unreachable")
	}
}

func TestProbesFromTheFirstMomentToTheLast(t *testing.T) {
	api := newAPIServer(t, "")
	p := newProcess(t, api)
	var warm atomic.Bool
	p.AddReadyCheck("cache", func() error {
		if !warm.Load() {
			return errors.New("cold")
		}
		return nil
	})
	p.Handle("/extra", http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "more") }))
	drained := make(chan struct{})
	defer close(drained)
	p.Go("draining", func(ctx context.Context) error {
		<-drained
		return ctx.Err()
	})
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	run(t, ctx, p)

	awaitProbe(t, p, "/healthz", 200, "ok")
	awaitProbe(t, p, "/extra", 200, "more")
	awaitProbe(t, p, "/readyz", 503, "[-]started failed: waiting for the API server")
	api.version.Store(new("v1.30.0"))
	awaitProbe(t, p, "/readyz", 503, "[+]started ok\n[-]cache failed: cold")
	warm.Store(true)
	awaitProbe(t, p, "/readyz", 200, "ok")
	if got := os.Getenv("SYSTEM_NAMESPACE"); got != "lintel-system" {
		t.Errorf("SYSTEM_NAMESPACE = %q", got)
	}
	stop()
	awaitProbe(t, p, "/healthz", 503, "shutting down")
}

func TestStopsCleanlyWhileWaitingForTheAPIServer(t *testing.T) {
	p := newProcess(t, newAPIServer(t, ""))
	run(t, t.Context(), p)
	awaitProbe(t, p, "/readyz", 503, "waiting for the API server")
}

func TestShutdownDelayKeepsTasksRunning(t *testing.T) {
	p := newProcess(t, newAPIServer(t, "v1.34.0"))
	p.config.ShutdownDelay = time.Hour
	contexts := make(chan context.Context)
	p.Go("task", func(ctx context.Context) error {
		contexts <- ctx
		return nil
	})
	ctx, stop := context.WithCancel(t.Context())
	done := make(chan error)
	go func() { done <- p.Run(ctx) }()
	running := receive(t, contexts)

	stop()
	awaitProbe(t, p, "/healthz", 503, "shutting down")
	if running.Err() != nil {
		t.Error("Tasks were stopped before the delay had passed")
	}
	p.Fail(io.EOF)
	if err := receive(t, done); !errors.Is(err, io.EOF) {
		t.Errorf("Run() = %v", err)
	}
}

type admitAll struct{ reconcilerFunc }

func (admitAll) Path() string { return "/admit" }

func (admitAll) Admit(context.Context, *admissionv1.AdmissionRequest) *admissionv1.AdmissionResponse {
	return &admissionv1.AdmissionResponse{Allowed: true}
}

type unpromotable struct {
	reconcilerFunc
	reconciler.LeaderAwareFuncs
}

func (*unpromotable) Promote(reconciler.Bucket, func(reconciler.Bucket, types.NamespacedName)) error {
	return errors.New("no lister")
}

func TestRunReturnsTheFirstError(t *testing.T) {
	doing := func(f func(*Process)) injection.ControllerConstructor {
		return func(ctx context.Context, _ configmap.Watcher) *controller.Impl {
			f(FromContext(ctx))
			return nil
		}
	}
	always := func(context.Context) error { return nil }
	for want, constructor := range map[string]injection.ControllerConstructor{
		"bad flag":                    doing(func(p *Process) { p.Fail(errors.New("bad flag")) }),
		"starting: panic: in a ctor":  doing(func(*Process) { panic("in a ctor") }),
		"listening: EOF":              doing(func(p *Process) { p.Go("listening", func(context.Context) error { return io.EOF }) }),
		"counting: panic: in a task":  doing(func(p *Process) { p.Go("counting", func(context.Context) error { panic("in a task") }) }),
		"controller test: no lister":  constructorOf(&unpromotable{}),
		"use webhook.WithOptions":     constructorOf(admitAll{}),
		"a webhook cannot start late": Late(Group{When: always, Controllers: []injection.ControllerConstructor{constructorOf(admitAll{})}}),
		`"required" not found`: func(_ context.Context, watcher configmap.Watcher) *controller.Impl {
			watcher.Watch("required")
			return nil
		},
	} {
		t.Run(want, func(t *testing.T) {
			expectError(t, newProcess(t, newAPIServer(t, "v1.34.0")).Run(t.Context(), constructor), want)
		})
	}

	t.Run("an old cluster", func(t *testing.T) {
		expectError(t, newProcess(t, newAPIServer(t, "v1.29.3")).Run(t.Context()), "1.30 or later is needed")
	})
	t.Run("a busy health port", func(t *testing.T) {
		api := newAPIServer(t, "v1.34.0")
		p := newProcess(t, api)
		p.config.HealthPort = api.Listener.Addr().(*net.TCPAddr).Port
		expectError(t, p.Run(t.Context()), "--healthz-port")
	})
	t.Run("a busy webhook port", func(t *testing.T) {
		api := newAPIServer(t, "v1.34.0")
		ctx := webhook.WithOptions(t.Context(), webhook.Options{Port: api.Listener.Addr().(*net.TCPAddr).Port})
		expectError(t, newProcess(t, api).Run(ctx, constructorOf(admitAll{})), "serving webhooks: port")
	})
}

func TestServesWebhooks(t *testing.T) {
	port := freePort(t)
	ctx := webhook.WithOptions(t.Context(), webhook.Options{Port: port, GracePeriod: time.Millisecond})
	run(t, ctx, newProcess(t, newAPIServer(t, "v1.34.0")), constructorOf(admitAll{}))
	awaitAnswer(t, port, "/admit", `{"request": {"uid": "1"}}`, 200, `"allowed":true`)
}

func TestAPanickingReconcileIsRetried(t *testing.T) {
	var attempts atomic.Int64
	retried := make(chan bool)
	run(t, t.Context(), newProcess(t, newAPIServer(t, "v1.34.0")), constructorOf(reconcilerFunc(func(ctx context.Context, _ string) error {
		if attempts.Add(1) == 1 {
			panic("nil map")
		}
		_, hasDeadline := ctx.Deadline()
		retried <- hasDeadline
		// Run can only return if shutdown ends this.
		<-ctx.Done()
		if !errors.Is(ctx.Err(), context.Canceled) {
			t.Error("Shutdown did not end the reconcile")
		}
		return nil
	}), "key"))
	if !receive(t, retried) {
		t.Error("The reconcile has no deadline")
	}
}

func TestAGroupStartsWhenItsClusterAnswers(t *testing.T) {
	type remoteKey struct{}
	remote := newAPIServer(t, "")
	p := newProcess(t, newAPIServer(t, "v1.34.0"))
	reconciled := make(chan string, 1)
	group := Group{
		Name: "remote",
		When: Reachable(&rest.Config{Host: remote.URL}),
		Informers: []injection.InformerInjector{func(ctx context.Context) (context.Context, controller.Informer) {
			return context.WithValue(ctx, remoteKey{}, "injected"), nil
		}},
		Controllers: []injection.ControllerConstructor{func(ctx context.Context, watcher configmap.Watcher) *controller.Impl {
			return constructorOf(reconcilerFunc(func(_ context.Context, key string) error {
				reconciled <- key
				return nil
			}), ctx.Value(remoteKey{}).(string))(ctx, watcher)
		}},
	}
	never := Group{Name: "never", When: Served(schema.GroupVersionResource{Group: "example.dev", Version: "v1", Resource: "widgets"})}
	run(t, t.Context(), p, Late(group), Late(never))

	awaitProbe(t, p, "/readyz", 200, "ok")
	if len(reconciled) > 0 {
		t.Fatal("The group started before its cluster answered")
	}
	remote.version.Store(new("v1.34.0"))
	if key := receive(t, reconciled); key != "injected" {
		t.Errorf("Reconciled %q", key)
	}
}
