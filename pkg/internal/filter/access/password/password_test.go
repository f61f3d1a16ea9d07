package password

import (
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/tg123/go-htpasswd"

	"lintel.dev/lintel/pkg/internal/exchange"
)

// hashes are all of the password "oolong", made with libxcrypt and OpenSSL.
var hashes = []string{
	"abK1V9jmNdrxo", "Zze8R7Yq3pbI.", "..cEoxssBDk/w",
	"$1$pepper$MR/PM.pujWEiCU0R3U5An/",
	"$apr1$pepper$c4ERdCbZJihb5LU50GO3R.",
	"$5$pepper$ij/E.z72moLPrPwv4AuUQ/Zbg/4yxhdbNo7.iL.ah/7",
	"$5$rounds=1200$pepper$drDgriPlRrQ5bJcbSiy1qPP5bhz7SHe5xTJ3UD0wlAA",
	"$6$pepper$S1z9/BrqqhmVhjIdWs7T.wwCDkGwdpH6CKEfooGcrxWdjqygGSIc3vb49JviIxzyKxWLHxxvO65u8REOBNwZC0",
	"$2a$04$abcdefghijklmnopqrstuuXlVOdK/KC55Gu3vyric6/AoXc3Sp.Pq",
	"$2b$04$abcdefghijklmnopqrstuuXlVOdK/KC55Gu3vyric6/AoXc3Sp.Pq",
	"$2y$04$abcdefghijklmnopqrstuuXlVOdK/KC55Gu3vyric6/AoXc3Sp.Pq",
	"{SHA}XOUakX2DKMB1o+QQYD1P7nSy9gw=",
	"{SSHA}ffPpyoOKeygo6d+TYFYIzctosZpwZXBwZXI=",
	"{PLAIN}oolong",
}

func check(t *testing.T, guard Guard, method, target, authorization string) Result {
	x := exchange.New(t.Context(), &exchange.Conn{}, nil)
	defer x.Release()
	x.Request.Method, x.Request.Target = method, []byte(target)
	x.Request.Header.AddString("Authorization", authorization)
	return guard.Check(x)
}

func admits(t *testing.T, guard Guard, credentials string) bool {
	return check(t, guard, "GET", "/", "Basic "+base64.StdEncoding.EncodeToString([]byte(credentials))).Status == http.StatusOK
}

func TestEachHashAdmitsItsPasswordAlone(t *testing.T) {
	for _, hash := range hashes {
		guard := newBasic("", []byte("ada:"+hash))
		// The second round meets the remembered password.
		for range 2 {
			for _, credentials := range []string{"ada:", "ada:oolon", "ada:oolong", "ada:oolongs", "ada:" + hash, "eve:oolong", ":oolong", "ada"} {
				if got, want := admits(t, guard, credentials), credentials == "ada:oolong"; got != want {
					t.Errorf("%s admits %q = %v, want %v", hash, credentials, got, want)
				}
			}
		}
	}
}

type countingHash struct{ calls *int }

func (h countingHash) MatchesPassword(password string) bool {
	*h.calls++
	return password == "oolong"
}

func TestWhatARequestCosts(t *testing.T) {
	var calls int
	guard := newBasic("", nil)
	guard.accounts["ada"], guard.decoys = &account{hash: countingHash{&calls}}, []htpasswd.EncodedPasswd{countingHash{&calls}}
	for _, step := range []struct {
		about, credentials string
		hashes             int
	}{
		{"a wrong password", "ada:sencha", 1},
		{"an unknown user", "eve:oolong", 1},
		{"the first login", "ada:oolong", 1},
		{"a repeated login", "ada:oolong", 0},
		{"a wrong password after it", "ada:sencha", 1},
		{"an overlong password", "ada:" + strings.Repeat("x", maxPasswordBytes+1), 0},
	} {
		calls = 0
		if admits(t, guard, step.credentials); calls != step.hashes {
			t.Errorf("%s took %d hashes, want %d", step.about, calls, step.hashes)
		}
	}
}

func TestInspectNamesTheLinesThatAdmitNobody(t *testing.T) {
	file := strings.Join([]string{
		"# staff", "", "ada:{PLAIN}oolong:on call\r",
		"no colon", "ben:cleartext", "ben:{PLAIN}oolong", "cat:{SHA}secret",
		"dov:$2y$31$abcdefghijklmnopqrstuuXlVOdK/KC55Gu3vyric6/AoXc3Sp.Pq",
		"eli:$5$rounds=999999999$pepper$drDgriPlRrQ5bJcbSiy1qPP5bhz7SHe5xTJ3UD0wlAA",
	}, "\n")
	want := []Problem{{4, errNotBasic}, {5, errUnknownHash}, {6, errRepeatedUser}, {7, errUnknownHash}, {8, errCostlyHash}, {9, errCostlyHash}}
	users, got := Config{Scheme: Basic}.Inspect([]byte(file))
	if users != 1 || fmt.Sprint(got) != fmt.Sprint(want) {
		t.Errorf("Inspect() = %d, %v; want 1, %v", users, got, want)
	}
}

func FuzzHash(f *testing.F) {
	for _, hash := range hashes {
		f.Add(hash)
	}
	f.Fuzz(func(t *testing.T, text string) {
		hash, err := parseHash(text)
		switch {
		case err != nil && !errors.Is(err, errUnknownHash) && !errors.Is(err, errCostlyHash):
			t.Errorf("the error %q may quote the hash", err)
		case err == nil && hash.MatchesPassword(text):
			t.Errorf("%q is its own password", text)
		}
	})
}

func TestDigestAnswerIsGoodForOneRequest(t *testing.T) {
	secret := md5Hex("ada", "staff", "oolong")
	guard := newDigest("staff", []byte("ada:other:"+md5Hex("x")+"\nada:staff:"+secret+"\n"))
	nonce := guard.nonces.issue(time.Now())
	answer := func(user, secret, nonce string, count int) string {
		nc := fmt.Sprintf("%08x", count)
		return fmt.Sprintf(`Digest username=%q, realm="staff", nonce=%q, uri="/a", qop=auth, nc=%s, cnonce="c,\"", response=%q`,
			user, nonce, nc, md5Hex(secret, nonce, nc, `c,"`, "auth", md5Hex("GET", "/a")))
	}
	for _, step := range []struct{ about, method, target, header, want string }{
		{"a good answer", "GET", "/a", answer("ada", secret, nonce, 2), "admitted"},
		{"its replay", "GET", "/a", answer("ada", secret, nonce, 2), "stale"},
		{"a count that was overtaken", "GET", "/a", answer("ada", secret, nonce, 1), "admitted"},
		{"another target", "GET", "/b", answer("ada", secret, nonce, 3), "refused"},
		{"another method", "PUT", "/a", answer("ada", secret, nonce, 3), "refused"},
		{"another realm's password", "GET", "/a", answer("ada", md5Hex("x"), nonce, 3), "refused"},
		{"the decoy", "GET", "/a", answer("eve", guard.decoy, nonce, 3), "refused"},
		{"a count too high", "GET", "/a", answer("ada", secret, nonce, maxNonceCount+1), "stale"},
		{"an old nonce", "GET", "/a", answer("ada", secret, guard.nonces.issue(time.Now().Add(-2*nonceLifetime)), 1), "stale"},
		{"another proxy's nonce", "GET", "/a", answer("ada", secret, newNonces().issue(time.Now()), 1), "stale"},
	} {
		result, got := check(t, guard, step.method, step.target, step.header), "refused"
		if result.Status == http.StatusOK {
			got = "admitted"
		} else if strings.Contains(result.Challenge, "stale") {
			got = "stale"
		}
		if got != step.want {
			t.Errorf("%s is %s, want %s", step.about, got, step.want)
		}
	}
}

func TestForgottenNonceCannotBeReplayed(t *testing.T) {
	n, now := newNonces(), time.Now()
	first := n.issue(now)
	n.spend(first, "1", now)
	for range maxUsedNonces {
		if !n.spend(n.issue(now), "1", now) {
			t.Fatal("a new nonce was refused")
		}
	}
	if replayed := n.spend(first, "1", now); replayed || len(n.used) >= maxUsedNonces {
		t.Errorf("replayed = %v with %d nonces remembered", replayed, len(n.used))
	}
}

func FuzzDigestHeader(f *testing.F) {
	f.Add(`Digest username="ada", nonce="00", nc=00000001, cnonce="\"", response="00"`)
	guard := newDigest("staff", []byte("ada:staff:"+md5Hex("unknown to the fuzzer")))
	f.Fuzz(func(t *testing.T, header string) {
		if status := check(t, guard, "GET", "/", header).Status; status != http.StatusUnauthorized {
			t.Errorf("status = %d, want 401", status)
		}
	})
}
