package nginx_test

import (
	"crypto/md5"
	"encoding/base64"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"lintel.dev/lintel/pkg/internal/finding"
	"lintel.dev/lintel/pkg/internal/ingresstest"
	"lintel.dev/lintel/pkg/internal/translate"
	"lintel.dev/lintel/pkg/internal/translate/nginx"
)

// passwordHash is that of "oolong".
const passwordHash = "$apr1$pepper$c4ERdCbZJihb5LU50GO3R."

func basicLogin(credentials string) string {
	return "Authorization: Basic " + base64.StdEncoding.EncodeToString([]byte(credentials))
}

func hasHeaders(t *testing.T, header http.Header, want Values) {
	t.Helper()
	for name, value := range want {
		ingresstest.WantHeaders(t, header, name+": "+value)
	}
}

func passwordSite(t *testing.T) *ingresstest.Site {
	s := ingresstest.New(t)
	s.Echo("web", 1)
	s.Secret("users", Values{"auth": "ada:" + passwordHash + "\n"})
	return s
}

func TestBasicAuth(t *testing.T) {
	s := passwordSite(t)
	s.Ingress("wiki", Values{"auth-type": "basic", "auth-secret": "users", "auth-realm": "Staff only"}, "wiki.test Prefix / web")
	s.WantNoFindings()
	hasHeaders(t, s.WantStatus(401, "http://wiki.test/").Header, Values{"WWW-Authenticate": `Basic realm="Staff only"`})
	s.WantStatus(401, "http://wiki.test/", basicLogin("ada:sencha"))
	hasHeaders(t, s.Through("http://wiki.test/", basicLogin("ada:oolong")).Header, Values{"Authorization": ""})

	s.Secret("users", Values{"auth": "ada:{PLAIN}sencha\nben:cleartext"})
	s.WantStatus(401, "http://wiki.test/", basicLogin("ada:oolong"))
	s.WantStatus(200, "http://wiki.test/", basicLogin("ada:sencha"))
	if f := s.WantFinding(finding.Warning, "line 2 of the Secret admits nobody"); strings.Contains(f.String(), "cleartext") {
		t.Errorf("the finding quotes the Secret: %s", f)
	}

	s.Delete(translate.Secret, "users")
	s.WantStatus(503, "http://wiki.test/", basicLogin("ada:sencha"))
	s.WantFinding(finding.Unresolved, "auth-secret", "does not exist")
}

func TestPasswordHashesTravelOnlyInASecret(t *testing.T) {
	source := translate.NewMemory()
	source.Put(ingresstest.Secret("users", Values{"auth": "ada:" + passwordHash}))
	source.Put(ingresstest.Ingress("wiki", Values{"auth-type": "basic", "auth-secret": "users"}, "wiki.test Prefix / web"))
	var dump strings.Builder
	for _, entry := range translate.NewEngine(source, ingresstest.Options(), nginx.Translator{}).Update().Delta.Put {
		dump.Write(entry.Redacted().Body)
	}
	encoded := base64.StdEncoding.EncodeToString([]byte("ada:" + passwordHash))
	if text := dump.String(); !strings.Contains(text, `"opaque":"[redacted]"`) || strings.Contains(text, passwordHash) || strings.Contains(text, encoded) {
		t.Errorf("the dump shows the hash, or lacks the Secret: %s", text)
	}
}

func TestBasicAuthMap(t *testing.T) {
	s := passwordSite(t)
	s.Secret("staff", Values{"ada": passwordHash + "\n", "ben": "x\neve:{PLAIN}oolong"})
	s.Ingress("wiki", Values{"auth-type": "basic", "auth-secret": "default/staff", "auth-secret-type": "auth-map"}, "wiki.test Prefix / web")
	s.WantStatus(200, "http://wiki.test/", basicLogin("ada:oolong"))
	s.WantStatus(401, "http://wiki.test/", basicLogin("eve:oolong"))
	s.WantFinding(finding.Warning, `key "ben" admits nobody`)
}

func TestDigestAuth(t *testing.T) {
	sum := func(parts ...string) string { return fmt.Sprintf("%x", md5.Sum([]byte(strings.Join(parts, ":")))) }
	secret := sum("ada", "Staff", "oolong")
	s := passwordSite(t)
	s.Secret("users", Values{"auth": "ada:Staff:" + secret})
	s.Ingress("wiki", Values{"auth-type": "digest", "auth-secret": "users", "auth-realm": "Staff"}, "wiki.test Prefix / web")

	challenge := s.WantStatus(401, "http://wiki.test/a?b", basicLogin("ada:oolong")).Header.Get("WWW-Authenticate")
	groups := regexp.MustCompile(`^Digest .*realm="Staff", nonce="(\w+)"$`).FindStringSubmatch(challenge)
	if groups == nil {
		t.Fatalf("the challenge is %q", challenge)
	}
	answer := func(method string) string {
		return sum(secret, groups[1], "00000001", "c", "auth", sum(method, "/a?b"))
	}
	login := fmt.Sprintf(`Authorization: Digest username="ada", realm="Staff", nonce=%q, uri="/a?b", qop=auth, nc=00000001, cnonce="c", response=%q`,
		groups[1], answer("GET"))
	reply := s.WantStatus(200, "http://wiki.test/a?b", login)
	hasHeaders(t, reply.Header, Values{"Authentication-Info": fmt.Sprintf(`qop="auth", rspauth=%q, cnonce="c", nc=00000001`, answer(""))})
	hasHeaders(t, ingresstest.Received(t, reply).Header, Values{"Authorization": ""})
	s.WantStatus(401, "http://wiki.test/a?b", login)
}

func TestPasswordMistakes(t *testing.T) {
	s := passwordSite(t)
	s.Secret("misnamed", Values{"htpasswd": "ada:" + passwordHash})
	s.Secret("other/users", Values{"auth": "ada:" + passwordHash})
	s.Ingress("open", nil, "wiki.test Prefix / web")
	for _, c := range []struct {
		annotations Values
		status      int
		severity    finding.Severity
		message     string
	}{
		{Values{"auth-type": "basic"}, 503, finding.Invalid, "no Secret names the users"},
		{Values{"auth-type": "Basic", "auth-secret": "users"}, 503, finding.Invalid, "auth-type"},
		{Values{"auth-type": "basic", "auth-secret": "a/b/c"}, 503, finding.Invalid, "auth-secret"},
		{Values{"auth-type": "basic", "auth-secret": "misnamed"}, 503, finding.Unresolved, `no key "auth"`},
		{Values{"auth-type": "basic", "auth-secret": "other/users"}, 503, finding.Unresolved, "another namespace"},
		{Values{"auth-type": "basic", "auth-secret": "users", "auth-secret-type": "file"}, 503, finding.Invalid, "auth-secret-type"},
		{Values{"auth-type": "basic", "auth-secret": "users", "auth-realm": `a"b`}, 503, finding.Invalid, "auth-realm"},
		{Values{"auth-type": "digest", "auth-secret": "users"}, 401, finding.Warning, "no usable user"},
		{Values{"auth-type": "basic", "auth-secret": "users", "auth-realm": "off"}, 200, finding.Warning, "anyone is admitted"},
		{Values{"auth-secret": "users"}, 200, finding.Warning, "no effect without auth-type"},
	} {
		s.Ingress("admin", c.annotations, "wiki.test Prefix /admin web")
		s.WantStatus(c.status, "http://wiki.test/admin")
		s.WantStatus(200, "http://wiki.test/")
		s.WantFinding(c.severity, c.message)
	}
}

func TestNoAuthLocations(t *testing.T) {
	s := passwordSite(t)
	s.Ingress("wiki", Values{"auth-type": "basic", "auth-secret": "users", "auth-url": newGate(s).url},
		"wiki.test Prefix / web", "wiki.test Prefix /.well-known/acme-challenge/token web", "wiki.test Prefix /open/docs web")
	s.Ingress("office", Values{"allowlist-source-range": "192.0.2.0/24"}, "wiki.test Prefix /open/office web")
	s.WantStatus(200, "http://wiki.test/.well-known/acme-challenge/token")
	s.WantStatus(401, "http://wiki.test/.well-known/acme-challenge/other")
	s.WantStatus(401, "http://wiki.test/open/docs")

	s.Configure(Values{"no-auth-locations": "/ping, /open"})
	s.WantStatus(401, "http://wiki.test/.well-known/acme-challenge/token")
	s.WantStatus(200, "http://wiki.test/open/docs")
	s.WantStatus(403, "http://wiki.test/open/office")
}

func TestSatisfy(t *testing.T) {
	s := passwordSite(t)
	s.Configure(Values{"use-forwarded-headers": "true"})
	gate := newGate(s)
	for _, mode := range []string{"all", "any"} {
		s.Ingress(mode, Values{
			"satisfy": mode, "allowlist-source-range": "192.0.2.0/24", "auth-type": "basic", "auth-secret": "users",
			"auth-url": gate.url, "auth-response-headers": "X-User",
		}, mode+".test Prefix / web")
	}
	const office, away = "X-Forwarded-For: 192.0.2.1", "X-Forwarded-For: 198.51.100.1"
	good, bad := basicLogin("ada:oolong"), basicLogin("ada:sencha")
	for _, c := range []struct {
		from, login, verdict         string
		all, allCalls, any, anyCalls int
	}{
		{office, good, "200", 200, 1, 200, 0},
		{office, good, "403", 403, 1, 200, 0},
		{office, bad, "200", 401, 0, 200, 0},
		{away, good, "500", 403, 0, 200, 0},
		{away, bad, "200", 403, 0, 200, 1},
		{away, bad, "403", 403, 0, 401, 1},
		{away, bad, "500", 403, 0, 500, 1},
	} {
		s.WantStatus(c.all, "http://all.test/", c.from, c.login, "X-Verdict: "+c.verdict)
		gate.wantCalls(t, c.allCalls)
		s.WantStatus(c.any, "http://any.test/", c.from, c.login, "X-Verdict: "+c.verdict)
		gate.wantCalls(t, c.anyCalls)
	}
	// A guard that was not asked still keeps the client from speaking for it.
	hasHeaders(t, s.Through("http://any.test/", office, bad, "X-User: root").Header, Values{"X-User": "", "Authorization": ""})
}
