package proxyredirect

import (
	"bytes"
	"net/http"
	"testing"

	"lintel.dev/lintel/pkg/internal/exchange"
	"lintel.dev/lintel/pkg/internal/model"
)

var cookieConfig = Config{
	CookieDomains: []Rule{
		{From: model.Literal(".inner.test"), To: model.Literal("shop.test")},
		{Pattern: &model.Pattern{Source: `^(\w+)\.svc$`}, To: model.Template{{Variable: "1"}, {Text: ".test"}}},
	},
	CookiePaths: []Rule{{From: model.Literal("/inner")}},
	CookieFlags: []CookieFlags{
		{Name: "sid", Set: []string{"Secure", "SameSite=Strict"}, Remove: []string{"HttpOnly"}},
		{Pattern: &model.Pattern{Source: "^s"}, Set: []string{"HttpOnly"}},
	},
}

var cookies = map[string]string{
	"a=1; DOMAIN=Inner.Test":                 "a=1; DOMAIN=shop.test",
	"a=1;domain = .inner.test;Path=/inner/x": "a=1; domain=.shop.test; Path=/x",
	"a=1; Domain=cart.svc":                   "a=1; Domain=cart.test",
	"a=1;Domain=www.inner.test;Path=/x":      "a=1;Domain=www.inner.test;Path=/x",
	"path=/inner; Path":                      "path=/inner; Path",
	"SID=1; samesite=lax; httponly":          "SID=1; SameSite=Strict; Secure",
	"seen=1":                                 "seen=1; HttpOnly",
}

func rewriteCookie(t *testing.T, line string, fromBackend bool) []byte {
	t.Helper()
	handler, err := cookieConfig.Build(nil, exchange.HandlerFunc(func(x *exchange.Exchange) {
		x.Respond(http.StatusOK, "", nil)
		x.Response.FromBackend = true
		x.Response.Header.AddString("Set-Cookie", line)
		if fromBackend {
			x.Upstream.Header.AddString("Set-Cookie", line)
		}
	}))
	if err != nil {
		t.Fatal(err)
	}
	x := exchange.New(t.Context(), &exchange.Conn{}, nil)
	defer x.Release()
	handler.Serve(x)
	return bytes.Clone(x.Response.Header.Get("Set-Cookie"))
}

func TestCookies(t *testing.T) {
	for line, want := range cookies {
		if got := rewriteCookie(t, line, true); string(got) != want {
			t.Errorf("%q became %q, want %q", line, got, want)
		}
		if got := rewriteCookie(t, line, false); string(got) != line {
			t.Errorf("the proxy's own %q became %q", line, got)
		}
	}
}

func FuzzOnlyAttributesChange(f *testing.F) {
	for line := range cookies {
		f.Add(line)
	}
	f.Fuzz(func(t *testing.T, line string) {
		before, _, _ := bytes.Cut(rewriteCookie(t, line, false), []byte{';'})
		after, _, _ := bytes.Cut(rewriteCookie(t, line, true), []byte{';'})
		if !bytes.Equal(bytes.TrimSpace(before), bytes.TrimSpace(after)) {
			t.Errorf("the cookie %q became %q", before, after)
		}
	})
}
