package nginx_test

import (
	"fmt"
	"net"
	"net/http"
	"testing"

	"lintel.dev/lintel/pkg/internal/finding"
	"lintel.dev/lintel/pkg/internal/ingresstest"
	"lintel.dev/lintel/pkg/internal/proxytest"
	"lintel.dev/lintel/pkg/internal/translate"
)

func TestRewriteTarget(t *testing.T) {
	s := echoSite(t, []string{"web"})
	for _, test := range []struct{ target, path, send, want string }{
		{"/$2", "/wiki(/|$)(.*)", "/WIKI/a%20b%2Fc?q=%2f", "/a%20b/c?q=%2f"},
		{"/", "/wiki", "/wikipedia/x?a=1", "/?a=1"},
		{"/wiki", "/wiki", "/wiki//x%2E", "/wiki//x%2E"},
		{"/index.php?page=$1", "/p/(.*)", "/p/a%26admin=1%20b/c?lang=de", "/index.php?page=a%26admin=1%20b/c&lang=de"},
		{"/new/$1?", "/p/(.*)", "/p/x?secret=1", "/new/x"},
		{"/$host/$rest", "/p/(?<rest>.*)", "/p/x", "/shop.test/x"},
	} {
		s.Ingress("shop", Values{"rewrite-target": test.target}, "shop.test ImplementationSpecific "+test.path+" web")
		want(t, test.target+" on "+test.send, s.Through("http://shop.test"+test.send).Target, test.want)
	}
}

func TestRewriteCannotLeaveItsPrefix(t *testing.T) {
	s := echoSite(t, []string{"web"})
	s.Ingress("shop", Values{"rewrite-target": "/public/$1"}, "shop.test ImplementationSpecific /files(.*) web")
	s.WantStatus(http.StatusBadRequest, "http://shop.test/files../private")
}

func TestRewriteToURLEscapesItsGroups(t *testing.T) {
	s := echoSite(t, []string{"web"})
	s.Ingress("shop", Values{"rewrite-target": "https://docs.test/$1"}, `shop.test ImplementationSpecific /m/([\s\S]*) web`)
	wantRedirect(t, s, "http://shop.test/m/a%0D%0AX:%20y%3F?q=1", http.StatusFound, "https://docs.test/a%0D%0AX:%20y%3F?q=1")
	s.WantFinding(finding.Warning, "also answers every path that no rule matches")
}

func TestForwardedPrefixAndRewriteLog(t *testing.T) {
	s := echoSite(t, []string{"web"})
	s.Ingress("shop", Values{"rewrite-target": "/$2", "x-forwarded-prefix": "/t/$1", "enable-rewrite-log": "true"}, "shop.test ImplementationSpecific /t/([a-z]+)/(.*) web")
	want(t, "the prefix", s.Through("http://shop.test/t/blue/x", "X-Forwarded-Prefix: /forged").Header["X-Forwarded-Prefix"], []string{"/t/blue"})
	logged := s.Logs.FilterMessage("Rewrote a path").All()
	if len(logged) != 1 || logged[0].ContextMap()["to"] != "/x" {
		t.Errorf("logged %v", logged)
	}

	s.Ingress("shop", Values{"x-forwarded-prefix": "/t"}, "shop.test Prefix /t web")
	want(t, "the prefix with no rewrite", s.Through("http://shop.test/t").Header.Get("X-Forwarded-Prefix"), "")
	s.WantFinding(finding.Warning, "x-forwarded-prefix", "without rewrite-target")
}

func TestRedirectAnnotations(t *testing.T) {
	s := echoSite(t, []string{"web"})
	port := s.Addr(proxytest.HTTP).(*net.TCPAddr).Port
	for _, test := range []struct {
		annotations Values
		status      int
		location    string
	}{
		{Values{"permanent-redirect": "https://new.test/"}, 301, "https://new.test/"},
		{Values{"permanent-redirect": "https://new.test$request_uri", "permanent-redirect-code": "308"}, 308, "https://new.test/a?b=1"},
		{Values{"permanent-redirect": "https://new.test/", "permanent-redirect-code": "200"}, 301, "https://new.test/"},
		{Values{"permanent-redirect": "https://new.test/", "temporal-redirect": "https://later.test/"}, 302, "https://later.test/"},
		{Values{"temporal-redirect": "https://later.test/", "temporal-redirect-code": "307"}, 307, "https://later.test/"},
		{Values{"temporal-redirect": "https://later.test/", "temporal-redirect-code": "308"}, 302, "https://later.test/"},
		{Values{"temporal-redirect": "ftp://later.test/", "permanent-redirect": "https://new.test/"}, 200, ""},
		{Values{"permanent-redirect": "/b"}, 301, "http://shop.test/b"},
		{Values{"permanent-redirect": "/b", "relative-redirects": "true"}, 301, "/b"},
		{Values{"permanent-redirect": "/b", "use-port-in-redirects": "true"}, 301, fmt.Sprintf("http://shop.test:%d/b", port)},
		{Values{"permanent-redirect": "https://new.test/#top"}, 503, ""},
		{Values{"permanent-redirect": "https://new.test/$nothing"}, 503, ""},
	} {
		s.Ingress("shop", test.annotations, "shop.test Prefix / web")
		wantRedirect(t, s, "http://shop.test/a?b=1", test.status, test.location)
	}
}

func TestRelativeRedirectsInTheConfigMap(t *testing.T) {
	s := echoSite(t, []string{"web"})
	s.Configure(Values{"relative-redirects": "true"})
	s.Ingress("shop", Values{"relative-redirects": "false"}, "shop.test Prefix /docs/ web")
	wantRedirect(t, s, "http://shop.test/docs", http.StatusMovedPermanently, "/docs/")
}

func TestAppRoot(t *testing.T) {
	s := echoSite(t, []string{"web"})
	s.Ingress("site", nil, "shop.test Prefix / web")
	s.Ingress("console", Values{"app-root": "/console"}, "shop.test Prefix /console web")
	wantRedirect(t, s, "http://shop.test:7070/?a=1", http.StatusFound, "http://shop.test:7070/console")
	wantRouted(t, s, map[string]string{"http://shop.test/about": "web"})
	s.WantFinding(finding.Note, "Ingress default/site: because of Ingress default/console, app-root")
}

func TestHTTPSRedirect(t *testing.T) {
	s := echoSite(t, []string{"web"})
	certify(t, s, "cert", "shop.test")
	for _, test := range []struct {
		config, annotations Values
		url                 string
		status              int
		location            string
	}{
		{nil, nil, "http://shop.test:7070/a/", 308, "https://shop.test/a"},
		{nil, nil, "http://plain.test/a", 200, ""},
		{nil, nil, "http://shop.test/.well-known/acme-challenge/x", 200, ""},
		{nil, Values{"ssl-redirect": "false"}, "http://shop.test/a", 200, ""},
		{nil, Values{"ssl-redirect": "false", "force-ssl-redirect": "true"}, "http://plain.test/a", 308, "https://plain.test/a"},
		{nil, Values{"preserve-trailing-slash": "true"}, "http://shop.test/a/", 308, "https://shop.test/a/"},
		{Values{"preserve-trailing-slash": "true", "http-redirect-code": "307"}, nil, "http://shop.test/a/", 307, "https://shop.test/a/"},
		{Values{"http-redirect-code": "303"}, nil, "http://shop.test/a", 308, "https://shop.test/a"},
		{Values{"ssl-redirect": "false"}, nil, "http://shop.test/a", 200, ""},
		{Values{"force-ssl-redirect": "true"}, nil, "http://plain.test/a", 308, "https://plain.test/a"},
		{Values{"force-ssl-redirect": "true"}, nil, "http://unknown.test/a", 404, ""},
		{Values{"no-tls-redirect-locations": "/x"}, nil, "http://shop.test/.well-known/acme-challenge/x", 308, "https://shop.test/.well-known/acme-challenge/x"},
	} {
		s.Configure(test.config)
		s.Ingress("shop", test.annotations, "shop.test Prefix / web", "shop.test Prefix /.well-known/acme-challenge web", "tls cert shop.test")
		s.Ingress("plain", test.annotations, "plain.test Prefix / web")
		wantRedirect(t, s, test.url, test.status, test.location)
	}
}

func TestHTTPSRedirectWithPort(t *testing.T) {
	port := unusedPort(t)
	s := echoSite(t, []string{"web"}, func(o *translate.Options) { o.HTTPSPort = port })
	s.Configure(Values{"use-port-in-redirects": "true"})
	s.Ingress("shop", nil, "shop.test Prefix / web", "tls - shop.test")
	wantRedirect(t, s, "http://shop.test/a", http.StatusPermanentRedirect, fmt.Sprintf("https://shop.test:%d/a", port))
}

func TestHSTS(t *testing.T) {
	s := ingresstest.New(t)
	s.Service("web", func(w http.ResponseWriter, _ *http.Request) { w.Header().Set("Strict-Transport-Security", "own") })
	s.Ingress("shop", nil, "shop.test Prefix / web")
	want(t, "the header over HTTP", s.Get("http://shop.test/").Header["Strict-Transport-Security"], []string{"own"})
	for header, config := range map[string]Values{
		"max-age=31536000; includeSubDomains": nil,
		"max-age=60; preload":                 {"hsts-max-age": "60", "hsts-include-subdomains": "false", "hsts-preload": "true"},
		"own":                                 {"hsts": "false"},
	} {
		s.Configure(config)
		want(t, "the header", s.Get("https://shop.test/").Header["Strict-Transport-Security"], []string{header})
	}
}
