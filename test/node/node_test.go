//go:build linux && suite

package node_test

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"regexp"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"lintel.dev/lintel/test/await"
	"lintel.dev/lintel/test/cluster"
	"lintel.dev/lintel/test/node"
	"lintel.dev/lintel/test/program"
)

func TestMain(m *testing.M) { cluster.Main(m) }

type fixture struct {
	*cluster.Cluster
	node *node.Node
	web  *corev1.Pod
	// address is the load balancer's, in front of web.
	address string
}

func TestNode(t *testing.T) {
	f := &fixture{Cluster: cluster.Start(t)}
	f.node = node.Start(t, f.Cluster, node.Options{StandIns: map[string]string{"inspect": program.Build(t, "./test/images/inspect")}})
	f.MustKubectl(t, "apply", "--filename=testdata/workloads.yaml")
	f.awaitField(t, "pod/web", ".status.conditions[?(@.type=='Ready')].status", "True")
	f.address = f.MustKubectl(t, "get", "service/web", "--output=jsonpath={.status.loadBalancer.ingress[0].ip}")
	var err error
	if f.web, err = f.Client.CoreV1().Pods("default").Get(t.Context(), "web", metav1.GetOptions{}); err != nil {
		t.Fatal(err)
	}

	t.Run("gives a container what its spec says", f.testContainer)
	t.Run("updates volumes", f.testVolumeUpdate)
	t.Run("forwards UDP", f.testUDP)
	t.Run("gives a load balancer the address that it asks for", f.testStaticAddress)
	t.Run("reports how pods end", f.testOutcomes)
	t.Run("keeps an emptyDir across a crash", f.testCrash)
	t.Run("stops sidecars last", f.testSidecarOrder)
}

func (f *fixture) testContainer(t *testing.T) {
	for path, want := range map[string]string{
		"/user/":                                 "1234",
		"/env/NAME":                              "web",
		"/write/etc/nothing":                     "read-only file system",
		"/resolve/headless":                      f.web.Status.PodIP,
		"/resolve/web.default.svc.cluster.local": f.MustKubectl(t, "get", "service/web", "--output=jsonpath={.spec.clusterIP}"),
		"/read/var/run/secrets/kubernetes.io/serviceaccount/token": "eyJ",
	} {
		f.awaitAnswer(t, path, want)
	}
	response, err := f.node.ClientIn(t, f.web).Get("http://127.0.0.1:9090/user/")
	if err != nil {
		t.Fatalf("Reaching the sidecar on the pod's loopback: %v", err)
	}
	response.Body.Close()
}

func (f *fixture) testVolumeUpdate(t *testing.T) {
	f.awaitAnswer(t, "/read/etc/settings/colour", "red")
	f.MustKubectl(t, "patch", "configmap/settings", `--patch={"data": {"colour": "blue"}}`)
	f.awaitAnswer(t, "/read/etc/settings/colour", "blue")
}

func (f *fixture) testUDP(t *testing.T) {
	conn, err := net.Dial("udp", net.JoinHostPort(f.address, "7"))
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	if err := conn.SetDeadline(time.Now().Add(time.Minute)); err != nil {
		t.Fatal(err)
	}
	fmt.Fprint(conn, "ping")
	answer := make([]byte, 4)
	if _, err := conn.Read(answer); err != nil || string(answer) != "ping" {
		t.Errorf("Got %q, %v; want ping", answer, err)
	}
}

func (f *fixture) testStaticAddress(t *testing.T) {
	f.address = f.SpareLoadBalancerAddress().String()
	f.MustKubectl(t, "patch", "service/web", `--patch={"spec": {"loadBalancerIP": "`+f.address+`"}}`)
	f.awaitField(t, "service/web", ".status.loadBalancer.ingress[0].ip", f.address)
	f.awaitAnswer(t, "/env/NAME", "web")
}

func (f *fixture) testOutcomes(t *testing.T) {
	f.awaitField(t, "pod/succeeds", ".status.phase", "Succeeded")
	f.awaitField(t, "pod/fails", ".status.phase", "Failed")
	f.awaitField(t, "pod/fails", ".status.containerStatuses[0].state.terminated.exitCode", "3")
	f.awaitField(t, "pod/root", ".status.containerStatuses[0].state.waiting.reason", "CreateContainerConfigError")
	// It fails its liveness probe, ignores SIGTERM, and is killed when its grace is over.
	f.awaitField(t, "pod/unhealthy", ".status.containerStatuses[0].lastState.terminated.exitCode", "137")
	f.awaitField(t, "pod/unhealthy", ".status.conditions[?(@.type=='Ready')].status", "False")
	if log := f.node.AllLogs()["default/unhealthy/main"]; !strings.Contains(log, "terminated") {
		t.Errorf("The unhealthy container was killed with no SIGTERM first:\n%s", log)
	}
}

func (f *fixture) testCrash(t *testing.T) {
	f.awaitAnswer(t, "/write/scratch/note", "")
	before := f.MustKubectl(t, "logs", "web", "--container=main")
	f.node.Crash(t, f.web)
	f.awaitField(t, "pod/web", ".status.containerStatuses[0].restartCount", "1")
	f.awaitAnswer(t, "/read/scratch/note", "written")
	if previous := f.MustKubectl(t, "logs", "web", "--container=main", "--previous"); previous != before || before == "" {
		t.Errorf("The previous log is %q; before the crash it was %q", previous, before)
	}
}

func (f *fixture) testSidecarOrder(t *testing.T) {
	f.MustKubectl(t, "delete", "pod/web")
	logs := f.node.AllLogs()
	var last string
	for _, step := range [][2]string{
		{"sidecar", "started"}, {"setup", "started"}, {"main", "started"}, {"main", "terminated"}, {"sidecar", "terminated"},
	} {
		match := regexp.MustCompile(step[1] + ` (\d+)`).FindStringSubmatch(logs["default/web/"+step[0]])
		if match == nil || match[1] <= last {
			t.Fatalf("%v is missing or out of order in %q", step, logs)
		}
		last = match[1]
	}
}

func (f *fixture) awaitField(t *testing.T, object, path, want string) {
	t.Helper()
	f.MustKubectl(t, "wait", object, "--timeout=2m", "--for=jsonpath={"+path+"}="+want)
}

func (f *fixture) awaitAnswer(t *testing.T, path, want string) {
	t.Helper()
	await.Until(t, fmt.Sprintf("%s to answer %q", path, want), func() error {
		response, err := http.Get("http://" + f.address + path)
		if err != nil {
			return err
		}
		defer response.Body.Close()
		body, err := io.ReadAll(response.Body)
		if err == nil && !strings.Contains(string(body), want) {
			err = fmt.Errorf("got %q", body)
		}
		return err
	})
}
