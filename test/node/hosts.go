//go:build linux

package node

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"
)

// hostsFile answers for the names of Services as cluster DNS would for a pod in
// namespace. Go's resolver reads the file again when it is five seconds old.
func (n *Node) hostsFile(namespace string) []byte {
	var lines []string
	services, _ := n.services.List(labels.Everything()) // A lister's List cannot fail.
	for _, service := range services {
		names := fmt.Sprintf("%[1]s %[1]s.svc %[1]s.svc.cluster.local", service.Name+"."+service.Namespace)
		if service.Namespace == namespace {
			names += " " + service.Name
		}
		for _, address := range n.resolve(service) {
			lines = append(lines, address+" "+names+"\n")
		}
	}
	slices.Sort(lines)
	return []byte("127.0.0.1 localhost\n" + strings.Join(lines, ""))
}

func (n *Node) resolve(service *corev1.Service) []string {
	if hasClusterIP(service) {
		return []string{service.Spec.ClusterIP}
	}
	var addresses []string
	for _, slice := range n.slicesOf(service.Namespace, service.Name) {
		for _, endpoint := range slice.Endpoints {
			if ptr.Deref(endpoint.Conditions.Ready, true) {
				addresses = append(addresses, endpoint.Addresses[0])
			}
		}
	}
	return addresses
}

func (c *container) writeHosts(content []byte) error {
	path := filepath.Join(c.root, "etc", "hosts")
	if current, err := os.ReadFile(path); err == nil && bytes.Equal(current, content) {
		return nil
	}
	if err := os.WriteFile(path+".new", content, 0o644); err != nil {
		return err
	}
	return os.Rename(path+".new", path)
}
