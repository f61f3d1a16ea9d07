//go:build linux && suite

package scale_test

import (
	"cmp"
	"fmt"
	"io"
	"net/http"
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"lintel.dev/lintel/test/await"
	"lintel.dev/lintel/test/program"
)

// subject is an ingress controller that is running.
type subject struct {
	name    string
	address netip.AddrPort
	// processes are the proxy, and then the controller if that is apart.
	processes []*process
	started   time.Time
}

type starter func(*site, *testing.B) *subject

// subjects run one after another, so that each has the machine.
func subjects() []starter {
	if *withPeer {
		return []starter{(*site).startLintel, (*site).startTraefik}
	}
	return []starter{(*site).startLintel}
}

// startLintel runs a controller with the rights and flags of config/, and a proxy that has no saved configuration.
func (s *site) startLintel(b *testing.B) *subject {
	dir := b.TempDir()
	token, authorities := filepath.Join(dir, "token"), filepath.Join(dir, "ca.crt")
	must(b, os.WriteFile(token, []byte(s.Token(b, systemNamespace, "lintel-proxy", "stream.lintel.dev")), 0o600))
	address, stream := netip.AddrPortFrom(s.NewAddress(), 8080), s.newPort()
	controller, proxy := &process{name: "controller", profiler: s.newPort()}, &process{name: "proxy", profiler: s.newPort()}
	controllerCommand := exec.Command(program.Build(b, "./cmd/controller"),
		"--kubeconfig="+s.KubeconfigFor(b, systemNamespace, "lintel-controller"), "--configmap="+systemNamespace+"/config-ingress",
		"--enable-metrics", "--publish-status-address=edge.shop.test", "--http-port=8080", "--https-port=8443", "--diagnostics-port=0",
		fmt.Sprint("--delivery-port=", stream), fmt.Sprint("--healthz-port=", s.newPort()), fmt.Sprint("--profiler-port=", controller.profiler))
	proxyCommand := exec.Command(program.Build(b, "./cmd/proxy"),
		fmt.Sprint("--controller=127.0.0.1:", stream), "--token-file="+token, "--ca-file="+authorities, "--state-dir="+dir,
		"--address="+address.Addr().String(), "--post-shutdown-grace-period=0",
		fmt.Sprint("--healthz-port=", s.newPort()), fmt.Sprint("--diagnostics-port=", proxy.profiler))

	started := time.Now()
	controller.start(b, controllerCommand)
	// The first controller of a cluster makes the authority.
	await.Until(b, "the stream's authority", func() error {
		bundle, err := s.Client.CoreV1().ConfigMaps(systemNamespace).Get(b.Context(), "lintel-stream-ca", metav1.GetOptions{})
		if err != nil || bundle.Data["ca.crt"] == "" {
			return cmp.Or(err, os.ErrNotExist)
		}
		return os.WriteFile(authorities, []byte(bundle.Data["ca.crt"]), 0o600)
	})
	proxy.start(b, proxyCommand)
	return &subject{name: "Lintel", address: address, processes: []*process{proxy, controller}, started: started}
}

// startTraefik turns off the two seconds for which Traefik would gather changes.
func (s *site) startTraefik(b *testing.B) *subject {
	address, traefik := netip.AddrPortFrom(s.NewAddress(), 8080), &process{name: "traefik"}
	command := exec.Command("traefik", "--global.checknewversion=false", "--global.sendanonymoususage=false",
		"--entrypoints.web.address="+address.String(), "--providers.providersthrottleduration=0",
		"--providers.kubernetesingress.ingressclass=nginx")
	command.Env = s.Env()
	started := time.Now()
	traefik.start(b, command)
	return &subject{name: "Traefik", address: address, processes: []*process{traefik}, started: started}
}

// awaitReady returns the time from the start until the target is served, or false after -patience.
func (u *subject) awaitReady(t target) (time.Duration, bool) {
	c := &client{address: u.address}
	defer c.close()
	served := c.await(t, 0, 5*time.Millisecond)
	return time.Since(u.started), served
}

// settle waits, within bounds, until the processes have nothing left to do, such as writing status.
func (u *subject) settle(b *testing.B) {
	const window, busy = 500 * time.Millisecond, 15 * time.Millisecond
	for deadline := time.Now().Add(2 * *patience); time.Now().Before(deadline); {
		before := u.cpuTime(b)
		if time.Sleep(window); u.cpuTime(b)-before < busy {
			return
		}
	}
	b.Logf("%s is still busy, which shows in its figures", u.name)
}

func (u *subject) cpuTime(b *testing.B) (sum time.Duration) {
	for _, p := range u.processes {
		sum += p.cpuTime(b)
	}
	return sum
}

// memory is a field of /proc/PID/status, in megabytes, for each process.
func (u *subject) memory(b *testing.B, field string) string {
	var each []string
	for _, p := range u.processes {
		each = append(each, fmt.Sprintf("%.0f", p.megabytes(b, field)))
	}
	return strings.Join(each, " + ")
}

// stop lets a controller release its Leases, and waits for nothing else.
func (u *subject) stop(b *testing.B) {
	u.stopController(b)
	u.processes[0].Kill()
}

func (u *subject) stopController(b *testing.B) {
	for _, controller := range u.processes[1:] {
		must(b, controller.Stop())
	}
	u.processes = u.processes[:1]
}

// profile saves, if -profiles is given, where the time goes during some work, and the heap.
func (u *subject) profile(b *testing.B, name string, work func()) {
	var fetches sync.WaitGroup
	defer fetches.Wait()
	for _, p := range u.processes {
		if *profiles == "" || p.profiler == 0 {
			continue
		}
		for kind, query := range map[string]string{"heap": "heap?gc=1", "cpu": "profile?seconds=5"} {
			fetches.Go(func() {
				file := filepath.Join(*profiles, fmt.Sprintf("%s-%s.%s", name, p.name, kind))
				if err := download(fmt.Sprintf("http://127.0.0.1:%d/debug/pprof/%s", p.profiler, query), file); err != nil {
					b.Error(err)
				}
			})
		}
	}
	work()
}

func download(url, file string) error {
	response, err := http.Get(url)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil || response.StatusCode != http.StatusOK {
		return cmp.Or(err, fmt.Errorf("%s: %s", url, response.Status))
	}
	return os.WriteFile(file, body, 0o600)
}
