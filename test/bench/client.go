//go:build linux

package main

import (
	"bufio"
	"crypto/tls"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"time"
)

const patience = 10 * time.Second

// clientTLS keeps no sessions, and offers the one key exchange that all proxies have.
var clientTLS = &tls.Config{ServerName: host, InsecureSkipVerify: true, MinVersion: tls.VersionTLS13, CurvePreferences: []tls.CurveID{tls.X25519}}

// client is one HTTP/1.1 connection, for load that wrk cannot make.
type client struct {
	net.Conn
	reader *bufio.Reader
}

func (s *server) dial(secure bool) (*client, error) {
	conn, err := net.DialTimeout("tcp", s.address(secure), patience)
	if err != nil {
		return nil, err
	}
	if secure {
		conn = tls.Client(conn, clientTLS)
	}
	return &client{conn, bufio.NewReader(conn)}, nil
}

func (s *server) askOnce(w workload) error {
	c, err := s.dial(w.tls)
	if err != nil {
		return err
	}
	defer c.Close()
	return c.ask(w)
}

// ask fails unless the workload's whole answer comes back.
func (c *client) ask(w workload) error {
	status, length, err := c.get(fmt.Sprint("/", w.bodyBytes), io.Discard)
	if err == nil && (status != http.StatusOK || length != int64(w.bodyBytes)) {
		err = fmt.Errorf("got status %d and %d bytes, want 200 and %d", status, length, w.bodyBytes)
	}
	return err
}

func (c *client) get(path string, body io.Writer) (status int, length int64, err error) {
	_ = c.SetDeadline(time.Now().Add(patience))
	if _, err := fmt.Fprintf(c, "GET %s HTTP/1.1\r\nHost: %s\r\n%s\r\n\r\n", path, host, strings.Join(browserHeaders, "\r\n")); err != nil {
		return 0, 0, err
	}
	response, err := http.ReadResponse(c.reader, nil)
	if err != nil {
		return 0, 0, err
	}
	defer response.Body.Close()
	length, err = io.Copy(body, response.Body)
	return response.StatusCode, length, err
}
