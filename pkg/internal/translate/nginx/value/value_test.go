package value

import (
	"fmt"
	"strings"
	"testing"
	"unicode"
)

const rejected = "rejected"

func check[T any](t *testing.T, kind Type[T], cases map[string]string) {
	t.Helper()
	for text, want := range cases {
		parsed, err := kind.Parse(text)
		got := fmt.Sprint(parsed)
		if err != nil {
			got = rejected
		}
		if got != want {
			t.Errorf("%s %q is %s (%v), want %s", kind.Name, text, got, err, want)
		}
	}
}

//nolint:gocritic // The spaces in some keys are under test.
func TestNumbers(t *testing.T) {
	check(t, Bool, map[string]string{"true": "true", "F": "false", "1": "true", "yes": rejected, " true": rejected})
	check(t, OnOff, map[string]string{"on": "true", " off ": "false", "ON": rejected, "true": rejected})
	check(t, Seconds, map[string]string{"0": "0s", "90": "1m30s", "60s": rejected, "-1": rejected, "9999999999": rejected})
	check(t, Timeout, map[string]string{"1": "1s", "0": rejected})
	check(t, Port, map[string]string{"65535": "65535", "0": rejected, "65536": rejected})
	check(t, Time, map[string]string{"1h 30m": "1h30m0s", "600": "10m0s", "soon": rejected})
	check(t, GoDuration, map[string]string{"1.5s": "1.5s", "5": rejected, "-1s": rejected})
	check(t, Size, map[string]string{
		"0": "0", "2k": "2048", " 1M ": "1048576", "4G": "4294967296", "8589934591g": "9223372035781033984",
		"8589934592g": rejected, "10MB": rejected, "1.5m": rejected, "-1": rejected, "+1": rejected, "k": rejected, "": rejected,
	})
}

func TestNames(t *testing.T) {
	check(t, Networks, map[string]string{
		"192.0.2.7/24, ::1,": "[192.0.2.0/24 ::1/128]", "::ffff:192.0.2.1": "[192.0.2.1/32]", "::ffff:192.0.2.0/120": "[192.0.2.0/24]",
		"192.0.2.0/33": rejected, "fe80::1%eth0": rejected, "192.0.2.1 192.0.2.2": rejected,
	})
	check(t, Reference, map[string]string{"a": "/a", "ns/a.b": "ns/a.b", "/a": rejected, "a/b/c": rejected, "../a": rejected})
	check(t, FullReference, map[string]string{"ns/a": "ns/a", "a": rejected})
	check(t, HeaderName, map[string]string{"X-Id": "X-Id", "X Id": rejected, "X:": rejected})
}

//nolint:gocritic // The spaces in a key are under test.
func TestText(t *testing.T) {
	check(t, Text, map[string]string{" a b\n": "a b", "a\r\nb": rejected, "a\x00": rejected})
	check(t, AnyCaseOf("Lax"), map[string]string{"LAX": "Lax", "strict": rejected})
	check(t, Template, map[string]string{"$HOST/$1x/$Own": "${host}/${1}x/${Own}", "${open": rejected, "5$": rejected})
	check(t, Pattern, map[string]string{"a(?!b)": "{a(?!b) false}", "(": rejected})
	check(t, Versions, map[string]string{"TLSv1.3 SSLv3 TLSv1.2": "[771 772]", "SSLv3": rejected, "TLS1.2": rejected})
}

// FuzzParse holds every type to this: no panic, and an error that is one short line whatever the input.
func FuzzParse(f *testing.F) {
	for _, seed := range []string{"", "1k", "1h30m", "10.0.0.0/8,::1", "a/b", "${a}$1", "(a\n", "HIGH:!aNULL:@STRENGTH", "!", strings.Repeat("(", 900)} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, err := range []error{
			fault(Size, text), fault(Time, text), fault(Seconds, text), fault(Networks, text), fault(FullReference, text),
			fault(Template, text), fault(Pattern, text), fault(Ciphers, text), fault(Versions, text), fault(RetryCauses, text),
		} {
			if err != nil && (len(err.Error()) > 1500 || strings.ContainsFunc(err.Error(), unicode.IsControl)) {
				t.Errorf("%q gives the error %q", text, err)
			}
		}
	})
}

func fault[T any](kind Type[T], text string) error {
	_, err := kind.Parse(text)
	return err
}
