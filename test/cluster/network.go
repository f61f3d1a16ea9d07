//go:build linux

package cluster

import (
	"fmt"
	"net"
	"net/netip"
	"sync"
	"sync/atomic"
	"testing"

	"lintel.dev/lintel/test/sandbox"
)

// Network is a cluster's share of the sandbox's network: 10.N.0.0/16, in four
// quarters. The API server refuses loopback endpoints, hence these addresses.
type Network struct {
	// Bridge names the link that pods attach to, and Gateway is its address.
	// The control plane listens there.
	Bridge  string
	Gateway netip.Addr

	// Pods lies behind the bridge. Every address of the other ranges is local, so
	// the test's own process can listen on it.
	Pods, Services, LoadBalancers netip.Prefix

	mu       sync.Mutex
	lastHost netip.Addr
}

var networks atomic.Uint32

func newNetwork(t testing.TB) *Network {
	t.Helper()
	index := networks.Add(1)
	quarter := func(i int) netip.Prefix {
		return netip.MustParsePrefix(fmt.Sprintf("10.%d.%d.0/18", index, 64*i))
	}
	hosts := quarter(3)
	n := &Network{
		Bridge:        fmt.Sprintf("cluster%d", index),
		Gateway:       quarter(0).Addr().Next(),
		Pods:          quarter(0),
		Services:      quarter(1),
		LoadBalancers: quarter(2),
		lastHost:      hosts.Addr(),
	}
	commands := []string{
		// Without an address of its own, a bridge borrows one of its ports', and loses it with that pod.
		fmt.Sprintf("link add %s address 02:00:00:00:00:%02x type bridge", n.Bridge, index),
		fmt.Sprintf("address add %s dev %s", netip.PrefixFrom(n.Gateway, n.Pods.Bits()), n.Bridge),
		fmt.Sprintf("link set %s up", n.Bridge),
	}
	for _, local := range []netip.Prefix{n.Services, n.LoadBalancers, hosts} {
		commands = append(commands, fmt.Sprintf("route add local %s dev lo", local))
	}
	if err := sandbox.IP(commands...); err != nil {
		t.Fatal(err)
	}
	return n
}

// NewAddress returns an unused address on which the test, or a program that it
// starts, can listen. It is valid in an EndpointSlice, and pods can reach it.
func (n *Network) NewAddress() netip.Addr {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.lastHost = n.lastHost.Next()
	return n.lastHost
}

// SpareLoadBalancerAddress is one that a Service gets only by asking for it. It
// mirrors the start of the Service range, which the API server hands out last.
func (n *Network) SpareLoadBalancerAddress() netip.Addr { return n.LoadBalancers.Addr().Next().Next() }

// Listen listens on a new address until the test ends.
func (n *Network) Listen(t testing.TB) net.Listener {
	t.Helper()
	listener, err := net.Listen("tcp", netip.AddrPortFrom(n.NewAddress(), 0).String())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })
	return listener
}
