//go:build !linux

package silence

import "net"

// held saves nothing here, where the poller's ways are not known to allow it.
type held struct{}

func (*held) release() {}
func (*held) close()   {}

func (*held) read(conn net.Conn, p []byte, _ bool) (int, error) { return conn.Read(p) }
