//go:build linux && suite

package faults

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"lintel.dev/lintel/test/await"
	"lintel.dev/lintel/test/cluster"
	"lintel.dev/lintel/test/program"
	"lintel.dev/lintel/test/traffic"
)

const system = "lintel-system"

// controllerSlack allows for what only a leader runs, and for the cache of recent events.
var controllerSlack = level{goroutines: 20, descriptors: 4, heap: 16 * mib}

// installation is two controllers and a proxy.
type installation struct {
	*cluster.Cluster
	authority   *traffic.Authority
	kubeconfig  string
	streamPorts [2]string
	controllers [2]*process
	proxy       *proxy
	// outage lasts from the API server's death until it is ready.
	outage atomic.Bool
}

func TestChurn(t *testing.T) {
	t.Parallel()
	length := 45 * time.Second
	if *soak {
		length = 20 * time.Minute
	}
	i := install(t)
	apps := []*app{newApp(t, i, "shop"), newApp(t, i, "blog")}
	var objects []*object
	for _, a := range apps {
		objects = append(objects, a.objects()...)
	}
	settle(t, objects)
	proxyBefore, controllerBefore := i.proxy.level(t), i.controllers[0].level(t)

	func() {
		ctx, stop := context.WithCancel(t.Context())
		var running sync.WaitGroup
		defer running.Wait()
		defer stop()
		running.Go(func() { load(ctx, t, apps) })
		changing, stopChanging := context.WithCancel(ctx)
		var changes sync.WaitGroup
		defer changes.Wait()
		defer stopChanging()
		changes.Go(func() { i.churn(changing, t, objects) })

		// Nothing is killed in the last quarter, which gives a leak in a controller the time to show.
		i.killAtRandom(t, length*3/4)
		time.Sleep(length / 4)
		stopChanging()
		changes.Wait()
		settle(t, objects)
	}()

	t.Logf("The proxy had %s, and has %s; its peak was %d MiB", proxyBefore, i.proxy.awaitLevel(t, proxyBefore, proxySlack), i.proxy.peak(t)/mib)
	for _, controller := range i.controllers {
		t.Logf("A controller had %s, and has %s", controllerBefore, controller.awaitLevel(t, controllerBefore, controllerSlack))
	}
}

// killAtRandom deals out every kind of kill once, in any order, and again until the time is up.
func (i *installation) killAtRandom(t *testing.T, length time.Duration) {
	dice, start := random(1), time.Now()
	pause := func(most time.Duration) { time.Sleep(time.Duration(dice.Int64N(int64(most)))) }
	crash := func(replicas ...int) {
		for _, n := range replicas {
			i.controllers[n].mustRun(t)
			i.controllers[n].Kill()
		}
		pause(3 * time.Second)
		for _, n := range replicas {
			i.startController(t, n)
		}
	}
	kills := []func(){
		func() { crash(0) }, func() { crash(1) }, func() { crash(0, 1) },
		func() {
			i.StopAPIServer(t)
			i.outage.Store(true)
			pause(5 * time.Second)
			i.StartAPIServer(t)
			i.outage.Store(false)
		},
	}
	rounds := 0
	for ; time.Since(start) < length && !t.Failed(); rounds++ {
		for _, n := range dice.Perm(len(kills)) {
			time.Sleep(3 * time.Second)
			pause(8 * time.Second)
			kills[n]()
		}
	}
	t.Logf("With seed %d, the API server was killed %d times and a controller %d times", *seed, rounds, 4*rounds)
}

func install(t *testing.T) *installation {
	// A build takes long enough for the cluster to waste time idling.
	proxyBinary := program.Build(t, "./cmd/proxy")
	program.Build(t, "./cmd/controller")
	i := &installation{Cluster: cluster.Start(t), authority: traffic.NewAuthority(t), streamPorts: [2]string{newPort(), newPort()}}
	i.Apply(t, cluster.Shipped(t, "100-namespace", "200-*", "201-controller-clusterrole", "300-ingressclass", "401-controller-state"))
	i.Apply(t, document(t, configMap(system, "config-observability", values{"runtime-profiling": "enabled"}))+
		document(t, configMap(system, "settings", values{"upstream-keepalive-timeout": "2", "ssl-redirect": "false"})))
	i.kubeconfig = i.KubeconfigFor(t, system, "lintel-controller")
	for n := range i.controllers {
		i.startController(t, n)
	}

	dir, address := t.TempDir(), i.NewAddress().String()
	await.Until(t, "the stream's authority", func() error {
		bundle, err := i.Client.CoreV1().ConfigMaps(system).Get(t.Context(), "lintel-stream-ca", metav1.GetOptions{})
		if err != nil || bundle.Data["ca.crt"] == "" {
			return errors.Join(errors.New("it is not published"), err)
		}
		return os.WriteFile(filepath.Join(dir, "ca.crt"), []byte(bundle.Data["ca.crt"]), 0o600)
	})
	must(t, os.WriteFile(filepath.Join(dir, "token"), []byte(i.Token(t, system, "lintel-proxy", "stream.lintel.dev")), 0o600))
	cmd := exec.Command(proxyBinary, "--address="+address, "--state-dir="+dir, "--ca-file="+filepath.Join(dir, "ca.crt"), "--token-file="+filepath.Join(dir, "token"),
		"--controller=127.0.0.1:"+strings.Join(i.streamPorts[:], ",127.0.0.1:"))
	i.proxy = &proxy{startProcess(t, cmd, "--diagnostics-port"), traffic.Proxy{HTTP: address + ":80", HTTPS: address + ":443", Roots: i.authority.Roots()}}
	await.Until(t, "the proxy to reach both controllers", func() error {
		metrics, err := page(t.Context(), i.proxy.health, "/metrics")
		if reached, _ := numberAfter(`\nlintel_proxy_controllers`, metrics); reached != len(i.controllers) {
			return errors.Join(errors.New("it has not"), err)
		}
		return nil
	})
	return i
}

func (i *installation) startController(t *testing.T, n int) {
	cmd := exec.Command(program.Build(t, "./cmd/controller"), "--kubeconfig="+i.kubeconfig, "--configmap="+system+"/settings",
		"--delivery-port="+i.streamPorts[n], "--diagnostics-port=0", "--proxy-service=", "--publish-status-address=192.0.2.1", "--election-ttl=10s")
	cmd.Env = append(os.Environ(), "SYSTEM_NAMESPACE="+system, "POD_NAME=controller-"+i.streamPorts[n])
	i.controllers[n] = startProcess(t, cmd, "--profiler-port")
}
