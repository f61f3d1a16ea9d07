//go:build linux && suite

package install

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"lintel.dev/lintel/test/await"
	"lintel.dev/lintel/test/cluster"
	"lintel.dev/lintel/test/node"
	"lintel.dev/lintel/test/program"
	"lintel.dev/lintel/test/registry"
	"lintel.dev/lintel/test/traffic"
)

const (
	system   = "lintel-system"
	inSystem = "--namespace=" + system
	inShop   = "--namespace=shop"

	healthPort      = "10254"
	diagnosticsPort = "10246"
)

// component is one of Lintel's programs.
type component string

const (
	controller component = "controller"
	proxy      component = "proxy"
	webhook    component = "webhook"
)

// name is that of the component's Deployment, Service and ServiceAccount.
func (c component) name() string { return "lintel-" + string(c) }

// installation is a cluster with a node, on which Lintel gets installed.
type installation struct {
	*cluster.Cluster
	node *node.Node

	authority *traffic.Authority
	// keys has every private key that the installation has held, in PEM.
	keys [][]byte
	// address is the load balancer's, and front sends requests to it.
	address string
	front   traffic.Proxy
}

func newInstallation(t *testing.T, images *registry.Registry) *installation {
	c := cluster.Start(t)
	return &installation{Cluster: c, node: node.Start(t, c, node.Options{Registry: images}), authority: traffic.NewAuthority(t)}
}

// at returns a client of the proxy at one address.
func (i *installation) at(address string) traffic.Proxy {
	return traffic.Proxy{HTTP: net.JoinHostPort(address, "80"), HTTPS: net.JoinHostPort(address, "443"), Roots: i.authority.Roots()}
}

func (i *installation) awaitRollout(t *testing.T, components ...component) {
	t.Helper()
	for _, c := range components {
		i.AwaitRollout(t, system, c.name())
	}
}

func (i *installation) pods(t *testing.T, components ...component) (pods []*corev1.Pod) {
	t.Helper()
	for _, c := range components {
		pods = append(pods, i.ListPods(t, system, "app.kubernetes.io/component="+string(c))...)
	}
	return pods
}

// logOf returns all that a pod of Lintel's has written, over all its runs.
func (i *installation) logOf(pod *corev1.Pod) string {
	return i.node.AllLogs()[pod.Namespace+"/"+pod.Name+"/"+pod.Spec.Containers[0].Name]
}

func (i *installation) awaitLog(t *testing.T, pod *corev1.Pod, want string) {
	t.Helper()
	await.Until(t, "the log of "+pod.Name, func() error { return contains(i.logOf(pod), want) })
}

// look fetches a page from a port on a pod's loopback. Any status but 200 is an error, which quotes the page.
func (i *installation) look(t *testing.T, pod *corev1.Pod, port, path string) (string, error) {
	t.Helper()
	response, err := i.node.ClientIn(t, pod).Get("http://" + net.JoinHostPort("127.0.0.1", port) + path)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	page, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode != http.StatusOK {
		err = fmt.Errorf("%s of %s: %s: %s", path, pod.Name, response.Status, page)
	}
	return string(page), err
}

func (i *installation) awaitPage(t *testing.T, pod *corev1.Pod, port, path string, wanted ...string) {
	t.Helper()
	await.Until(t, path+" of "+pod.Name, func() error {
		page, err := i.look(t, pod, port, path)
		if err != nil {
			return err
		}
		return contains(page, wanted...)
	})
}

// setKeys merges keys into a ConfigMap of the installation. They are given as the members of a JSON object.
func (i *installation) setKeys(configMap, keys string) error {
	return program.WithOutput(i.Kubectl("", inSystem, "patch", "configmap", configMap, `--patch={"data": {`+keys+`}}`))
}

func contains(text string, wanted ...string) error {
	for _, want := range wanted {
		if !strings.Contains(text, want) {
			return fmt.Errorf("%q is missing from:\n%s", want, text[max(0, len(text)-4000):])
		}
	}
	return nil
}

func mustNotContain(t *testing.T, source, text, unwanted string) {
	t.Helper()
	for line := range strings.Lines(text) {
		if strings.Contains(line, unwanted) {
			t.Errorf("%s has %q in:\n%.1000s", source, unwanted, line)
			return
		}
	}
}
