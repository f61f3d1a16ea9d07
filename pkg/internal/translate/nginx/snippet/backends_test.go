package snippet_test

import (
	"crypto/tls"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/fcgi"
	"net/http/httptest"
	"strings"
	"testing"

	"lintel.dev/lintel/pkg/internal/finding"
	"lintel.dev/lintel/pkg/internal/ingresstest"
	"lintel.dev/lintel/pkg/internal/translate"
	"lintel.dev/lintel/test/traffic"
)

func stalling(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }

func TestTimeoutsOfAServerReachOnlyItsLocations(t *testing.T) {
	s := newSite(t, nil)
	released := make(chan struct{})
	address := s.Service("web", func(_ http.ResponseWriter, r *http.Request) {
		select {
		case <-released:
		case <-r.Context().Done():
		}
	})[0]
	s.Ingress("shop", values{"server-snippet": `
		proxy_read_timeout 20ms; proxy_send_timeout 1m; proxy_connect_timeout 1m; proxy_next_upstream off;
		location /own { proxy_pass http://` + address + `; }`}, "shop.test Prefix / web")
	s.Ingress("hasty", values{"configuration-snippet": "proxy_read_timeout 20ms;"}, "shop.test Prefix /hasty web")

	patient := make(chan int)
	go func() { patient <- s.Get("http://shop.test/").Status }()
	s.WantStatus(http.StatusGatewayTimeout, "http://shop.test/own")
	s.WantStatus(http.StatusGatewayTimeout, "http://shop.test/hasty")
	close(released)
	if status := <-patient; status != http.StatusOK {
		t.Errorf("the Ingress's own path got %d", status)
	}
	s.WantFinding(finding.Warning, "hasty", "ingress-nginx fails to reload")
}

func TestTimeoutOfTheAuthCall(t *testing.T) {
	s := newSite(t, nil)
	s.Echo("web", 1)
	s.Ingress("shop", values{"auth-url": "http://" + s.Service("gate", stalling)[0], "auth-snippet": "proxy_read_timeout 20ms;"}, "shop.test Prefix / web")
	s.WantStatus(http.StatusInternalServerError, "http://shop.test/")
}

func TestVersionAndBuffersOfALocation(t *testing.T) {
	s := newSite(t, nil)
	echo, large := s.Echo("web", 1)[0], s.Service("large", ingresstest.Answer(http.StatusOK, "", "X-Large: "+strings.Repeat("a", 100<<10)))[0]
	s.Ingress("shop", values{"server-snippet": fmt.Sprintf(`
		location /old { proxy_http_version 1.0; proxy_pass http://%[1]s; }
		location /collected { proxy_max_temp_file_size 0; proxy_pass http://%[1]s; }
		location /streamed { proxy_request_buffering off; proxy_buffering off; proxy_pass http://%[1]s; }
		location /narrow { proxy_pass http://%[2]s; }
		location /wide { proxy_buffer_size 128k; proxy_pass http://%[2]s; }`, echo, large)}, "shop.test Prefix / web")

	if got := s.Through("http://shop.test/old").Proto; got != "HTTP/1.0" {
		t.Errorf("the backend was spoken to in %s", got)
	}
	for path, length := range map[string]int64{"/collected": 3, "/streamed": -1} {
		unknownLength := io.MultiReader(strings.NewReader("abc"))
		if got := ingresstest.Received(t, s.Do(http.MethodPost, "http://shop.test"+path, unknownLength)); got.ContentLength != length || got.BodyBytes != 3 {
			t.Errorf("%s: the backend got %d bytes, announced as %d", path, got.BodyBytes, got.ContentLength)
		}
	}
	s.WantStatus(http.StatusBadGateway, "http://shop.test/narrow")
	s.WantStatus(http.StatusOK, "http://shop.test/wide")
}

// secureBackend answers with what the handshake was like, over HTTP/1.1 or HTTP/2.
func secureBackend(t *testing.T, authority *traffic.Authority, name string) string {
	issued := authority.Issue(t, name)
	pair, err := tls.X509KeyPair(issued.CertPEM, issued.KeyPEM)
	if err != nil {
		t.Fatal(err)
	}
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Proto", r.Proto)
		w.Header().Set("Name", r.TLS.ServerName)
		w.Header().Set("Version", tls.VersionName(r.TLS.Version))
		w.Header().Set("Suite", tls.CipherSuiteName(r.TLS.CipherSuite))
		w.Header().Set("Certificates", fmt.Sprint(len(r.TLS.PeerCertificates)))
		w.Header()["Extra"] = r.Header["Extra"]
	}))
	server.TLS = &tls.Config{Certificates: []tls.Certificate{pair}, ClientAuth: tls.RequestClientCert, NextProtos: []string{"h2", "http/1.1"}}
	server.EnableHTTP2, server.Config.ErrorLog = true, log.New(io.Discard, "", 0)
	server.StartTLS()
	t.Cleanup(server.Close)
	return server.Listener.Addr().String()
}

func TestTLSToBackends(t *testing.T) {
	s, authority := newSite(t, nil), traffic.NewAuthority(t)
	address := secureBackend(t, authority, "web.default.svc")
	s.ServiceAt("web", address)
	s.Ingress("shop", values{
		"backend-protocol": "HTTPS",
		"server-snippet": `
			proxy_ssl_server_name on; proxy_ssl_name $host; proxy_ssl_protocols TLSv1.2; proxy_ssl_ciphers ECDHE-ECDSA-AES256-GCM-SHA384;
			location /own { proxy_pass https://` + address + `; }
			location /verified { proxy_ssl_verify on; proxy_ssl_trusted_certificate /etc/ssl/certs/ca-certificates.crt; proxy_pass https://` + address + `; }`,
	}, "shop.test Prefix / web")
	s.Ingress("varying", values{"backend-protocol": "HTTPS", "configuration-snippet": "proxy_ssl_name $arg_name;"}, "shop.test Prefix /varying web")

	for _, path := range []string{"/", "/own"} {
		ingresstest.WantReply(t, s.Get("http://shop.test"+path), http.StatusOK, "Name: shop.test", "Version: TLS 1.2", "Suite: TLS_ECDHE_ECDSA_WITH_AES_256_GCM_SHA384")
	}
	s.WantStatus(http.StatusBadGateway, "http://shop.test/verified")
	s.WantStatus(http.StatusServiceUnavailable, "http://shop.test/varying")
	s.WantFinding(finding.Invalid, "varying", "may differ from one request to the next")
}

func TestTLSToGRPCBackendsWithTheIngressSecret(t *testing.T) {
	s, authority := newSite(t, nil), traffic.NewAuthority(t)
	address, client := secureBackend(t, authority, "web.default.svc"), authority.Issue(t, "proxy")
	s.ServiceAt("web", address)
	s.Secret("mutual", values{"ca.crt": string(authority.Root().CertPEM), "tls.crt": string(client.CertPEM), "tls.key": string(client.KeyPEM)})
	put := func(name string) {
		s.Ingress("shop", values{
			"backend-protocol": "GRPCS", "proxy-ssl-secret": "default/mutual",
			"server-snippet": "location /own { grpc_pass grpcs://" + address + "; }",
			"configuration-snippet": `
				grpc_ssl_certificate /etc/ingress-controller/ssl/default-mutual.pem;
				grpc_ssl_certificate_key /etc/ingress-controller/ssl/default-mutual.pem;
				grpc_ssl_trusted_certificate /etc/ingress-controller/ssl/default-mutual.pem;
				grpc_ssl_verify on; grpc_ssl_verify_depth 1; grpc_ssl_server_name on; grpc_ssl_name ` + name + `;
				grpc_set_header Extra grpc; proxy_set_header Extra http; grpc_hide_header Suite;`,
		}, "shop.test Prefix / web")
	}
	put("$service_name.$namespace.svc")
	ingresstest.WantReply(t, s.Get("http://shop.test/"), http.StatusOK, "Proto: HTTP/2.0", "Name: web.default.svc", "Certificates: 1", "Extra: grpc", "Suite:")
	ingresstest.WantReply(t, s.Get("http://shop.test/own"), http.StatusOK, "Proto: HTTP/2.0", "Certificates: 0")
	put("other.default.svc")
	s.WantStatus(http.StatusBadGateway, "http://shop.test/")
}

func TestRetriesOfGRPCBackends(t *testing.T) {
	s := newSite(t, nil)
	busy, calls := ingresstest.Record(ingresstest.Answer(http.StatusServiceUnavailable, ""))
	server := httptest.NewUnstartedServer(busy)
	server.Config.Protocols = &http.Protocols{}
	server.Config.Protocols.SetUnencryptedHTTP2(true)
	server.Start()
	t.Cleanup(server.Close)
	s.ServiceAt("web", server.Listener.Addr().String())

	for text, want := range map[string]int{
		"proxy_next_upstream http_503;": 1,
		"grpc_next_upstream http_503; grpc_next_upstream_tries 2; grpc_next_upstream_timeout 1h;": 2,
	} {
		s.Ingress("shop", values{"backend-protocol": "GRPC", "server-snippet": text}, "shop.test Prefix / web")
		s.WantStatus(http.StatusServiceUnavailable, "http://shop.test/")
		if len(calls) != want {
			t.Errorf("%s: %d attempts, want %d", text, len(calls), want)
		}
		for len(calls) > 0 {
			<-calls
		}
	}
}

func listen(t *testing.T) net.Listener {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	return listener
}

func TestFastCGIParameters(t *testing.T) {
	s, listener := newSite(t, nil), listen(t)
	go func() {
		_ = fcgi.Serve(listener, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { w.Header().Set("Tenant", fcgi.ProcessEnv(r)["TENANT"]) }))
	}()
	s.ServiceAt("web", listener.Addr().String())
	s.Ingress("shop", values{"backend-protocol": "FCGI", "configuration-snippet": "fastcgi_param TENANT $arg_tenant;"}, "shop.test Prefix / web")
	ingresstest.WantReply(t, s.Get("http://shop.test/?tenant=north"), http.StatusOK, "Tenant: north")
}

func TestOnlyTheOperatorMayNameALocalAddress(t *testing.T) {
	s := newSite(t, nil, func(o *translate.Options) { o.AllowLocalTargets = false })
	handler, calls := ingresstest.Record(ingresstest.Answer(http.StatusOK, ""))
	local := s.Service("local", handler)[0]
	configure(s, values{
		"http-snippet":   "upstream sidecar { server " + local + "; }",
		"server-snippet": "location /operator { proxy_pass http://" + local + "; } location /chosen { proxy_pass http://$arg_to; }",
	})
	s.Echo("web", 1)
	for host, text := range map[string]string{
		"fixed":    "location /own { proxy_pass http://" + local + "; }",
		"borrowed": "location /own { proxy_pass http://sidecar; }",
		"computed": "location /own { set $to " + local + "; proxy_pass http://$to; }",
	} {
		s.Ingress(host, values{"server-snippet": text}, host+".test Prefix / web")
	}
	s.Ingress("relay", values{"stream-snippet": "server { listen " + freePort(t) + "; proxy_pass " + local + "; }"}, "relay.test Prefix / web")

	for _, url := range []string{"fixed.test/own", "borrowed.test/own", "computed.test/own", "computed.test/chosen?to=" + local} {
		if status := s.Get("http://" + url).Status; status < http.StatusInternalServerError || len(calls) > 0 {
			t.Fatalf("%s: status %d after %d calls", url, status, len(calls))
		}
	}
	for _, name := range []string{"fixed", "borrowed", "relay"} {
		s.WantFinding(finding.Invalid, "default/"+name, "is local to the proxy")
	}
	s.WantStatus(http.StatusOK, "http://computed.test/operator")
}
