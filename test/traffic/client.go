// Package traffic sends requests through a proxy to backends that run package echo.
package traffic

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"time"

	"lintel.dev/lintel/test/echo"
)

// requestTimeout is long, so that only a request that hangs counts as failed, and not a slow machine.
const requestTimeout = 30 * time.Second

// Proxy is where requests go, whatever host their URL names.
type Proxy struct {
	// HTTP and HTTPS are the addresses that stand for ports 80 and 443.
	HTTP, HTTPS string
	// Roots are the authorities that the client trusts.
	Roots *x509.CertPool
	// From is the client's own address, if it matters.
	From net.IP
}

// Answer is a whole response.
type Answer struct {
	Status int
	Proto  string
	Header http.Header
	Body   string
	// Certificate is the proxy's, over TLS.
	Certificate *x509.Certificate
	// Seen is what the backend received, if one answered.
	Seen echo.Reply
}

// Get sends one GET on a new connection, and follows no redirect.
func (p Proxy) Get(ctx context.Context, url string, header http.Header) (Answer, error) {
	return send(ctx, p.transport(false), http.MethodGet, url, header, "")
}

// Post is like Get, with a body.
func (p Proxy) Post(ctx context.Context, url, body string) (Answer, error) {
	return send(ctx, p.transport(false), http.MethodPost, url, nil, body)
}

// Expect returns an error unless a GET is answered with the status.
func (p Proxy) Expect(ctx context.Context, url string, status int) error {
	answer, err := p.Get(ctx, url, nil)
	if err == nil && answer.Status != status {
		return fmt.Errorf("GET %s: status %d, want %d", url, answer.Status, status)
	}
	return err
}

func (p Proxy) transport(keepAlive bool) *http.Transport {
	return &http.Transport{
		DialContext:        p.dial,
		TLSClientConfig:    &tls.Config{RootCAs: p.Roots},
		ForceAttemptHTTP2:  true,
		DisableKeepAlives:  !keepAlive,
		DisableCompression: true,
	}
}

func (p Proxy) dial(ctx context.Context, network, address string) (net.Conn, error) {
	dialer := net.Dialer{LocalAddr: &net.TCPAddr{IP: p.From}}
	if strings.HasSuffix(address, ":443") {
		return dialer.DialContext(ctx, network, p.HTTPS)
	}
	return dialer.DialContext(ctx, network, p.HTTP)
}

func send(ctx context.Context, transport *http.Transport, method, url string, header http.Header, body string) (Answer, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, method, url, strings.NewReader(body))
	if err != nil {
		return Answer{}, err
	}
	if header != nil {
		request.Header = header
	}
	response, err := transport.RoundTrip(request)
	if err != nil {
		return Answer{}, fmt.Errorf("%s %s: %w", method, url, err)
	}
	defer response.Body.Close()
	content, err := io.ReadAll(response.Body)
	if err != nil {
		return Answer{}, fmt.Errorf("%s %s: reading the body: %w", method, url, err)
	}

	answer := Answer{Status: response.StatusCode, Proto: response.Proto, Header: response.Header, Body: string(content)}
	if response.TLS != nil {
		answer.Certificate = response.TLS.PeerCertificates[0]
	}
	if response.Header.Get("Content-Type") == "application/json" {
		err = json.Unmarshal(content, &answer.Seen)
	}
	return answer, err
}
