package gateway_test

import (
	"bufio"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"lintel.dev/lintel/pkg/internal/ingresstest"
	"lintel.dev/lintel/pkg/internal/proxytest"
	"lintel.dev/lintel/pkg/internal/translate"
)

func plainSite(t *testing.T, services ...string) *site {
	s := newSite(t)
	s.echo(services...)
	s.gateway(plainListener)
	return s
}

func TestMatchPrecedence(t *testing.T) {
	s := plainSite(t, "root", "prefix", "exact", "method", "header", "query", "pattern", "newer")
	s.route("first", `rules: [
		{`+to("root")+`},
		{matches: [{path: {value: /a/}}], `+to("prefix")+`},
		{matches: [{path: {value: /a}, queryParams: [{name: q, value: "1"}]}], `+to("query")+`},
		{matches: [{path: {value: /a}, headers: [{name: X-V, type: RegularExpression, value: 'v\d'}, {name: x-v, value: ignored}]}], `+to("header")+`},
		{matches: [{path: {value: /a}, method: POST}], `+to("method")+`},
		{matches: [{path: {type: RegularExpression, value: '/a/\d+'}}], `+to("pattern")+`},
		{matches: [{path: {type: Exact, value: /a/7}}, {path: {type: Exact, value: /b%20c}}], `+to("exact")+`}]`)
	s.route("a-newer", "rules: [{matches: [{path: {value: /a}}, {path: {value: /a/long}}], "+to("newer")+"}]")
	s.wantAnswers(map[string]string{
		"http://a.test/ab": "root", "http://a.test/A": "root", "http://a.test/a": "prefix", "http://a.test/a/long/x": "newer",
		"http://a.test/a?q=1": "query", "http://a.test/a?q=1 X-V:v1": "header", "http://a.test/a X-V:v12": "prefix", "POST http://a.test/a X-V:v1": "method",
		"http://a.test/a/8": "pattern", "http://a.test/a/8x": "prefix", "http://a.test/a/7": "exact", "http://a.test/b%20c": "exact",
	})
}

func TestHostnamesFallThroughWithinOneListener(t *testing.T) {
	s := newSite(t)
	s.echo("any", "wide", "named", "inner")
	s.gateway(plainListener + `, {name: inner, port: 80, protocol: HTTP, hostname: "*.in.test"}`)
	s.put("HTTPRoute any", "parentRefs: [{name: edge, sectionName: http}], rules: [{"+to("any")+"}]")
	s.put("HTTPRoute wide", `parentRefs: [{name: edge, sectionName: http}], hostnames: ["*.test", x.in.test], rules: [{matches: [{path: {value: /w}}], `+to("wide")+"}]")
	s.route("named", "hostnames: [a.test], rules: [{matches: [{path: {value: /w/n}}], "+to("named")+"}]")
	s.put("HTTPRoute inner", `parentRefs: [{name: edge, sectionName: inner}], hostnames: ["*.test"], rules: [{matches: [{path: {value: /i}}], `+to("inner")+"}]")
	s.wantAnswers(map[string]string{
		"http://a.test/w/n": "named", "http://a.test/w": "wide", "http://a.test/": "any", "http://deep.b.test/w": "wide", "http://test/w": "any",
		"http://a.b.in.test/i": "inner", "http://x.in.test/w": "404", "http://a.test/i": "any",
	})
	s.wantStatus("Gateway edge", "sets 0; http 3; inner 1")
}

func TestFilters(t *testing.T) {
	s := newSite(t)
	s.echo("web")
	s.gateway(plainListener + ", {name: other, port: 8080, protocol: HTTP}")
	s.route("shop", `rules: [
		{filters: [
			{type: RequestHeaderModifier, requestHeaderModifier: {set: [{name: X-Set, value: $host}], add: [{name: X-Add, value: two}], remove: [X-Gone]}},
			{type: ResponseHeaderModifier, responseHeaderModifier: {add: [{name: X-Back, value: "1"}], remove: [Content-Type]}}],
		 backendRefs: [{name: web, port: 80, filters: [{type: RequestHeaderModifier, requestHeaderModifier: {add: [{name: X-Add, value: three}]}}]}]},
		{matches: [{path: {value: /old}}, {path: {value: /older/}}], `+to("web")+`,
		 filters: [{type: URLRewrite, urlRewrite: {hostname: inner.test, path: {type: ReplacePrefixMatch, replacePrefixMatch: /new}}}]},
		{matches: [{path: {value: /moved}}], filters: [{type: RequestRedirect, requestRedirect: {statusCode: 307, path: {type: ReplaceFullPath, replaceFullPath: /here}}}]},
		{matches: [{path: {value: /secure}}], filters: [{type: RequestRedirect, requestRedirect: {scheme: https, hostname: b.test}}]}]`)

	reply := s.send(http.MethodGet, "http://a.test/", "X-Set: own", "X-Add: one", "X-Gone: 1")
	got := ingresstest.Received(t, reply).Header
	want(t, "the request's headers", [][]string{got["X-Set"], got["X-Add"], got["X-Gone"]}, [][]string{{"$host"}, {"one", "two", "three"}, nil})
	want(t, "the response's headers", []string{reply.Header.Get("X-Back"), reply.Header.Get("Content-Type")}, []string{"1", ""})

	rewritten := s.through("http://a.test/older/x?y=1")
	want(t, "the rewritten URL", rewritten.Host+rewritten.Target, "inner.test/new/x?y=1")
	for url, location := range map[string]string{
		"http://a.test/moved/x": "http://a.test/here", "http://a.test:8080/moved": "http://a.test:8080/here", "http://a.test:8080/secure": "https://b.test/secure",
	} {
		want(t, "the Location of "+url, s.send(http.MethodGet, url).Header.Get("Location"), location)
	}
}

func TestMirror(t *testing.T) {
	s := plainSite(t, "web")
	copies := make(chan string, 2)
	s.serviceAt("shadow", proxytest.Backend(t, "shadow", func(_ http.ResponseWriter, r *http.Request) { copies <- r.RequestURI }).Endpoints[0])
	mirror := func(settings string) string { return "{type: RequestMirror, requestMirror: {" + settings + "}}" }
	s.route("shop", "rules: [{"+to("web")+", filters: ["+mirror("backendRef: {name: shadow, port: 80}, fraction: {numerator: 3, denominator: 3}")+
		", "+mirror("backendRef: {name: absent, port: 80}")+"]}]")
	s.wantAnswers(map[string]string{"http://a.test/x": "web"})
	s.wantStatus("HTTPRoute shop", "edge ResolvedRefs=BackendNotFound")
	select {
	case target := <-copies:
		want(t, "the copy", target, "/x")
	case <-time.After(proxytest.Patience):
		t.Error("no copy arrived")
	}
	s.wantLargeBodyRefused()
}

func (s *site) wantLargeBodyRefused() {
	s.t.Helper()
	conn := s.Dial("gateway-tcp-80")
	_, _ = io.WriteString(conn, "POST / HTTP/1.1\r\nHost: a.test\r\nContent-Length: 104857601\r\n\r\n")
	line, _ := bufio.NewReader(conn).ReadString('\n')
	want(s.t, "that a body too large to keep is refused", strings.HasPrefix(line, "HTTP/1.1 413"), true)
}

func TestWeights(t *testing.T) {
	s := plainSite(t, "a", "b")
	s.route("shop", "rules: [{backendRefs: [{name: b, port: 80, weight: 0}, {name: a, port: 80}, {name: absent, port: 80}]}]")
	seen, client := map[int]bool{}, s.client()
	for range 40 {
		reply := proxytest.Send(t, client, http.MethodGet, "http://a.test/", nil)
		if seen[reply.Status] = true; reply.Status == http.StatusOK {
			want(t, "the Service", ingresstest.Received(t, reply).Service, "a")
		}
	}
	want(t, "the statuses", slices.Sorted(maps.Keys(seen)), []int{200, 500})
}

func TestABrokenRuleNeverFallsToABroaderOne(t *testing.T) {
	s := plainSite(t, "web", "other/web")
	s.store(ingresstest.Service("empty"))
	s.put("Service outside", "type: ExternalName, externalName: localhost, ports: [{port: 80}]")
	s.route("broad", "rules: [{"+to("web")+"}]")
	for rule, test := range map[string]struct{ answer, status string }{
		"backendRefs: []": {"500", "edge"},
		"backendRefs: [{name: web, port: 80, weight: 0}]": {"500", "edge"},
		to("empty"):                            {"503", "edge"},
		to("outside"):                          {"500", "edge ResolvedRefs=BackendNotFound"},
		to("absent"):                           {"500", "edge ResolvedRefs=BackendNotFound"},
		"backendRefs: [{name: web, port: 81}]": {"500", "edge ResolvedRefs=BackendNotFound"},
		"backendRefs: [{name: web, port: 80, group: a.test, kind: Bucket}]":                                                  {"500", "edge ResolvedRefs=InvalidKind"},
		"backendRefs: [{name: web, port: 80, namespace: other}]":                                                             {"500", "edge ResolvedRefs=RefNotPermitted"},
		to("web") + ", filters: [{type: ExtensionRef, extensionRef: {group: a.test, kind: Login, name: x}}]":                 {"500", "edge ResolvedRefs=InvalidKind"},
		to("web") + ", filters: [{type: ExternalAuth}]":                                                                      {"500", "edge Accepted=UnsupportedValue"},
		to("web") + ", timeouts: {request: soon}":                                                                            {"500", "edge Accepted=UnsupportedValue"},
		to("web") + ", filters: [{type: RequestHeaderModifier, requestHeaderModifier: {remove: [Content-Length]}}]":          {"500", "edge Accepted=UnsupportedValue"},
		"filters: [{type: URLRewrite, urlRewrite: {}}, {type: RequestRedirect, requestRedirect: {}}]":                        {"500", "edge Accepted=IncompatibleFilters"},
		to("web") + "}, {matches: [{path: {type: RegularExpression, value: 'a)|(b'}}], backendRefs: [{name: web, port: 80}]": {"web", "edge PartiallyInvalid=UnsupportedValue"},
	} {
		s.route("shop", "rules: [{matches: [{path: {value: /admin}}], "+rule+"}]")
		s.wantAnswers(map[string]string{"http://a.test/admin": test.answer, "http://a.test/": "web"})
		s.wantStatus("HTTPRoute shop", test.status)
		want(t, "findings with "+rule, len(s.engine.Findings(keyOf("HTTPRoute shop"))) > 0, test.status != "edge")
	}
}

func TestReferenceGrant(t *testing.T) {
	s := plainSite(t, "other/web")
	s.route("shop", "rules: [{backendRefs: [{name: web, namespace: other, port: 80}]}]")
	const from = "from: [{group: gateway.networking.k8s.io, kind: HTTPRoute, namespace: default}], "
	for grant, answer := range map[string]string{
		from + `to: [{group: "", kind: Service}]`:                                                                          "other/web",
		from + `to: [{group: "", kind: Service, name: web}]`:                                                               "other/web",
		from + `to: [{group: "", kind: Service, name: api}]`:                                                               "500",
		from + `to: [{group: "", kind: Secret}]`:                                                                           "500",
		`from: [{group: gateway.networking.k8s.io, kind: TCPRoute, namespace: default}], to: [{group: "", kind: Service}]`: "500",
	} {
		s.put("ReferenceGrant other/grant", grant)
		s.wantAnswers(map[string]string{"http://a.test/": answer})
		s.remove("ReferenceGrant other/grant")
		s.wantAnswers(map[string]string{"http://a.test/": "500"})
	}
}

func TestTimeoutsAndRetries(t *testing.T) {
	s := plainSite(t)
	var calls atomic.Int32
	s.serviceAt("web", proxytest.Backend(t, "web", func(w http.ResponseWriter, r *http.Request) {
		if calls.Add(1); r.URL.Path == "/stuck" {
			<-r.Context().Done()
		}
		w.WriteHeader(http.StatusBadGateway)
	}).Endpoints[0])
	for _, test := range []struct {
		settings, path, answer string
		calls                  int32
	}{
		{"name: plain", "/", "502", 1},
		{"retry: {codes: [502], attempts: 3, backoff: 1ms}", "/", "502", 4},
		{"retry: {codes: [503]}", "/", "502", 1},
		{"timeouts: {request: 50ms}", "/stuck", "504", 1},
		{"timeouts: {backendRequest: 50ms}", "/stuck", "504", 1},
	} {
		s.route("shop", "rules: [{"+to("web")+", "+test.settings+"}]")
		calls.Store(0)
		s.wantAnswers(map[string]string{"http://a.test" + test.path: test.answer})
		if test.path == "/" {
			want(t, "the calls with "+test.settings, calls.Load(), test.calls)
		}
	}
}

func TestGRPCRouteAndH2C(t *testing.T) {
	s := plainSite(t)
	for _, name := range []string{"both", "service", "method", "header"} {
		server := httptest.NewUnstartedServer(ingresstest.EchoHandler(name, 0))
		server.Config.Protocols = new(http.Protocols)
		server.Config.Protocols.SetUnencryptedHTTP2(true)
		server.Start()
		t.Cleanup(server.Close)
		s.serviceAt(name, server.Listener.Addr().String())
	}
	s.put("GRPCRoute rpc", `parentRefs: [{name: edge}], hostnames: [rpc.test], rules: [
		{matches: [{headers: [{name: v, value: "2"}]}], `+to("header")+`},
		{matches: [{method: {method: Get}}], `+to("method")+`},
		{matches: [{method: {service: shop.Cart}}], `+to("service")+`},
		{matches: [{method: {service: shop.Cart, method: Put}}], `+to("both")+`},
		{matches: [{method: {type: RegularExpression, service: 'old\..+'}}], `+to("absent")+`}]`)
	s.wantAnswers(map[string]string{
		"http://rpc.test/shop.Cart/Put": "both", "http://rpc.test/shop.Cart/Get": "service", "http://rpc.test/shop.Carts/Get v:2": "method",
		"http://rpc.test/a/b v:2": "header", "http://rpc.test/a/b": "404", "http://rpc.test/old.Cart/Put": "503",
	})

	s.put("Service both", "ports: [{name: http, port: 80, appProtocol: kubernetes.io/h2c}]")
	s.route("web", "hostnames: [a.test], rules: [{"+to("both")+"}]")
	want(t, "the protocol", s.through("http://a.test/").Proto, "HTTP/2.0")
	s.wantLargeBodyRefused()

	s.remove("HTTPRoute web")
	s.put("GRPCRoute rpc", "parentRefs: [{name: edge}], hostnames: [a.test], rules: [{"+to("service")+"}]")
	s.wantLargeBodyRefused()
}

func TestSharingTheIngressProxy(t *testing.T) {
	s := newSite(t, func(o *translate.Options) { o.ShareGateways = true })
	s.echo("old", "new", "second")
	s.store(ingresstest.Ingress("shop", nil, "shop.test Prefix / old"))
	s.gateway(plainListener)
	s.route("shop", "hostnames: [shop.test], rules: [{matches: [{path: {value: /cart}}], "+to("new")+"}]")
	s.put("Gateway second", "gatewayClassName: lintel, listeners: ["+plainListener+", {name: raw, port: 443, protocol: TCP}]")
	s.put("HTTPRoute blog", "parentRefs: [{name: second}], hostnames: [blog.test], rules: [{"+to("second")+"}]")
	s.wantAnswers(map[string]string{"http://shop.test/cart": "new", "http://shop.test/": "old", "http://blog.test/": "second", "http://other.test/": "404"})
	s.wantStatus("Gateway second", "sets 0 Accepted=ListenersNotValid; http 1; raw 0 Accepted=PortUnavailable Programmed=Invalid")
}
