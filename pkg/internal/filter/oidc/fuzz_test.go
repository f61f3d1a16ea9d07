package oidc

import (
	"net/http"
	"strings"
	"testing"

	"lintel.dev/lintel/pkg/internal/exchange"
)

// FuzzCookies holds that no made-up cookie opens, and that a backend finds none of the jar's.
func FuzzCookies(f *testing.F) {
	j, err := newJar(Config{Realm: "shop"}, Credentials{SessionKey: make([]byte, 32)})
	if err != nil {
		f.Fatal(err)
	}
	f.Add("a=1; ", "AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA; b=2")
	f.Fuzz(func(t *testing.T, before, after string) {
		x := exchange.New(t.Context(), &exchange.Conn{}, nil)
		defer x.Release()
		x.Request.Header.AddString("Cookie", before+j.prefix+"session="+after)
		if value, found := open[string](j, x, "session"); found {
			t.Errorf("it opens as %q", value)
		}
		j.withhold(x)
		backend := http.Request{Header: http.Header{"Cookie": {string(x.Outbound.Header.Get("Cookie"))}}}
		for _, cookie := range backend.Cookies() {
			if strings.HasPrefix(cookie.Name, j.prefix) {
				t.Errorf("the backend gets %s", cookie)
			}
		}
	})
}
