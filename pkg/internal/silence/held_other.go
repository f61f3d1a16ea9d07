//go:build !linux

package silence

// held saves nothing here, where the poller's ways are not known to allow it.
type held struct{}

func (*held) release() {}
func (*held) close()   {}

func (*held) read(c *Conn, p []byte, _ bool) (int, error) { return c.Conn.Read(p) }
