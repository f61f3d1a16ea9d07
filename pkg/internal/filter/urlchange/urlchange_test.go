package urlchange_test

import (
	"io"
	"net/http"
	"testing"

	"lintel.dev/lintel/pkg/internal/filter/urlchange"
	"lintel.dev/lintel/pkg/internal/proxytest"
)

func TestPrefixesAreReplacedBySegment(t *testing.T) {
	backend := proxytest.Backend(t, "web", func(w http.ResponseWriter, r *http.Request) { _, _ = io.WriteString(w, r.Host+r.RequestURI) })
	p := proxytest.Start(t, backend)
	for _, test := range []struct{ target, prefix, value, want string }{
		{"/foo/bar?q=%2f", "/foo", "/xyz", "/xyz/bar?q=%2f"},
		{"/foo/bar", "/foo/", "/xyz/", "/xyz/bar"},
		{"/foo", "/foo", "/xyz", "/xyz"},
		{"/foo/", "/foo", "/xyz", "/xyz/"},
		{"/foo/bar", "/foo", "", "/bar"},
		{"/foo", "/foo", "/", "/"},
		{"/bar", "/", "/xyz", "/xyz/bar"},
		{"/foo/a%2Fb", "/foo", "/xyz", "/xyz/a%2Fb"},
		{"/foo/%2e%2e/foo/a%20b", "/foo", "/xyz", "/xyz/a%20b"},
	} {
		rewrite := urlchange.Rewrite{Host: "inner", Path: &urlchange.Path{Prefix: &test.prefix, Value: test.value}}
		p.Put(proxytest.Host("shop.test", proxytest.Route("/", "web", rewrite)))
		if got := p.Get("http://shop.test" + test.target).Body; got != "inner"+test.want {
			t.Errorf("%+v: got %s", test, got)
		}
	}
}

func TestRedirectsKeepWhatTheyDoNotChange(t *testing.T) {
	p := proxytest.Start(t)
	for want, redirect := range map[string]urlchange.Redirect{
		"https://shop.test/a%2Fb?q":    {Port: 443},
		"http://shop.test:443/a%2Fb?q": {Scheme: "http", Port: 443},
		"https://new.test:8443/home?q": {Host: "new.test", Port: 8443, Path: &urlchange.Path{Value: "/home"}},
	} {
		redirect.Status = http.StatusSeeOther
		p.Put(proxytest.Host("shop.test", proxytest.Route("/", "web", redirect)))
		if reply := p.Get("https://shop.test/a%2Fb?q"); reply.Status != redirect.Status || reply.Header.Get("Location") != want {
			t.Errorf("got %d %s, want %s", reply.Status, reply.Header.Get("Location"), want)
		}
	}
}
