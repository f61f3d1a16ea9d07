//go:build linux && suite

package trust

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"lintel.dev/lintel/test/await"
	"lintel.dev/lintel/test/cluster"
	"lintel.dev/lintel/test/node"
	"lintel.dev/lintel/test/program"
)

const (
	system     = "lintel-system"
	controller = "lintel-trust"
)

// site is a cluster whose node can run the stand-in.
type site struct {
	*cluster.Cluster
	node *node.Node
	// forgotten has, for each application's log, how much of it no longer counts.
	forgotten map[string]int
}

// newSite returns a site on which the trust controller is ready. It gets the variables, such as LINTEL_REGISTRY=mirror.example.
func newSite(t *testing.T, variables ...string) *site {
	t.Helper()
	s := &site{Cluster: cluster.Start(t)}
	s.installController(t, variables)
	s.startNode(t)
	s.awaitController(t)
	return s
}

// newBareSite returns a site without the controller.
func newBareSite(t *testing.T) *site {
	t.Helper()
	s := &site{Cluster: cluster.Start(t)}
	s.startNode(t)
	return s
}

func (s *site) startNode(t *testing.T) {
	t.Helper()
	binary, images := program.Build(t, "./test/images/linkerd"), map[string]string{}
	for _, registry := range []string{"images.example", "mirror.example"} {
		for _, name := range []string{"/app", "/linkerd/controller", "/linkerd/proxy", "/controller", "/proxy"} {
			images[registry+name] = binary
		}
	}
	s.MustKubectl(t, "create", "--validate=false", "--filename=testdata/withdrawal.yaml")
	s.node = node.Start(t, s.Cluster, node.Options{StandIns: images})
}

// installController comes before the node, so that no pod runs with the shipped periods.
func (s *site) installController(t *testing.T, variables []string) {
	t.Helper()
	program.Build(t, "./cmd/trust")
	s.Install(t, cluster.Shipped(t, "100-namespace", "400-config-leader-election", "400-config-logging", "400-config-observability", "trust/*"))
	s.MustKubectl(t, "--namespace="+system, "patch", "configmap", "config-leader-election",
		`--patch={"data": {"lease-duration": "6s", "renew-deadline": "5s", "retry-period": "1s"}}`)
	for _, variable := range append([]string{"LINTEL_RESTART_BACKOFF=1s"}, variables...) {
		s.MustKubectl(t, "--namespace="+system, "set", "env", "deployment/"+controller, variable)
	}
	s.MustKubectl(t, "--namespace="+system, "patch", "deployment", controller, `--patch={"spec": {"replicas": 1, "minReadySeconds": 0}}`)
	s.MustKubectl(t, "--namespace="+system, "delete", "replicasets", "--all", "--cascade=foreground")
}

// awaitController waits until the API server can reach the controller's webhook.
func (s *site) awaitController(t *testing.T) {
	t.Helper()
	s.AwaitRollout(t, system, controller)
	await.Until(t, "the controller's webhook", func() error {
		const mesh = "---\n{apiVersion: trust.lintel.dev/v1alpha1, kind: Mesh, metadata: {name: probe}, spec: {namespace: probe}}"
		return program.WithOutput(s.Kubectl(mesh, "create", "--dry-run=server", "--filename=-"))
	})
}

func (s *site) controllerPods(t *testing.T) []*corev1.Pod {
	t.Helper()
	return slices.DeleteFunc(s.ListPods(t, system, ""), func(pod *corev1.Pod) bool { return !strings.HasPrefix(pod.Name, controller+"-") })
}

// killController ends the controller as a crash would. The node starts it again by itself.
func (s *site) killController(t *testing.T) {
	t.Helper()
	for _, pod := range s.controllerPods(t) {
		s.node.Crash(t, pod)
	}
}

// controllerLog returns all that the controller has written, over all its pods and runs.
func (s *site) controllerLog() string {
	var all strings.Builder
	for name, log := range s.node.AllLogs() {
		if strings.HasPrefix(name, system+"/"+controller+"-") {
			all.WriteString(log)
		}
	}
	return all.String()
}

// rollOut restarts Deployments as an operator would, and waits for them.
func (s *site) rollOut(t *testing.T, namespace string, deployments ...string) {
	t.Helper()
	// kubectl's own restart refuses a second one within a second.
	patch := fmt.Sprintf(`--patch={"spec": {"template": {"metadata": {"annotations": {"test.lintel.dev/restart": %q}}}}}`, metav1.NowMicro().String())
	s.MustKubectl(t, slices.Concat([]string{"--namespace=" + namespace, "patch", "deployment", patch}, deployments)...)
	s.AwaitRollout(t, namespace, deployments...)
}

// awaitEvent waits for an event on any object of that name, whose message has the text.
func (s *site) awaitEvent(t *testing.T, object, reason, text string) {
	t.Helper()
	await.Until(t, "the event "+reason+" on "+object, func() error {
		events, err := s.Client.CoreV1().Events("").List(t.Context(), metav1.ListOptions{FieldSelector: "involvedObject.name=" + object + ",reason=" + reason})
		if err == nil && !slices.ContainsFunc(events.Items, func(e corev1.Event) bool { return strings.Contains(e.Message, text) }) {
			err = errors.New("none says " + text)
		}
		return err
	})
}
