package password

import (
	"net/http"
	"strings"
	"testing"

	"lintel.dev/lintel/pkg/internal/exchange"
)

// FuzzFileAndBasicHeader holds that each line of a file is a user, a problem or a comment, and that
// we read a header as a backend on net/http does.
func FuzzFileAndBasicHeader(f *testing.F) {
	f.Add("ada:{PLAIN}tea\r\n# note\n\nada:x\nbob:realm:0123456789abcdef0123456789ABCDEF\n", "Basic YWRhOnRlYQ==")
	f.Fuzz(func(t *testing.T, file, header string) {
		var entries int
		for line := range strings.SplitSeq(file, "\n") {
			if line != "" && line != "\r" && line[0] != '#' {
				entries++
			}
		}
		for _, config := range []Config{{}, {Scheme: Digest, Realm: "realm"}} {
			if users, problems := config.Inspect([]byte(file)); users+len(problems) != entries {
				t.Errorf("%d entries are %d users and %v", entries, users, problems)
			}
		}

		x := exchange.New(t.Context(), &exchange.Conn{}, nil)
		defer x.Release()
		x.Request.Header.AddString("Authorization", header)
		user, password, sent := basicCredentials(x)
		theirUser, theirPassword, readable := (&http.Request{Header: http.Header{"Authorization": {header}}}).BasicAuth()
		if sent && readable && (string(user) != theirUser || string(password) != theirPassword) {
			t.Errorf("we read %q:%q, and net/http %q:%q", user, password, theirUser, theirPassword)
		}
	})
}
