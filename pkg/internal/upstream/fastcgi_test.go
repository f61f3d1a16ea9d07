package upstream

import (
	"strings"
	"testing"

	"lintel.dev/lintel/pkg/internal/exchange"
)

func TestRepeatedFieldsBecomeOneParameterThatNoLookalikeReplaces(t *testing.T) {
	x := exchange.New(t.Context(), &exchange.Conn{}, nil)
	defer x.Release()
	x.Client.Host = []byte("shop.test")
	x.Outbound.Header.AddString("X-Real-IP", "ours")
	for _, line := range []string{"cookie: a=1", "Accept: a", "Cookie: b=2", "X_Real_IP: theirs", "Proxy: p", "ACCEPT: b"} {
		name, value, _ := strings.Cut(line, ": ")
		x.Request.Header.AddString(name, value)
	}
	var got []string
	for _, param := range new(fastCGICarrier).paramsFor(x) {
		got = append(got, param.Name+" "+param.Value)
	}
	if want := "HTTP_HOST shop.test|HTTP_X_REAL_IP ours|HTTP_COOKIE a=1; b=2|HTTP_ACCEPT a, b"; strings.Join(got, "|") != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
