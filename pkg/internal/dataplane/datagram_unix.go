//go:build unix

package dataplane

import (
	"cmp"
	"errors"
	"net"
	"syscall"

	"lintel.dev/lintel/pkg/internal/spool"
)

// receiveDatagram holds no buffer while it waits. One for each quiet session would be half a gigabyte to a port.
func receiveDatagram(from *net.UDPConn, use func([]byte)) error {
	raw, err := from.SyscallConn()
	if err != nil {
		return err
	}
	var readErr error
	err = raw.Read(func(fd uintptr) (done bool) {
		buffer := spool.GetBlock()
		defer spool.PutBlock(buffer)
		var n int
		if n, readErr = syscall.Read(int(fd), buffer[:]); readErr == nil {
			use(buffer[:n])
		}
		return !errors.Is(readErr, syscall.EAGAIN)
	})
	return cmp.Or(err, readErr)
}
