package vars_test

import (
	"net/netip"
	"strings"
	"testing"

	"lintel.dev/lintel/pkg/internal/exchange"
	"lintel.dev/lintel/pkg/internal/vars"
)

func sample(t *testing.T) *exchange.Exchange {
	x := exchange.New(t.Context(), &exchange.Conn{}, nil)
	t.Cleanup(x.Release)
	_ = x.SetTarget([]byte("/a//%62?size=4&x=$host"))
	_ = x.SetAuthority([]byte("Shop.test:81"))
	x.Client.Addr = netip.MustParseAddr("127.0.0.9")
	x.Request.Header.AddString("X-Tag", "one")
	x.Request.Header.AddString("x-tag", "two")
	x.Request.Header.AddString("Cookie", "a=1; lang=cy")
	x.Request.Header.AddString("Authorization", "Basic YWRhOnRlYQ==")
	x.Vars.Groups[1] = []byte("group")
	x.Vars.Set("mine", []byte("own"))
	x.Upstream.Attempts = []exchange.Attempt{{Status: 502}, {Status: 200}}
	return x
}

func TestExpansion(t *testing.T) {
	for text, want := range map[string]string{
		"plain":                       "plain",
		"$uri $request_uri $arg_x":    "/a/b /a//%62?size=4&x=$host $host",
		"${host}_$1_$12 $mine":        "shop.test_group_group2 own",
		"$http_x_tag|$cookie_lang":    "one, two|cy",
		"$remote_user@$REMOTE_ADDR":   "ada@127.0.0.9",
		"$upstream_status$http_other": "502, 200",
	} {
		template, err := vars.Parse(text, func(name string) bool { return name == "mine" })
		if got := string(vars.Compile(template).Expand(sample(t))); err != nil || got != want {
			t.Errorf("%s: got %q, %v; want %q", text, got, err, want)
		}
	}
}

func TestMistakesAreNamed(t *testing.T) {
	for text, want := range map[string]string{"$hots": "$hots", "a$": "not followed", "${host": "brace"} {
		if _, err := vars.Parse(text, nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want a word of %s", text, err, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add("https://${host}$request_uri/$1")
	f.Fuzz(func(t *testing.T, text string) {
		template, err := vars.Parse(text, nil)
		if err != nil {
			return
		}
		if again, err := vars.Parse(template.String(), nil); err != nil || again.String() != template.String() {
			t.Fatalf("%s reads as %s, %v", template, again, err)
		}
	})
}
