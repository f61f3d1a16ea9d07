//go:build linux && suite

package scale_test

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"time"
)

// client asks over one connection, and as cheaply as it can, since it shares the machine with what it measures.
type client struct {
	address netip.AddrPort
	conn    net.Conn
	reader  *bufio.Reader
}

// get returns nil if that backend answers.
func (c *client) get(t target, backend byte) error {
	if c.conn == nil {
		conn, err := net.Dial("tcp", c.address.String())
		if err != nil {
			return err
		}
		c.conn, c.reader = conn, bufio.NewReader(conn)
	}
	response, body, err := c.exchange(t)
	if err != nil || response.Close {
		c.close()
	}
	if err == nil && (response.StatusCode != http.StatusOK || len(body) == 0 || body[0] != backend) {
		err = fmt.Errorf("%s%s: status %d, not from backend %d", t.host, t.path, response.StatusCode, backend)
	}
	return err
}

func (c *client) exchange(t target) (response http.Response, body []byte, err error) {
	if err := c.conn.SetDeadline(time.Now().Add(*patience)); err != nil {
		return response, nil, err
	}
	if _, err := io.WriteString(c.conn, "GET "+t.path+" HTTP/1.1\r\nHost: "+t.host+"\r\n\r\n"); err != nil {
		return response, nil, err
	}
	read, err := http.ReadResponse(c.reader, nil)
	if err != nil {
		return response, nil, err
	}
	defer read.Body.Close()
	body, err = io.ReadAll(read.Body)
	return *read, body, err
}

// await reports whether that backend came to answer within -patience.
func (c *client) await(t target, backend byte, pause time.Duration) bool {
	for deadline := time.Now().Add(*patience); c.get(t, backend) != nil; time.Sleep(pause) {
		if time.Now().After(deadline) {
			return false
		}
	}
	return true
}

func (c *client) close() {
	if c.conn != nil {
		c.conn.Close()
		c.conn = nil
	}
}
