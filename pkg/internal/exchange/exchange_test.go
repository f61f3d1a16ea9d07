package exchange_test

import (
	"errors"
	"net/url"
	"path"
	"strings"
	"testing"

	"lintel.dev/lintel/pkg/internal/exchange"
)

func newExchange(t *testing.T) *exchange.Exchange {
	x := exchange.New(t.Context(), &exchange.Conn{}, nil)
	t.Cleanup(x.Release)
	return x
}

var normalPaths = map[string]string{
	"/a/b?c/../d": "/a/b", "//a///b/": "/a/b/", "/a/./b/.": "/a/b/", "/a/b/..": "/a/", "/a/%2e%2E/b": "/b", "/a/..b": "/a/..b",
	"/a%2Fb": "/a/b", "/%2561": "/%61", "/a%3Fb": "/a?b", "/a#/../b": "/a",
	"/..": "", "/a/../..": "", "/a%": "", "/a%2": "", "/%zz": "", "/%00": "", "a": "", "*": "",
}

func TestPathsAreDecodedOnceAndCleaned(t *testing.T) {
	for target, want := range normalPaths {
		x := newExchange(t)
		err := x.SetTarget([]byte(target))
		if got := string(x.Request.Path); got != want || (want == "") != errors.Is(err, exchange.ErrBadPath) {
			t.Errorf("%s: got %q, %v; want %q", target, got, err, want)
		}
		if got := string(x.AppendOutboundTarget(nil)); got != target {
			t.Errorf("%s: the backend would get %s", target, got)
		}
	}
}

func FuzzPath(f *testing.F) {
	for target := range normalPaths {
		f.Add(target)
	}
	f.Fuzz(func(t *testing.T, target string) {
		x := newExchange(t)
		if !exchange.ValidTarget(target) || strings.ContainsAny(target, "?#") || x.SetTarget([]byte(target)) != nil {
			return
		}
		got := string(x.Request.Path)
		decoded, err := url.PathUnescape(target)
		if want := path.Clean(decoded); err != nil || got != want && got != want+"/" {
			t.Fatalf("got %q; the standard library has %q, %v", got, want, err)
		}
		again := newExchange(t)
		if err := again.SetTarget(exchange.AppendEscapedPath(nil, x.Request.Path)); err != nil || string(again.Request.Path) != got {
			t.Fatalf("%q reads as %q, %v once it is escaped", got, again.Request.Path, err)
		}
	})
}

func TestARewriteMayNotLeaveDotSegments(t *testing.T) {
	for _, rewritten := range []string{"/a/../b", "/a/.", "a", ""} {
		if err := newExchange(t).SetPath([]byte(rewritten)); !errors.Is(err, exchange.ErrBadPath) {
			t.Errorf("%q: got %v", rewritten, err)
		}
	}
}

func TestHostsAreNormalised(t *testing.T) {
	for authority, want := range map[string]string{
		"Shop.TEST.:80": "shop.test", "[::1]:80": "[::1]", "a/b": "", "a b": "", "a..b": "", "": "", "[::1": "", "user@a": "",
	} {
		x := newExchange(t)
		if err := x.SetAuthority([]byte(authority)); string(x.Request.Host) != want || (err == nil) != (want != "") {
			t.Errorf("%q: got %q, %v; want %q", authority, x.Request.Host, err, want)
		}
	}
}

func TestTextCannotBreakOutOfAHeaderOrATarget(t *testing.T) {
	x := newExchange(t)
	x.Response.Header.AddString("A:\n", "b\r\nSet-Cookie: c")
	if field := x.Response.Header.Fields()[0]; string(field.Name) != "A%3A%0A" || string(field.Value) != "b%0D%0ASet-Cookie: c" {
		t.Errorf("got %q: %q", field.Name, field.Value)
	}
	_ = x.SetPath([]byte("/a b\r\n?"))
	x.SetQuery([]byte("c d\n%41"))
	if got, want := string(x.AppendOutboundTarget(nil)), "/a%20b%0D%0A%3F?c%20d%0A%41"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestAForkOutlivesItsParent(t *testing.T) {
	x := exchange.New(t.Context(), &exchange.Conn{}, nil)
	_ = x.SetTarget(x.Keep([]byte("/mine?q")))
	x.Request.Header.AddString("A", "mine")
	fork := x.Fork(t.Context())
	defer fork.Release()
	x.Release()

	next := newExchange(t)
	next.Keep([]byte("/theirs?theirs"))
	next.Request.Header.AddString("A", "theirs")
	if got := string(fork.Request.Target) + " " + string(fork.Request.Header.Get("a")); got != "/mine?q mine" {
		t.Errorf("got %q", got)
	}
}
