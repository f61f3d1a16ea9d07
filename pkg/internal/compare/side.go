package compare

import (
	"cmp"
	"context"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/http"
	"strconv"
	"strings"
	"time"
)

// Side is where one controller listens, by scheme. It is a flag's value.
type Side map[string]string

// Type implements pflag.Value.
func (Side) Type() string { return "address" }

func (s Side) String() string {
	var urls []string
	for _, scheme := range schemes {
		if s[scheme] != "" {
			urls = append(urls, scheme+"://"+s[scheme])
		}
	}
	return strings.Join(urls, ",")
}

var (
	schemes      = []string{"http", "https"}
	defaultPorts = map[string]string{"http": "80", "https": "443"}
)

// Set takes a list of addresses. HOST is both schemes on their usual ports,
// HOST:PORT is HTTP unless the port is 443, and a URL is its own scheme.
func (s Side) Set(list string) error {
	for address := range strings.SplitSeq(list, ",") {
		scheme, rest, isURL := strings.Cut(strings.TrimSuffix(address, "/"), "://")
		if !isURL {
			scheme, rest = "", scheme
		}
		host, port, err := net.SplitHostPort(rest)
		if err != nil {
			host, port = strings.Trim(rest, "[]"), ""
		}
		_, badPort := strconv.ParseUint(port, 10, 16)
		if host == "" || strings.ContainsAny(host, "/@ ") || port != "" && badPort != nil || isURL && defaultPorts[scheme] == "" {
			return errors.New("write HOST, HOST:PORT, http://HOST:PORT or https://HOST:PORT")
		}
		for _, candidate := range schemes {
			switch {
			case port == "" && (!isURL || scheme == candidate):
				s[candidate] = net.JoinHostPort(host, defaultPorts[candidate])
			case scheme == candidate, !isURL && (port == "443") == (candidate == "https"):
				s[candidate] = net.JoinHostPort(host, port)
			}
		}
	}
	return nil
}

// reach fails early on a wrong address, which would otherwise look like a difference on every request.
func (s Side) reach(ctx context.Context, scheme string, timeout time.Duration) error {
	conn, err := (&net.Dialer{Timeout: timeout}).DialContext(ctx, "tcp", s[scheme])
	if err != nil {
		return err
	}
	return conn.Close()
}

// answer is what a side said to a request.
type answer struct {
	// status is a number, or says why there is none.
	status      string
	answered    bool
	header      http.Header
	certificate string
}

// ask sends one request on a connection of its own, to this side's address
// whatever the host is. It follows no redirect and reads no body.
func (s Side) ask(ctx context.Context, r Request, extra http.Header, timeout time.Duration) answer {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	transport := &http.Transport{
		DisableKeepAlives:      true,
		DisableCompression:     true,
		MaxResponseHeaderBytes: 1 << 20,
		TLSClientConfig:        &tls.Config{InsecureSkipVerify: true}, //nolint:gosec // The certificate is compared, not trusted.
		DialContext: func(ctx context.Context, network, _ string) (net.Conn, error) {
			return (&net.Dialer{Timeout: timeout}).DialContext(ctx, network, s[r.URL.Scheme])
		},
	}
	request := &http.Request{Method: r.Method, URL: r.URL, Header: http.Header{"User-Agent": {"lintel-compare"}}}
	if r.Method == http.MethodOptions {
		request.Header.Set("Origin", r.URL.Scheme+"://"+r.URL.Host)
		request.Header.Set("Access-Control-Request-Method", http.MethodGet)
	}
	maps.Copy(request.Header, extra)
	response, err := transport.RoundTrip(request.WithContext(ctx))
	switch {
	case err != nil && ctx.Err() != nil:
		return answer{status: "no answer within " + timeout.String()}
	case err != nil:
		return answer{status: "no answer"}
	}
	defer response.Body.Close()
	got := answer{status: strconv.Itoa(response.StatusCode), answered: true, header: response.Header}
	if response.TLS != nil {
		got.certificate = describeCertificate(response.TLS.PeerCertificates, r.URL.Hostname())
	}
	return got
}

func describeCertificate(chain []*x509.Certificate, host string) string {
	leaf := chain[0]
	// Each process makes up its own, so they are alike without being equal.
	if leaf.VerifyHostname(host) != nil && leaf.Issuer.String() == leaf.Subject.String() {
		return "a self-signed fallback"
	}
	fingerprint := sha256.Sum256(leaf.Raw)
	return fmt.Sprintf("%s, from %s, until %s, chain of %d, SHA-256 %x",
		cmp.Or(strings.Join(leaf.DNSNames, " "), leaf.Subject.String()), leaf.Issuer, leaf.NotAfter.Format(time.DateOnly), len(chain), fingerprint[:8])
}
