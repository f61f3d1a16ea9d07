//go:build !unix

package dataplane

import (
	"net"

	"lintel.dev/lintel/pkg/internal/spool"
)

func receiveDatagram(from *net.UDPConn, use func([]byte)) error {
	buffer := spool.GetBlock()
	defer spool.PutBlock(buffer)
	n, err := from.Read(buffer[:])
	if err == nil {
		use(buffer[:n])
	}
	return err
}
