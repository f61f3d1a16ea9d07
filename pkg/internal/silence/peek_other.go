//go:build !unix

package silence

// peek cannot tell here, so a closed peer is found by the next read or write.
func peek(uintptr) State { return Quiet }
