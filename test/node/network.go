//go:build linux

package node

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"os"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"lintel.dev/lintel/test/cluster"
	"lintel.dev/lintel/test/sandbox"
)

// podNetwork is a pod's network namespace, and its link to the cluster's bridge.
type podNetwork struct {
	cluster   *cluster.Network
	address   netip.Addr
	link      string
	namespace *sandbox.NetworkNamespace
}

// newPodNetwork never reuses an address, so a stale endpoint cannot reach a new pod.
func newPodNetwork(network *cluster.Network, index int) *podNetwork {
	address := network.Gateway
	for range index + 1 {
		address = address.Next()
	}
	return &podNetwork{cluster: network, address: address, link: fmt.Sprintf("pod%x", address.AsSlice())}
}

func (n *podNetwork) attach(security *corev1.PodSecurityContext) error {
	namespace, err := sandbox.NewNetworkNamespace()
	if err != nil {
		return err
	}
	n.namespace = namespace
	if err := sandbox.IP(
		fmt.Sprintf("link add %s type veth peer name eth0 netns %s", n.link, namespace.Path()),
		fmt.Sprintf("link set %s master %s up", n.link, n.cluster.Bridge),
	); err != nil {
		return err
	}
	return namespace.Do(func() error {
		for _, sysctl := range security.Sysctls {
			// Any other would reach beyond the pod's network namespace.
			if !strings.HasPrefix(sysctl.Name, "net.") {
				return fmt.Errorf("not supported: sysctl %s", sysctl.Name)
			}
			if err := os.WriteFile("/proc/sys/"+strings.ReplaceAll(sysctl.Name, ".", "/"), []byte(sysctl.Value), 0); err != nil {
				return err
			}
		}
		return sandbox.IP(
			fmt.Sprintf("address add %s dev eth0", netip.PrefixFrom(n.address, n.cluster.Pods.Bits())),
			"link set eth0 up",
			fmt.Sprintf("route add default via %s", n.cluster.Gateway),
		)
	})
}

func (n *podNetwork) detach() error {
	if n.namespace == nil {
		return nil
	}
	return errors.Join(sandbox.IP("link delete "+n.link), n.namespace.Close())
}

// dial connects from inside the pod.
func (n *podNetwork) dial(ctx context.Context, network, address string) (conn net.Conn, err error) {
	err = n.namespace.Do(func() error {
		conn, err = new(net.Dialer).DialContext(ctx, network, address)
		return err
	})
	return conn, err
}
