package nginx_test

import (
	"cmp"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync"
	"testing"

	"lintel.dev/lintel/pkg/internal/finding"
	"lintel.dev/lintel/pkg/internal/ingresstest"
)

// authGate is an auth service that does as the request says: its status is the
// header X-Verdict, or 401, and each header Reply-NAME becomes its header NAME.
type authGate struct {
	url   string
	mutex sync.Mutex
	calls []*http.Request
}

func newGate(s *ingresstest.Site) *authGate {
	gate := &authGate{}
	gate.url = "http://" + s.Service("gate", gate.ServeHTTP)[0] + "/check"
	return gate
}

func (g *authGate) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	g.mutex.Lock()
	g.calls = append(g.calls, r)
	g.mutex.Unlock()
	for name, values := range r.Header {
		if name, found := strings.CutPrefix(name, "Reply-"); found {
			w.Header()[name] = values
		}
	}
	status, _ := strconv.Atoi(cmp.Or(r.Header.Get("X-Verdict"), "401"))
	w.WriteHeader(status)
	_, _ = io.WriteString(w, "the gate's own page")
}

// wantCalls returns the calls since it was last asked.
func (g *authGate) wantCalls(t *testing.T, want int) []*http.Request {
	t.Helper()
	g.mutex.Lock()
	defer g.mutex.Unlock()
	calls := g.calls
	if g.calls = nil; len(calls) != want {
		t.Fatalf("the auth service got %d calls, want %d", len(calls), want)
	}
	return calls
}

const admitted = "X-Verdict: 200"

// eachAuthScope runs a test with its settings as annotations, and again as the ConfigMap's global keys.
func eachAuthScope(t *testing.T, test func(t *testing.T, s *ingresstest.Site, gate *authGate, set func(Values))) {
	for _, scope := range []string{"annotations", "global"} {
		t.Run(scope, func(t *testing.T) {
			s := ingresstest.New(t)
			s.Echo("web", 1)
			gate := newGate(s)
			set := func(settings Values) {
				config, annotations := Values{"enable-underscores-in-headers": "true"}, Values{"auth-url": gate.url}
				maps.Copy(annotations, settings)
				if scope == "global" {
					for name, text := range annotations {
						config["global-"+name] = text
					}
					annotations = nil
				}
				s.Configure(config)
				s.Ingress("shop", annotations, "shop.test Prefix / web", "shop.test Prefix /admin web", "shop.test Prefix /broken failing")
			}
			s.Service("failing", func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusInternalServerError) })
			set(nil)
			test(t, s, gate, set)
		})
	}
}

func TestAuthCall(t *testing.T) {
	eachAuthScope(t, func(t *testing.T, s *ingresstest.Site, gate *authGate, set func(Values)) {
		reply := s.Do("PUT", "http://shop.test/cart?a=1", strings.NewReader("tea"), admitted, "Cookie: sid=1", "X-Request-ID: seven",
			"X-Original-URL: forged", "X_Original_URL: forged", "X-Real-IP: forged", "X-Forwarded-For: forged", "X-Forwarded-Proto: https")
		if got := ingresstest.Received(t, reply); got.Method != http.MethodPut || got.BodyBytes != 3 {
			t.Errorf("the backend got %+v", got)
		}
		call := gate.wantCalls(t, 1)[0]
		if call.Method != http.MethodGet || call.RequestURI != "/check" || call.Host != "127.0.0.1" || call.ContentLength != 0 {
			t.Errorf("the call is %s %s to %s with %d bytes", call.Method, call.RequestURI, call.Host, call.ContentLength)
		}
		hasHeaders(t, call.Header, Values{
			"Cookie": "sid=1", "X-Request-ID": "seven", "X-Original-URL": "http://shop.test/cart?a=1", "X_original_url": "",
			"X-Original-Method": "PUT", "X-Real-IP": "127.0.0.1", "X-Forwarded-For": "127.0.0.1", "X-Forwarded-Proto": "",
			"X-Auth-Request-Redirect": "/cart?a=1", "X-Sent-From": "nginx-ingress-controller", "X-Original-URI": "",
		})

		set(Values{"auth-url": gate.url + "/$host$request_uri", "auth-method": "POST", "auth-request-redirect": "https://shop.test/home"})
		s.WantStatus(200, "http://shop.test/a%20b?c", admitted, "Connection: upgrade", "Upgrade: websocket")
		if call = gate.wantCalls(t, 1)[0]; call.Method != http.MethodPost || call.RequestURI != "/check/shop.test/a%20b?c" {
			t.Errorf("the call is %s %s", call.Method, call.RequestURI)
		}
		hasHeaders(t, call.Header, Values{
			"X-Original-Method": "GET", "X-Original-URI": "/a%20b?c", "X-Scheme": "http", "X-Auth-Request-Redirect": "https://shop.test/home", "Upgrade": "",
		})
	})
}

func TestAuthVerdicts(t *testing.T) {
	eachAuthScope(t, func(t *testing.T, s *ingresstest.Site, gate *authGate, set func(Values)) {
		for verdict, want := range map[string]int{"200": 200, "204": 200, "401": 401, "403": 403, "302": 500, "404": 500, "503": 500} {
			reply := s.WantStatus(want, "http://shop.test/", "X-Verdict: "+verdict, "Reply-WWW-Authenticate: Bearer", "Reply-Location: /login")
			hasHeaders(t, reply.Header, Values{"WWW-Authenticate": map[int]string{401: "Bearer"}[want], "Location": ""})
			if strings.Contains(reply.Body, "own page") {
				t.Errorf("the body of a %s reached the client", verdict)
			}
		}
		secure := httptest.NewTLSServer(gate)
		set(Values{"auth-url": secure.URL})
		s.WantStatus(200, "http://shop.test/", admitted)
		secure.Close()
		s.WantStatus(500, "http://shop.test/", admitted)
	})
}

func TestAuthResponseHeadersAndCookies(t *testing.T) {
	eachAuthScope(t, func(t *testing.T, s *ingresstest.Site, _ *authGate, set func(Values)) {
		set(Values{"auth-response-headers": "X-User, x-groups"})
		hasHeaders(t, s.Through("http://shop.test/", admitted, "Reply-X-User: ada", "Reply-X-Other: 1",
			"X-User: root", "X-Groups: ops", "X_Groups: ops", "Connection: X-User").Header,
			Values{"X-User": "ada", "X-Groups": "", "X_groups": "", "X-Other": ""})

		cookies := func(path string) http.Header {
			return s.Get("http://shop.test"+path, admitted, "Reply-Set-Cookie: a=1", "Reply-Set-Cookie: b=2").Header
		}
		hasHeaders(t, cookies("/"), Values{"Set-Cookie": "a=1 | b=2"})
		hasHeaders(t, cookies("/broken"), Values{"Set-Cookie": ""})
		set(Values{"auth-always-set-cookie": "true"})
		hasHeaders(t, cookies("/broken"), Values{"Set-Cookie": "a=1 | b=2"})
	})
}

func TestAuthSignIn(t *testing.T) {
	eachAuthScope(t, func(t *testing.T, s *ingresstest.Site, _ *authGate, set func(Values)) {
		const back = "http://shop.test%2Fcart%3Fa%3D1"
		for _, c := range []struct{ page, parameter, want string }{
			{"https://login.test/start", "", "https://login.test/start?rd=" + back},
			{"https://login.test?rm=$request_method", "next", "https://login.test?rm=GET&next=" + back},
			{"https://$host/start?rd=$escaped_request_uri", "", "https://shop.test/start?rd=%2Fcart%3Fa%3D1"},
			{"/start", "", "http://shop.test/start?rd=" + back},
		} {
			set(Values{"auth-signin": c.page, "auth-signin-redirect-param": c.parameter})
			hasHeaders(t, s.WantStatus(302, "http://shop.test/cart?a=1", "Reply-Set-Cookie: state=1").Header, Values{"Location": c.want, "Set-Cookie": "state=1"})
		}
		s.WantStatus(403, "http://shop.test/", "X-Verdict: 403")
	})
}

func TestAuthCache(t *testing.T) {
	eachAuthScope(t, func(t *testing.T, s *ingresstest.Site, gate *authGate, set func(Values)) {
		settings := Values{"auth-cache-key": "$http_x_key", "auth-cache-duration": "200 1h, 403 1h", "auth-response-headers": "X-User"}
		set(settings)
		for _, c := range []struct {
			header []string
			calls  int
		}{
			{[]string{"X-Key: good", admitted, "Reply-X-User: ada"}, 1},
			{[]string{"X-Key: banned", "X-Verdict: 403"}, 1},
			{[]string{"X-Key: unknown"}, 2},
			{[]string{"X-Key: renewed", admitted, "Reply-Set-Cookie: a=1"}, 2},
			{[]string{"X-Key: private", admitted, "Reply-Cache-Control: no-store"}, 2},
			{[]string{"X-Key: varied", admitted, "Reply-Vary: X-Verdict"}, 1},
		} {
			if first, second := s.Get("http://shop.test/", c.header...), s.Get("http://shop.test/", c.header...); first.Status != second.Status {
				t.Errorf("%v: statuses %d and %d", c.header, first.Status, second.Status)
			}
			gate.wantCalls(t, c.calls)
		}
		s.Ingress("neighbour", Values{"enable-global-auth": "false"}, "shop.test Prefix /docs web")
		hasHeaders(t, s.Through("http://shop.test/other", "X-Key: good").Header, Values{"X-User": "ada"})
		gate.wantCalls(t, 0)

		// A verdict is not good for another variant, rule or service.
		s.WantStatus(401, "http://shop.test/", "X-Key: varied")
		s.WantStatus(401, "http://shop.test/admin", "X-Key: good")
		settings["auth-url"] = gate.url + "/stricter"
		set(settings)
		s.WantStatus(401, "http://shop.test/", "X-Key: good")

		set(Values{"auth-cache-key": "$remote_user"})
		s.WantFinding(finding.Warning, "auth-cache-key", "holds no credential")
	})
}
