//go:build linux

package node

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"

	"lintel.dev/lintel/test/program"
)

// serveLogs serves the part of the kubelet's API that is behind `kubectl logs`, and returns its port.
func (n *Node) serveLogs() int32 {
	listener, err := net.Listen("tcp", hostPort(n.cluster.Gateway.String(), 0))
	if err != nil {
		n.t.Fatal(err)
	}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /containerLogs/{namespace}/{pod}/{container}", n.containerLogs)
	server := &httptest.Server{Listener: listener, Config: &http.Server{Handler: mux}}
	server.StartTLS()
	n.t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	return int32(listener.Addr().(*net.TCPAddr).Port)
}

func (n *Node) containerLogs(w http.ResponseWriter, r *http.Request) {
	query := r.URL.Query()
	runs := n.runsOf(r.PathValue("namespace"), r.PathValue("pod"), r.PathValue("container"))
	run := len(runs) - 1
	if query.Get("previous") == "true" {
		run--
	}
	if run < 0 {
		http.Error(w, "the container has no such log", http.StatusBadRequest)
		return
	}
	text, sent := runs[run].String(), 0
	if lines, err := strconv.Atoi(query.Get("tailLines")); err == nil {
		sent = len(text) - len(program.LastLines(text, lines))
	}
	for {
		if _, err := io.WriteString(w, text[sent:]); err != nil || query.Get("follow") != "true" {
			return
		}
		if http.NewResponseController(w).Flush() != nil || !sleep(r.Context(), resync) {
			return
		}
		sent, text = len(text), runs[run].String()
	}
}

func (n *Node) runsOf(namespace, name, containerName string) []*program.Log {
	p := n.find(namespace, name)
	if p == nil {
		return nil
	}
	for _, c := range p.containers() {
		if c.spec.Name == containerName {
			return c.runs()
		}
	}
	return nil
}

func (c *container) runs() []*program.Log {
	c.pod.mu.Lock()
	defer c.pod.mu.Unlock()
	return c.logs
}

// AllLogs returns all that any container has ever written, by NAMESPACE/POD/CONTAINER.
// Unlike the API, it includes deleted pods and every earlier run.
func (n *Node) AllLogs() map[string]string {
	logs := map[string]string{}
	for _, p := range n.allPods() {
		for _, c := range p.containers() {
			for _, run := range c.runs() {
				logs[p.String()+"/"+c.spec.Name] += run.String()
			}
		}
	}
	return logs
}

// logPods helps to explain a failed test.
func (n *Node) logPods() {
	for _, p := range n.allPods() {
		for _, c := range p.containers() {
			var report strings.Builder
			if waiting := c.currentStatus().State.Waiting; waiting != nil {
				fmt.Fprintf(&report, "-- waiting: %s %s\n", waiting.Reason, waiting.Message)
			}
			for i, run := range c.runs() {
				fmt.Fprintf(&report, "-- run %d:\n%s", i+1, run.Tail())
			}
			n.t.Logf("Container %s of pod %s at %s:\n%s", c.spec.Name, p, p.network.address, &report)
		}
	}
}
