package accel

import (
	"strings"
	"testing"

	"lintel.dev/lintel/pkg/internal/exchange"
)

// FuzzRedirect holds that no file name leads out of the folder that a backend put before it.
func FuzzRedirect(f *testing.F) {
	for _, seed := range []string{"a/b?c=../..", "../a", "%2e%2E%2fa", "..#", "a/..?", "%252e%252e/"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, name string) {
		x := exchange.New(t.Context(), &exchange.Conn{}, nil)
		defer x.Release()
		if redirect(x, []byte("/files/own/"+name)); x.Rerouted() && !strings.HasPrefix(string(x.Request.Path), "/files/own/") {
			t.Errorf("it leads to %s", x.Request.Path)
		}
	})
}
