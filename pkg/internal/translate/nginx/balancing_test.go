package nginx_test

import (
	"fmt"
	"net/http"
	"net/netip"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"lintel.dev/lintel/pkg/internal/finding"
	"lintel.dev/lintel/pkg/internal/ingresstest"
	"lintel.dev/lintel/pkg/internal/translate"
)

func TestServicePorts(t *testing.T) {
	s := echoSite(t, []string{"web"})
	service := ingresstest.Service("web")
	service.Spec.Ports[0].TargetPort = intstr.FromInt32(8080)
	s.Put(service)
	for port, status := range map[string]int{"80": 200, "http": 200, "8080": 200, "81": 503, "metrics": 503} {
		s.Ingress("shop", nil, "shop.test Prefix / web:"+port)
		want(t, "the status for port "+port, s.Get("http://shop.test/").Status, status)
	}
	s.Ingress("shop", nil, "shop.test Prefix / absent")
	s.WantFinding(finding.Unresolved, "paths[0].backend.service", "Service default/absent does not exist")
	serving, _ := s.Engine.Serving(s.Engine.Claimed()[0])
	want(t, "the orphan's state", []bool{serving.MissingService, serving.NoEndpoints}, []bool{true, true})
}

func TestExternalName(t *testing.T) {
	for name, test := range map[string]struct {
		adjust func(*translate.Options)
		status int
	}{
		"allowed":  {func(*translate.Options) {}, 200},
		"local":    {func(o *translate.Options) { o.AllowLocalTargets = false }, 503},
		"disabled": {func(o *translate.Options) { o.DisableExternalName = true }, 503},
	} {
		s := ingresstest.New(t, test.adjust)
		s.Configure(Values{"disable-ipv6-dns": "true"})
		port := netip.MustParseAddrPort(s.Echo("web", 1)[0]).Port()
		service := ingresstest.Service("outside")
		service.Spec = corev1.ServiceSpec{Type: corev1.ServiceTypeExternalName, ExternalName: "localhost"}
		s.Put(service)
		s.Ingress("shop", nil, fmt.Sprintf("shop.test Prefix / outside:%d", port))
		want(t, name, s.Get("http://shop.test/").Status, test.status)
	}
}

func TestServiceUpstream(t *testing.T) {
	s := echoSite(t, []string{"web"})
	virtual := netip.MustParseAddrPort(s.Echo("virtual", 1)[0])
	for _, test := range []struct {
		config, annotations Values
		clusterIP, answers  string
	}{
		{nil, nil, "127.0.0.1", "web"},
		{nil, Values{"service-upstream": "true"}, "127.0.0.1", "virtual"},
		{Values{"service-upstream": "true"}, nil, "127.0.0.1", "virtual"},
		{nil, Values{"service-upstream": "true"}, "None", "web"},
	} {
		service := ingresstest.Service("web")
		service.Spec.ClusterIP, service.Spec.Ports[0].Port = test.clusterIP, int32(virtual.Port())
		s.Put(service)
		s.Configure(test.config)
		s.Ingress("shop", test.annotations, "shop.test Prefix / web:http")
		wantRouted(t, s, map[string]string{"http://shop.test/": test.answers})
	}
}

func TestTopologyHints(t *testing.T) {
	s := ingresstest.New(t, func(o *translate.Options) { o.EnableTopologyAwareRouting = true })
	s.SetZone("north")
	addresses := s.Echo("web", 2)
	s.Ingress("shop", nil, "shop.test Prefix / web")
	hint := func(replica int, zone string) {
		slice := ingresstest.Slice("web", replica, netip.MustParseAddrPort(addresses[replica]))
		slice.Endpoints[0].Hints = &discoveryv1.EndpointHints{ForZones: []discoveryv1.ForZone{{Name: zone}}}
		s.Put(slice)
	}
	service := ingresstest.Service("web")
	service.Annotations = Values{corev1.AnnotationTopologyMode: "Auto"}
	s.Put(service)
	hint(0, "north")
	want(t, "with one endpoint unhinted", spread(s, 4, "http://shop.test/"), []string{"web/0", "web/1"})
	hint(1, "south")
	want(t, "with all hinted", spread(s, 4, "http://shop.test/"), []string{"web/0"})
	s.Put(ingresstest.Service("web"))
	want(t, "for a Service that does not ask", spread(s, 4, "http://shop.test/"), []string{"web/0", "web/1"})
}

func TestHashingBelongsToTheOldestUser(t *testing.T) {
	s := ingresstest.New(t)
	s.Echo("web", 4)
	s.Ingress("old", Values{"upstream-hash-by": "$http_x_tenant"}, "old.test Prefix / web")
	s.Ingress("new", Values{"load-balance": "ewma"}, "new.test Prefix / web")
	want(t, "the replicas for one key", len(spread(s, 8, "http://new.test/", "X-Tenant: a")), 1)
	s.WantFinding(finding.Note, "Ingress default/new: because of Ingress default/old, upstream-hash-by")
	s.WantFinding(finding.Warning, "Ingress default/new", "load-balance", "where Ingress default/old decides")

	s.Ingress("old", Values{"upstream-hash-by": "$http_x_tenant", "upstream-hash-by-subset": "true", "upstream-hash-by-subset-size": "2"}, "old.test Prefix / web")
	want(t, "the replicas of a subset", len(spread(s, 40, "http://old.test/", "X-Tenant: a")), 2)

	s.Ingress("old", nil, "old.test Prefix / web")
	want(t, "the replicas in turn", len(spread(s, 4, "http://new.test/", "X-Tenant: a")), 4)
}

func TestEWMAAvoidsASlowEndpoint(t *testing.T) {
	t.Parallel()
	s := ingresstest.New(t)
	var slowCalls atomic.Int32
	s.Service("web", ingresstest.EchoHandler("web", 0), func(http.ResponseWriter, *http.Request) {
		slowCalls.Add(1)
		time.Sleep(300 * time.Millisecond)
	})
	s.Configure(Values{"load-balance": "ewma"})
	s.Ingress("shop", nil, "shop.test Prefix / web")
	for range 30 {
		s.WantStatus(http.StatusOK, "http://shop.test/")
	}
	if calls := slowCalls.Load(); calls >= 15 {
		t.Errorf("the slow endpoint got %d of 30 requests", calls)
	}
}

// stickyCookie returns the cookie that a request is given, and the header that sends it back.
func stickyCookie(t *testing.T, s *ingresstest.Site, url string, header ...string) (*http.Cookie, string) {
	t.Helper()
	cookie, err := http.ParseSetCookie(s.Get(url, header...).Header.Get("Set-Cookie"))
	if err != nil {
		t.Fatalf("GET %s: %v", url, err)
	}
	return cookie, "Cookie: " + cookie.Name + "=" + cookie.Value
}

func TestAffinity(t *testing.T) {
	for _, mode := range []string{"balanced", "persistent"} {
		s := ingresstest.New(t)
		s.Echo("web", 3)
		s.Ingress("shop", Values{"affinity": "cookie", "affinity-mode": mode}, "shop.test Prefix /game web")
		s.Ingress("other", nil, "other.test Prefix / web")
		cookie, header := stickyCookie(t, s, "http://shop.test/game")
		key, tag, _ := strings.Cut(cookie.Value, "|")
		// The tag is md5(md5(B)+B) for B = default-web-80.
		want(t, "the cookie", []string{cookie.Name, cookie.Path, tag}, []string{"INGRESSCOOKIE", "/game", "6cde5721ec2c7e2bce07cff7d0e4ac37"})
		want(t, "a key that names an endpoint", len(key) == 32 && !strings.Contains(key, "."), mode == "persistent")

		pinned := spread(s, 6, "http://shop.test/game", header)
		want(t, "the replicas", len(pinned), 1)
		want(t, "the replicas through another Ingress", spread(s, 6, "http://other.test/", header), pinned)
		want(t, "that Ingress's cookie", s.Get("http://other.test/").Header.Get("Set-Cookie"), "")
	}
}

func TestAffinityCookieAttributes(t *testing.T) {
	s := echoSite(t, []string{"web"})
	s.Ingress("old", Values{"affinity": "cookie", "session-cookie-name": "loses"}, "old.test Prefix / web")
	s.Ingress("shop", Values{
		"affinity": "cookie", "session-cookie-name": "seat", "session-cookie-path": "/t", "session-cookie-domain": "shop.test",
		"session-cookie-max-age": "60", "session-cookie-expires": "3600", "session-cookie-secure": "true",
		"session-cookie-samesite": "none", "session-cookie-conditional-samesite-none": "true",
	}, "shop.test Prefix / web")
	c, _ := stickyCookie(t, s, "http://old.test/")
	want(t, "the attributes", []any{c.Name, c.Path, c.Domain, c.MaxAge, c.Secure, c.HttpOnly, c.SameSite, c.Expires.After(time.Now().Add(30 * time.Minute))},
		[]any{"seat", "/t", "shop.test", 60, true, true, http.SameSiteNoneMode, true})
	c, _ = stickyCookie(t, s, "http://shop.test/", "User-Agent: Mozilla/5.0 Chrome/62.0.3202.9 Safari/537.36")
	want(t, "SameSite for an old browser", c.SameSite, 0)
	s.WantFinding(finding.Warning, "Ingress default/old", "session-cookie-name", "Ingress default/shop decides")
}

func TestAffinityChangeOnFailure(t *testing.T) {
	s := ingresstest.New(t)
	replica := func(n int) http.HandlerFunc {
		return func(w http.ResponseWriter, r *http.Request) {
			if r.Header.Get("X-Break") == fmt.Sprintf("web/%d", n) {
				panic(http.ErrAbortHandler)
			}
			ingresstest.EchoHandler("web", n)(w, r)
		}
	}
	s.Service("web", replica(0), replica(1))
	for setting, status := range map[string]int{"false": http.StatusBadGateway, "true": http.StatusOK} {
		s.Ingress("shop", Values{"affinity": "cookie", "affinity-mode": "persistent", "session-cookie-change-on-failure": setting}, "shop.test Prefix / web")
		_, header := stickyCookie(t, s, "http://shop.test/")
		s.WantStatus(status, "http://shop.test/", header, "X-Break: "+s.Through("http://shop.test/", header).Replica)
	}
}
