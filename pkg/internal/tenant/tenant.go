// Package tenant keeps the targets that tenants name away from Lintel's insides.
package tenant

import (
	"errors"
	"net/netip"
	"syscall"
)

// ErrLocalTarget means that a tenant named an address inside Lintel's own pod
// or node.
var ErrLocalTarget = errors.New("a tenant's target may not be a loopback or link-local address")

// RefuseLocal is a net.Dialer's Control. It runs after name resolution, so a
// name cannot be rebound past it.
func RefuseLocal(_, address string, _ syscall.RawConn) error {
	target, err := netip.ParseAddrPort(address)
	if err != nil {
		return ErrLocalTarget
	}
	if ip := target.Addr().Unmap().WithZone(""); ip.IsLoopback() || ip.IsUnspecified() || ip.IsLinkLocalUnicast() || ip.IsMulticast() {
		return ErrLocalTarget
	}
	return nil
}
