package exchange_test

import (
	"net"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"lintel.dev/lintel/pkg/internal/exchange"
)

// FuzzHostsAndPairs holds that what both we and the standard library accept as a host, a URL, a
// cookie or a query, we read alike.
func FuzzHostsAndPairs(f *testing.F) {
	for _, seed := range []string{"Shop.test.:80", "[::1]:8443/a?b", "a:b@c/", "a?b/c", "x=1; id=2;id=3", "a=1&id=%41&id=3"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		x := newExchange(t)
		if theirs, err := url.Parse("http://" + text); err == nil && !strings.Contains(text, "%") {
			checkHosts(t, x, text, theirs)
		}
		if !exchange.ValidValue(text) || text != strings.ToLower(text) || strings.ContainsAny(text, "\"\t%+ ") {
			return
		}
		x.Request.Query = []byte(text)
		if theirs, err := url.ParseQuery(text); err == nil && !strings.Contains("&"+text+"&", "&id&") {
			if ours, found := x.Request.Arg("id"); string(ours) != theirs.Get("id") || found != theirs.Has("id") {
				t.Errorf("the argument is %q, and %q to net/url", ours, theirs.Get("id"))
			}
		}
		x.Request.Header.AddString("Cookie", text)
		cookies, _ := http.ParseCookie(text)
		for _, theirs := range cookies {
			if theirs.Name == "id" {
				if ours, _ := x.Request.Cookie("id"); string(ours) != theirs.Value {
					t.Errorf("the cookie is %q, and %q to net/http", ours, theirs.Value)
				}
				break
			}
		}
	})
}

func checkHosts(t *testing.T, x *exchange.Exchange, text string, theirs *url.URL) {
	t.Helper()
	if x.SetAuthority([]byte(text)) == nil {
		ours := strings.TrimSuffix(strings.TrimPrefix(string(x.Request.Host), "["), "]")
		if want := strings.TrimSuffix(strings.ToLower(theirs.Hostname()), "."); ours != want && string(x.Request.Host) != want {
			t.Errorf("the host is %q, and %q to net/url", x.Request.Host, want)
		}
	}
	if x.Outbound.SetURL([]byte("http://"+text)) == nil {
		if host, _, err := net.SplitHostPort(x.Outbound.Address); err == nil && host != theirs.Hostname() {
			t.Errorf("%q is called, and net/url has %q", host, theirs.Hostname())
		}
	}
}
