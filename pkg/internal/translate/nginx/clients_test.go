package nginx_test

import (
	"bufio"
	"crypto/tls"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"golang.org/x/net/http2"

	"lintel.dev/lintel/pkg/internal/finding"
	"lintel.dev/lintel/pkg/internal/ingresstest"
	"lintel.dev/lintel/pkg/internal/proxytest"
)

func configuredSite(t *testing.T, config Values) *ingresstest.Site {
	t.Helper()
	s := echoSite(t, []string{"web"})
	s.Configure(config)
	s.Ingress("shop", nil, "shop.test Prefix / web")
	return s
}

// sendRaw writes bytes to the HTTP port, and returns all that comes back until the proxy closes the connection.
func sendRaw(t *testing.T, s *ingresstest.Site, text string) string {
	t.Helper()
	conn := s.Dial(proxytest.HTTP)
	if _, err := io.WriteString(conn, text); err != nil {
		t.Fatal(err)
	}
	answer, err := io.ReadAll(conn)
	if err != nil {
		t.Fatalf("after %q: %v", answer, err)
	}
	return string(answer)
}

func TestForwardedHeaders(t *testing.T) {
	sent := []string{"X-Forwarded-For: 192.0.2.1, 198.51.100.1", "X-Forwarded-Proto: https", "Edge-Ip: 203.0.113.1", "Edge-Host: edge.test"}
	for _, test := range []struct{ config, want Values }{
		{nil, Values{"X-Real-Ip": "127.0.0.1", "X-Forwarded-For": "127.0.0.1", "X-Forwarded-Proto": "http", "X-Original-Uri": ""}},
		{Values{"use-forwarded-headers": "true"}, Values{"X-Real-Ip": "192.0.2.1", "X-Forwarded-Proto": "https"}},
		{Values{"enable-real-ip": "true", "proxy-real-ip-cidr": "127.0.0.1"}, Values{"X-Real-Ip": "198.51.100.1", "X-Forwarded-Proto": "http"}},
		{Values{"use-forwarded-headers": "true", "proxy-real-ip-cidr": "10.0.0.0/8"}, Values{"X-Real-Ip": "127.0.0.1", "X-Forwarded-Proto": "https"}},
		{Values{"use-forwarded-headers": "true", "compute-full-forwarded-for": "true"}, Values{"X-Forwarded-For": "192.0.2.1, 198.51.100.1, 127.0.0.1"}},
		{Values{"compute-full-forwarded-for": "true"}, Values{"X-Forwarded-For": "127.0.0.1"}},
		{Values{"enable-real-ip": "true", "forwarded-for-header": "Edge-IP"}, Values{"X-Real-Ip": "203.0.113.1", "X-Original-Forwarded-For": "203.0.113.1"}},
		{Values{"forwarded-host-header": "Edge-Host"}, Values{"X-Original-Forwarded-Host": "edge.test", "X-Forwarded-Host": "shop.test"}},
		{Values{"proxy-add-original-uri-header": "true", "generate-request-id": "false"}, Values{"X-Original-Uri": "/a?b", "X-Request-Id": ""}},
	} {
		got := configuredSite(t, test.config).Through("http://shop.test/a?b", sent...).Header
		for name, text := range test.want {
			want(t, fmt.Sprint(name, " with ", test.config), got.Get(name), text)
		}
	}
}

func TestTrustingEveryoneIsReported(t *testing.T) {
	configuredSite(t, Values{"use-forwarded-headers": "true"}).WantFinding(finding.Warning, "any client can name its own address")
	configuredSite(t, Values{"use-forwarded-headers": "true", "proxy-real-ip-cidr": "lb"}).WantStatus(http.StatusServiceUnavailable, "http://shop.test/")
}

func TestProxyProtocol(t *testing.T) {
	const request = "PROXY TCP4 203.0.113.5 192.0.2.9 5000 443\r\nGET / HTTP/1.1\r\nHost: shop.test\r\nX-Forwarded-For: 198.51.100.1\r\nConnection: close\r\n\r\n"
	for _, test := range []struct {
		config Values
		want   string
	}{
		{Values{}, `"X-Real-Ip":["203.0.113.5"]`},
		{Values{"enable-real-ip": "true"}, `"X-Real-Ip":["203.0.113.5"]`},
		{Values{"use-forwarded-headers": "true", "forwarded-for-proxy-protocol-header": "X-Client"}, `"X-Client":["198.51.100.1"]`},
		{Values{"use-forwarded-headers": "true", "proxy-real-ip-cidr": "127.0.0.1"}, `"X-Real-Ip":["203.0.113.5"]`},
	} {
		test.config["use-proxy-protocol"] = "true"
		if answer := sendRaw(t, configuredSite(t, test.config), request); !strings.Contains(answer, test.want) {
			t.Errorf("with %v, the answer lacks %s: %s", test.config, test.want, answer)
		}
	}
}

func TestHeaderNames(t *testing.T) {
	for passed, config := range map[string]Values{
		"":           nil,
		"under":      {"enable-underscores-in-headers": "true"},
		"under, dot": {"ignore-invalid-headers": "false"},
	} {
		got := configuredSite(t, config).Through("http://shop.test/", "A_b: under", "A.b: dot").Header
		want(t, fmt.Sprint("what passes with ", config), strings.Join(append(got["A_b"], got["A.b"]...), ", "), passed)
	}
}

func TestHeaderSizes(t *testing.T) {
	large := "X-Large: " + strings.Repeat("x", 12<<10)
	configuredSite(t, nil).WantStatus(http.StatusBadRequest, "http://shop.test/", large)
	configuredSite(t, Values{"client-header-buffer-size": "16k"}).WantStatus(http.StatusOK, "http://shop.test/", large)
	s := configuredSite(t, Values{"large-client-header-buffers": "2 16k"})
	s.WantStatus(http.StatusOK, "http://shop.test/", large, large)
	s.WantStatus(http.StatusBadRequest, "http://shop.test/", large, large, large)
}

func TestClientConnectionsEnd(t *testing.T) {
	t.Parallel()
	const get = "GET / HTTP/1.1\r\nHost: shop.test\r\n\r\n"
	for _, test := range []struct {
		key, value, send string
		answers          int
	}{
		{"keep-alive", "0", get, 1},
		{"keep-alive", "1", get + get, 2},
		{"keep-alive-requests", "2", get + get, 2},
		{"client-header-timeout", "1", "GET / HTTP/1.1\r\n", 0},
		{"client-body-timeout", "1", "POST / HTTP/1.1\r\nHost: shop.test\r\nContent-Length: 9\r\n\r\nhalf", 0},
	} {
		t.Run(test.key+"="+test.value, func(t *testing.T) {
			t.Parallel()
			answer := sendRaw(t, configuredSite(t, Values{test.key: test.value}), test.send)
			want(t, "the answers", strings.Count(answer, "HTTP/1.1 200"), test.answers)
		})
	}
}

func TestHTTP2Settings(t *testing.T) {
	client := &tls.Config{InsecureSkipVerify: true, NextProtos: []string{"h2", "http/1.1"}}
	state, err := shakeHands(configuredSite(t, Values{"use-http2": "false"}), client)
	want(t, "the protocol", []any{state.NegotiatedProtocol, err}, []any{"http/1.1", nil})

	conn := tls.Client(configuredSite(t, Values{"http2-max-concurrent-streams": "7"}).Dial(proxytest.HTTPS), client)
	if _, err := io.WriteString(conn, http2.ClientPreface); err != nil {
		t.Fatal(err)
	}
	frame, err := http2.NewFramer(conn, bufio.NewReader(conn)).ReadFrame()
	if err != nil {
		t.Fatal(err)
	}
	streams, _ := frame.(*http2.SettingsFrame).Value(http2.SettingMaxConcurrentStreams)
	want(t, "the streams", streams, 7)
}
