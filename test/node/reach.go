//go:build linux

package node

import (
	"maps"
	"net/http"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
)

// This file gives tests what an operator would do from a shell on the node.

// Crash kills a pod's running containers, which then restart by their policy.
func (n *Node) Crash(t testing.TB, object *corev1.Pod) {
	t.Helper()
	p := n.mustFind(t, object)
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, c := range p.containers() {
		if c.status.State.Running == nil {
			continue
		}
		if err := c.process.Kill(); err != nil {
			t.Errorf("Killing container %s of pod %s: %v", c.spec.Name, p, err)
		}
	}
}

// VolumePath returns the directory that holds one of a pod's volumes.
func (n *Node) VolumePath(t testing.TB, object *corev1.Pod, volume string) string {
	t.Helper()
	return n.mustFind(t, object).volumes.path(volume)
}

// ClientIn returns a client that dials from inside a running pod. Like
// `kubectl port-forward`, it reaches the pod's loopback ports.
func (n *Node) ClientIn(t testing.TB, object *corev1.Pod) *http.Client {
	t.Helper()
	return &http.Client{Transport: &http.Transport{DialContext: n.mustFind(t, object).network.dial, DisableKeepAlives: true}}
}

func (n *Node) mustFind(t testing.TB, object *corev1.Pod) *pod {
	t.Helper()
	p := n.find(object.Namespace, object.Name)
	if p == nil {
		t.Fatalf("Pod %s/%s is not on the test node", object.Namespace, object.Name)
	}
	return p
}

// find returns the latest pod of that name, or nil.
func (n *Node) find(namespace, name string) *pod {
	for _, p := range slices.Backward(n.allPods()) {
		if p.object.Namespace == namespace && p.object.Name == name {
			return p
		}
	}
	return nil
}

// allPods returns the pods in the order in which they came.
func (n *Node) allPods() []*pod {
	n.mu.Lock()
	defer n.mu.Unlock()
	return slices.SortedFunc(maps.Values(n.pods), func(a, b *pod) int { return a.network.address.Compare(b.network.address) })
}
