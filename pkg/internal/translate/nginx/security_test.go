package nginx_test

import (
	"fmt"
	"net"
	"net/http"
	"net/http/fcgi"
	"strings"
	"testing"

	"lintel.dev/lintel/pkg/internal/ingresstest"
	"lintel.dev/lintel/pkg/internal/proxytest"
	"lintel.dev/lintel/test/traffic"
)

func TestNoAnnotationReachesIntoAnotherNamespace(t *testing.T) {
	root := traffic.NewAuthority(t).Root()
	for name, annotations := range map[string]Values{
		"auth-secret":            {"auth-type": "basic"},
		"auth-tls-secret":        {},
		"proxy-ssl-secret":       {"backend-protocol": "HTTPS"},
		"auth-proxy-set-headers": {"auth-url": "http://127.0.0.1:1/"},
	} {
		t.Run(name, func(t *testing.T) {
			s := ingresstest.New(t)
			s.Echo("web", 1)
			s.ConfigMap("other/theirs", Values{"Theirs": "1"})
			s.Secret("other/theirs", Values{"auth": "ada:" + passwordHash, "ca.crt": string(root.CertPEM)})
			annotations[name] = "other/theirs"
			s.Ingress("shop", annotations, "shop.test Prefix / web")
			refused := func() bool { return strings.Contains(fmt.Sprint(s.Engine.AllFindings()), "another namespace") }
			if status := s.Get("http://shop.test/", basicLogin("ada:oolong")).Status; !refused() || status != http.StatusServiceUnavailable && status != http.StatusForbidden {
				t.Errorf("the route answers %d, with the findings %q", status, s.Engine.AllFindings())
			}
			if s.Configure(Values{"allow-cross-namespace-resources": "true"}); refused() {
				t.Error("it is refused even where the operator allows it")
			}
		})
	}
}

// As in ingress-nginx, the route is served without them.
func TestNoFastCGIParametersComeFromAnotherNamespace(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	go func() {
		_ = fcgi.Serve(listener, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { w.Header().Set("Theirs", fcgi.ProcessEnv(r)["THEIRS"]) }))
	}()
	s := ingresstest.New(t)
	s.ServiceAt("web", listener.Addr().String())
	s.ConfigMap("other/theirs", Values{"THEIRS": "1"})
	s.Ingress("shop", Values{"backend-protocol": "FCGI", "fastcgi-params-configmap": "other/theirs"}, "shop.test Prefix / web")
	for _, c := range []struct{ allowed, want string }{{"false", ""}, {"true", "1"}} {
		s.Configure(Values{"allow-cross-namespace-resources": c.allowed})
		if got := s.WantStatus(http.StatusOK, "http://shop.test/").Header.Get("Theirs"); got != c.want {
			t.Errorf("with allow-cross-namespace-resources %s, the application got %q", c.allowed, got)
		}
	}
}

func TestAPasswordReachesNoLogAndNoErrorBackend(t *testing.T) {
	s, calls := errorsSite(t)
	s.Secret("users", Values{"auth": "ada:" + passwordHash})
	s.Ingress("shop", Values{"auth-type": "basic", "auth-secret": "users", "custom-http-errors": "401,404", "default-backend": "errors"}, "shop.test Prefix / web")
	var secrets []string
	for _, password := range []string{"oolong", "oolnog"} {
		login := basicLogin("ada:" + password)
		secrets = append(secrets, password, strings.TrimPrefix(login, "Authorization: Basic "))
		s.Get("http://shop.test/404", login, "Cookie: session=crumbs")
		ingresstest.WantHeaders(t, calls.Next(t).Header, "Authorization:")
	}
	logs := allLogs(s.Proxy)
	for _, secret := range append(secrets, "crumbs", passwordHash) {
		if strings.Contains(logs, secret) {
			t.Errorf("%s is in:\n%s", secret, logs)
		}
	}
	if !strings.Contains(logs, "Request failed") || strings.Count(logs, "GET /404") != 2 {
		t.Errorf("the requests are not in:\n%s", logs)
	}
}

// allLogs stops the proxy, which writes the rest of its access log.
func allLogs(p *proxytest.Proxy) string {
	p.Close()
	logs := []byte(p.Stdout())
	for _, entry := range p.Logs.All() {
		logs = fmt.Appendln(logs, entry.Message, entry.ContextMap())
	}
	return string(logs)
}
