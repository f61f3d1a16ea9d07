package nginx

import (
	"strings"
	"testing"
	"unicode"
)

// FuzzOptions gives a text to the parser of every annotation and ConfigMap key. None may panic, and
// none may pass a control character on to an event or a terminal.
func FuzzOptions(f *testing.F) {
	for _, seed := range []string{
		"true", "4 8k", "200 202 10m, 401 1h30m", "shop/web:80:PROXY:PROXY", "https://$host/a?b=$1", "/dev/stdout buffer=16k gzip=2 flush=5s",
		"syslog:server=[::1]:514,facility=local7,tag=a", "HIGH:!aNULL:@STRENGTH", "10.0.0.0/8, ::1", "~*^a(?!b)", "a\x1b[2J\n",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		check := func(name string, err error) {
			if err != nil && strings.ContainsFunc(err.Error(), unicode.IsControl) {
				t.Errorf("%s gives the error %q", name, err)
			}
		}
		for _, e := range features.entries {
			_, err := e.parse(text)
			check(e.name, err)
		}
		_, err := parseStreamEntry(text)
		check("a TCP service", err)
	})
}
