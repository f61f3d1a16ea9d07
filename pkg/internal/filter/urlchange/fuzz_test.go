package urlchange

import (
	"strings"
	"testing"

	"lintel.dev/lintel/pkg/internal/exchange"
)

// FuzzPrefix holds that a backend reads the path that the router read, under its new prefix.
func FuzzPrefix(f *testing.F) {
	for _, seed := range []string{"/old/a%2Fb?q", "/old/%2e%2e/old/a", "//%6fld/a#/../..", "/old/%252e%252e", "/old"} {
		f.Add(seed)
	}
	change := &Path{Prefix: new("/old"), Value: "/new"}
	f.Fuzz(func(t *testing.T, target string) {
		x, backend := exchange.New(t.Context(), &exchange.Conn{}, nil), exchange.New(t.Context(), &exchange.Conn{}, nil)
		defer x.Release()
		defer backend.Release()
		if !exchange.ValidTarget(target) || x.SetTarget([]byte(target)) != nil || !strings.HasPrefix(string(x.Request.Path)+"/", "/old/") {
			return
		}
		sent, want := change.appendTarget(nil, x), "/new"+strings.TrimPrefix(string(x.Request.Path), "/old")
		if err := backend.SetTarget(sent); err != nil || string(backend.Request.Path) != want {
			t.Errorf("%s reads as %q, %v; want %q", sent, backend.Request.Path, err, want)
		}
	})
}
