package nginx_test

import (
	"net/http"
	"testing"

	"lintel.dev/lintel/pkg/internal/finding"
	"lintel.dev/lintel/pkg/internal/ingresstest"
)

func TestBackendRedirectsAndCookies(t *testing.T) {
	const inner, cookie = "Location: http://app.inner:8080/login?x=1", "Set-Cookie: a=1; Domain=app.inner; Path=/inner/cart"
	prefix := Values{"proxy-redirect-from": "http://app.inner:8080/", "proxy-redirect-to": "https://shop.test/app/"}
	path := Values{"proxy-redirect-from": "/", "proxy-redirect-to": "/app/"}
	for name, tc := range map[string]struct {
		config, annotations Values
		sent, want          string
	}{
		"untouched by default": {nil, nil, inner, inner},
		"a prefix":             {nil, prefix, inner, "Location: https://shop.test/app/login?x=1"},
		"not at the start":     {nil, prefix, "Location: /?back=http://app.inner:8080/", "Location: /?back=http://app.inner:8080/"},
		"Refresh":              {nil, prefix, "Refresh: 5; URL=http://app.inner:8080/done", "Refresh: 5; URL=https://shop.test/app/done"},
		"a path is completed":  {nil, path, "Location: /login", "Location: http://shop.test/app/login"},
		"relative-redirects":   {Values{"relative-redirects": "true"}, path, "Location: /login", "Location: /app/login"},
		"an Ingress opts out":  {prefix, Values{"proxy-redirect-from": "off"}, inner, inner},
		"a half in each place": {
			Values{"proxy-redirect-from": "http://app.inner:8080/"}, Values{"proxy-redirect-to": "https://a.test/"}, inner, "Location: https://a.test/login?x=1",
		},
		"a pattern and variables": {
			Values{"proxy-redirect-from": `~*^HTTP://[^/]+/(\w+)`, "proxy-redirect-to": "https://$host/$1"}, nil, inner, "Location: https://shop.test/login",
		},
		"cookies": {
			nil, Values{"proxy-cookie-domain": "APP.inner shop.test", "proxy-cookie-path": "/inner/ /"}, cookie, "Set-Cookie: a=1; Domain=shop.test; Path=/cart",
		},
		"cookies, globally": {
			Values{"proxy-cookie-domain": `~\.INNER$ $host`, "proxy-cookie-path": `~^(.*)$ "$1; Secure"`}, nil,
			cookie, "Set-Cookie: a=1; Domain=shop.test; Path=/inner/cart; Secure",
		},
		"cookies, turned off": {Values{"proxy-cookie-path": "/inner/ /"}, Values{"proxy-cookie-path": "off"}, cookie, cookie},
	} {
		t.Run(name, func(t *testing.T) {
			s := ingresstest.New(t)
			s.Configure(tc.config)
			s.Service("web", ingresstest.Answer(http.StatusFound, "", tc.sent))
			s.Ingress("shop", tc.annotations, "shop.test Prefix / web")
			ingresstest.WantReply(t, s.Get("http://shop.test/"), http.StatusFound, tc.want)
			s.WantNoFindings()
		})
	}
}

func TestHalvesOfAReplacementAreReported(t *testing.T) {
	for _, key := range []string{"proxy-redirect-from", "proxy-redirect-to", "proxy-cookie-path"} {
		s := ingresstest.New(t)
		s.Service("web", ingresstest.Answer(http.StatusFound, "", "Location: /login", "Set-Cookie: a=1; Path=/"))
		s.Ingress("shop", Values{key: "/"}, "shop.test Prefix / web")
		ingresstest.WantReply(t, s.Get("http://shop.test/"), http.StatusFound, "Location: /login", "Set-Cookie: a=1; Path=/")
		s.WantFinding(finding.Warning, key)
	}
}

func TestProxyRedirectPutsThePathsGroupsBack(t *testing.T) {
	s := ingresstest.New(t)
	s.Service("web", ingresstest.Answer(http.StatusFound, "", "Location: /login"))
	for to, location := range map[string]string{"/$1/": "http://shop.test/blue/login", "https://$host/": "https://shop.test/login", "/$nothing/": "/login"} {
		s.Ingress("shop", Values{"rewrite-target": "/$2", "proxy-redirect-from": "/", "proxy-redirect-to": to}, "shop.test ImplementationSpecific /([a-z]+)/(.*) web")
		wantRedirect(t, s, "http://shop.test/blue/start", http.StatusFound, location)
		s.WantFinding(finding.Note, "proxy-redirect-to", "1.12")
		if to == "/$nothing/" {
			s.WantFinding(finding.Warning, "proxy-redirect-to", "$nothing")
		}
	}
}
