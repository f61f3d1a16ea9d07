//go:build linux && suite

package fleet

import (
	"io"
	"net"
	"net/netip"
	"sync"
	"sync/atomic"
	"testing"
)

// uplink is a site's line to the hub's API server.
type uplink struct {
	address string
	// firewall, if set, says whether to refuse a new connection. Open ones stay.
	firewall atomic.Pointer[func() bool]

	mu   sync.Mutex
	cut  bool
	open []net.Conn
}

// startUplink listens on the API server's own address, for which its certificate holds.
func startUplink(t *testing.T, apiServer netip.AddrPort) *uplink {
	listener, err := net.Listen("tcp", netip.AddrPortFrom(apiServer.Addr(), 0).String())
	if err != nil {
		t.Fatal(err)
	}
	u := &uplink{address: listener.Addr().String()}
	t.Cleanup(func() {
		listener.Close()
		u.cutOff()
	})
	go func() {
		for {
			site, err := listener.Accept()
			if err != nil {
				return
			}
			go u.relay(site, apiServer)
		}
	}()
	return u
}

func (u *uplink) relay(site net.Conn, apiServer netip.AddrPort) {
	defer site.Close()
	u.mu.Lock()
	cut := u.cut
	u.open = append(u.open, site)
	u.mu.Unlock()
	if barred := u.firewall.Load(); cut || barred != nil && (*barred)() {
		return
	}
	hub, err := net.Dial("tcp", apiServer.String())
	if err != nil {
		return
	}
	go func() {
		defer hub.Close()
		_, _ = io.Copy(hub, site) // Either end's error ends the relay.
	}()
	_, _ = io.Copy(site, hub)
}

// cutOff ends the site's connections to the hub, and refuses new ones until reconnect.
func (u *uplink) cutOff() {
	u.mu.Lock()
	defer u.mu.Unlock()
	for _, conn := range u.open {
		conn.Close()
	}
	u.cut, u.open = true, nil
}

func (u *uplink) reconnect() {
	u.mu.Lock()
	defer u.mu.Unlock()
	u.cut = false
}
