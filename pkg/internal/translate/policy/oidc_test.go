package policy_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"lintel.dev/lintel/pkg/internal/ingresstest"
	"lintel.dev/lintel/pkg/internal/proxytest"
)

func loginSite(t *testing.T, p *provider) *ingresstest.Site {
	s := newSite(t)
	trust(s, p.Server)
	s.Secret("login", Values{"client-secret": "oolong", "session-key": strings.Repeat("k", 32)})
	attach(s, "login", onGateway+","+onIngress,
		"oidc: {issuer: %q, caRef: {name: ca}, clientID: shop, secretRef: {name: login}, claimHeaders: [{claim: sub, header: X-User}]}", p.URL)
	return s
}

// cookieOf returns the header with which a browser sends back what a reply set.
func cookieOf(reply proxytest.Reply) string {
	var pairs []string
	for _, cookie := range (&http.Response{Header: reply.Header}).Cookies() {
		if cookie.MaxAge > 0 {
			pairs = append(pairs, cookie.Name+"="+cookie.Value)
		}
	}
	return "Cookie: " + strings.Join(pairs, "; ")
}

// logIn returns the reply to the callback.
func logIn(s *ingresstest.Site, p *provider, url string, changes claimSet) proxytest.Reply {
	begun := s.WantStatus(302, url)
	return s.Get(p.authorize(begun.Header.Get("Location"), changes), cookieOf(begun))
}

func TestLoginAcrossTwoProxies(t *testing.T) {
	p := newProvider(t)
	first, second := loginSite(t, p), loginSite(t, p)
	begun := first.WantStatus(302, "http://shop.test//other.test/cart?a=1")
	done := second.Get(p.authorize(begun.Header.Get("Location"), nil), cookieOf(begun))
	ingresstest.WantReply(t, done, 302, "Location: http://shop.test//other.test/cart?a=1", "Cache-Control: no-store")

	session := cookieOf(done)
	ingresstest.WantHeaders(t, first.Through("http://shop.test/", session+"; theme=dark", "X-User: root").Header, "X-User: ada", "Cookie: theme=dark")
	first.WantStatus(302, "http://blog.test/", session)
	first.WantStatus(302, "http://shop.test/", session[:len(session)-4]+"AAAA")
	first.WantStatus(401, "http://shop.test/", "Sec-Fetch-Mode: cors")
	if cleared := first.WantStatus(200, "http://shop.test/oauth2/logout", session).Header.Get("Set-Cookie"); !strings.Contains(cleared, "Max-Age=0") {
		t.Errorf("logging out set %q", cleared)
	}
	first.Secret("login", Values{"client-secret": "oolong", "session-key": strings.Repeat("n", 32)})
	first.WantStatus(302, "http://shop.test/", session)
}

func TestLoginOverHTTPS(t *testing.T) {
	p := newProvider(t)
	s := loginSite(t, p)
	done := logIn(s, p, "https://wiki.test/", nil)
	if cookie := done.Header.Get("Set-Cookie"); !strings.HasPrefix(cookie, "__Host-") || !strings.HasSuffix(cookie, "HttpOnly; Secure; SameSite=Lax") {
		t.Errorf("the cookie is %q", cookie)
	}
	s.WantStatus(200, "https://wiki.test/", cookieOf(done))
}

func TestForgedCallbacks(t *testing.T) {
	p := newProvider(t)
	s := loginSite(t, p)
	victim, attacker := s.WantStatus(302, "http://shop.test/"), s.WantStatus(302, "http://shop.test/")
	callback := p.authorize(attacker.Header.Get("Location"), nil)
	s.WantStatus(400, callback)
	s.WantStatus(400, callback, cookieOf(victim))
	s.WantStatus(400, callback+"x", cookieOf(attacker))
	// A code from one login is no good with the state of another.
	own := p.authorize(victim.Header.Get("Location"), nil)
	foreignCode, _, _ := strings.Cut(callback, "&")
	_, ownState, _ := strings.Cut(own, "&")
	s.WantStatus(502, foreignCode+"&"+ownState, cookieOf(victim))
	// The cookie of a login that has begun is no session.
	name, value, _ := strings.Cut(cookieOf(victim), "=")
	prefix, _, _ := strings.Cut(name, "login-")
	s.WantStatus(302, "http://shop.test/", prefix+"session="+value)

	for about, changes := range map[string]claimSet{
		"nonce": {"nonce": "replayed"}, "audience": {"aud": "blog"}, "party": {"azp": "blog"},
		"issuer": {"iss": "https://other.test"}, "expiry": {"exp": time.Now().Add(-time.Second).Unix()},
	} {
		if reply := logIn(s, p, "http://shop.test/", changes); reply.Status != 502 || cookieOf(reply) != "Cookie: " {
			t.Errorf("a wrong %s: status %d, %v", about, reply.Status, reply.Header)
		}
	}
}

func TestSessionExpiresAndKeysRotate(t *testing.T) {
	p := newProvider(t)
	s := loginSite(t, p)
	lasting := cookieOf(logIn(s, p, "http://shop.test/", nil))
	p.rotate()
	expiry := time.Now().Add(4 * time.Second).Truncate(time.Second)
	brief := logIn(s, p, "http://shop.test/", claimSet{"exp": expiry.Unix()})
	awaitStatus(t, s, 302, "http://shop.test/", cookieOf(brief))
	if time.Now().Before(expiry) {
		t.Errorf("the session ended early, or never began: status %d", brief.Status)
	}
	s.WantStatus(200, "http://shop.test/", lasting)
}
