//go:build linux && suite

package fleet

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"lintel.dev/lintel/test/await"
	"lintel.dev/lintel/test/cluster"
	"lintel.dev/lintel/test/node"
	"lintel.dev/lintel/test/program"
)

// install applies files of config/, with one replica of each program. Flags go to the container that has their key as its name.
func install(t *testing.T, c *cluster.Cluster, flags map[string][]string, patterns ...string) {
	t.Helper()
	edits := []string{"replicas: 2", "replicas: 1"}
	for name, list := range flags {
		image := "image: ko://lintel.dev/lintel/cmd/" + name + "\n"
		edits = append(edits, image, image+"          args: ["+strings.Join(quoted(list), ", ")+"]\n")
	}
	c.Install(t, strings.NewReplacer(edits...).Replace(cluster.Shipped(t, patterns...)))
}

func quoted(texts []string) (list []string) {
	for _, text := range texts {
		list = append(list, fmt.Sprintf("%q", text))
	}
	return list
}

// workload is the Deployment of the hub or of an agent.
type workload struct {
	cluster              *cluster.Cluster
	node                 *node.Node
	namespace, component string
}

func (w *workload) pods(t *testing.T) []*corev1.Pod {
	t.Helper()
	return w.cluster.ListPods(t, w.namespace, "app.kubernetes.io/component="+w.component)
}

// pod waits for the one pod to run. It need not be ready.
func (w *workload) pod(t *testing.T) (pod *corev1.Pod) {
	t.Helper()
	await.Until(t, "the "+w.component+" to run", func() error {
		pods := w.pods(t)
		if len(pods) != 1 || len(pods[0].Status.ContainerStatuses) == 0 || pods[0].Status.ContainerStatuses[0].State.Running == nil {
			return fmt.Errorf("it has %d pods, and not just one that runs", len(pods))
		}
		pod = pods[0]
		return nil
	})
	return pod
}

func (w *workload) restarts(t *testing.T) int {
	t.Helper()
	return int(w.pod(t).Status.ContainerStatuses[0].RestartCount)
}

// kill sends SIGKILL, and waits for the restart.
func (w *workload) kill(t *testing.T) {
	t.Helper()
	before := w.restarts(t)
	w.node.Crash(t, w.pod(t))
	await.Until(t, "the "+w.component+" to restart", func() error { return expect(w.restarts(t) > before, "it has not") })
}

func (w *workload) stop(t *testing.T) {
	t.Helper()
	w.cluster.MustKubectl(t, "scale", "--namespace="+w.namespace, "deployment/lintel-"+w.component, "--replicas=0")
	await.Until(t, "the "+w.component+" to stop", func() error { return expect(len(w.pods(t)) == 0, "it still has a pod") })
}

func (w *workload) start(t *testing.T) {
	t.Helper()
	w.cluster.MustKubectl(t, "scale", "--namespace="+w.namespace, "deployment/lintel-"+w.component, "--replicas=1")
	w.pod(t)
}

// log returns all that its pods have ever written.
func (w *workload) log() string {
	logs := w.node.AllLogs()
	var all strings.Builder
	for _, name := range slices.Sorted(maps.Keys(logs)) {
		if strings.HasSuffix(name, "/"+w.component) {
			all.WriteString(logs[name])
		}
	}
	return all.String()
}

// look fetches a page from the health port. Any status but 200 is an error, which quotes the page.
func (w *workload) look(t *testing.T, path string) (string, error) {
	t.Helper()
	response, err := http.Get("http://" + net.JoinHostPort(w.pod(t).Status.PodIP, "10254") + path)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	page, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode != http.StatusOK {
		err = errors.New(string(page))
	}
	return string(page), err
}

func (w *workload) awaitReady(t *testing.T) {
	t.Helper()
	await.Until(t, "the "+w.component+" to be ready", func() error { return errorOf(w.look(t, "/readyz?verbose")) })
}

// awaitPage waits for a page to have a text, whatever its status.
func (w *workload) awaitPage(t *testing.T, path, text string) {
	t.Helper()
	await.Until(t, path+" of the "+w.component, func() error {
		page, err := w.look(t, path)
		return expect(strings.Contains(page, text), "%q is missing (%v) from:\n%s", text, err, program.LastLines(page, 20))
	})
}

// expect returns an error unless the condition holds.
func expect(holds bool, format string, args ...any) error {
	if holds {
		return nil
	}
	return fmt.Errorf(format, args...)
}
