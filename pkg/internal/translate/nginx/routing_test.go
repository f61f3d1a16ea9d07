package nginx_test

import (
	"net/http"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"

	"lintel.dev/lintel/pkg/internal/finding"
	"lintel.dev/lintel/pkg/internal/ingresstest"
	"lintel.dev/lintel/pkg/internal/translate"
)

// wantRouted checks which Service answers each URL. "" is the built-in 404.
func wantRouted(t *testing.T, s *ingresstest.Site, services map[string]string) {
	t.Helper()
	for url, service := range services {
		if service == "" {
			s.WantStatus(http.StatusNotFound, url)
		} else {
			want(t, "the Service of "+url, s.Through(url).Service, service)
		}
	}
}

func echoSite(t *testing.T, services []string, adjust ...func(*translate.Options)) *ingresstest.Site {
	t.Helper()
	s := ingresstest.New(t, adjust...)
	for _, name := range services {
		s.Echo(name, 1)
	}
	return s
}

func TestClass(t *testing.T) {
	for name, test := range map[string]struct {
		field, annotation string
		adjust            func(*translate.Options)
		served            bool
	}{
		"our controller":              {field: "public", served: true},
		"another controller":          {field: "foreign"},
		"no such class":               {field: "absent"},
		"the field beats annotation":  {field: "foreign", annotation: "nginx"},
		"annotation":                  {annotation: "nginx", served: true},
		"another annotation":          {annotation: "public"},
		"none":                        {},
		"none, watched":               {adjust: func(o *translate.Options) { o.WatchIngressWithoutClass = true }, served: true},
		"assumed":                     {field: "nginx", served: true},
		"not assumed":                 {field: "nginx", adjust: func(o *translate.Options) { o.AssumeIngressClass = false }},
		"by name":                     {field: "foreign", adjust: func(o *translate.Options) { o.IngressClass, o.IngressClassByName = "foreign", true }, served: true},
		"unreadable, field":           {field: "public", adjust: func(o *translate.Options) { o.IngressClassesUnreadable = true }},
		"unreadable, annotation":      {field: "foreign", annotation: "nginx", adjust: func(o *translate.Options) { o.IngressClassesUnreadable = true }, served: true},
		"another namespace":           {field: "public", adjust: func(o *translate.Options) { o.WatchNamespace = "other" }},
		"a selector that matches":     {field: "public", adjust: func(o *translate.Options) { o.NamespaceSelector = labels.Set{"team": "shop"}.AsSelector() }, served: true},
		"a selector that misses this": {field: "public", adjust: func(o *translate.Options) { o.NamespaceSelector = labels.Set{"team": "blog"}.AsSelector() }},
	} {
		t.Run(name, func(t *testing.T) {
			s := echoSite(t, []string{"web"}, func(o *translate.Options) {
				if test.adjust != nil {
					test.adjust(o)
				}
			})
			ingress := ingresstest.Ingress("shop", nil, "shop.test Prefix / web")
			if ingress.Spec.IngressClassName = nil; test.field != "" {
				ingress.Spec.IngressClassName = &test.field
			}
			if test.annotation != "" {
				ingress.Annotations = Values{"kubernetes.io/ingress.class": test.annotation}
			}
			s.Put(ingress)
			s.Put(
				&networkingv1.IngressClass{ObjectMeta: metav1.ObjectMeta{Name: "public"}, Spec: networkingv1.IngressClassSpec{Controller: "k8s.io/ingress-nginx"}},
				&networkingv1.IngressClass{ObjectMeta: metav1.ObjectMeta{Name: "foreign"}, Spec: networkingv1.IngressClassSpec{Controller: "example.com/proxy"}},
				&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: ingresstest.Namespace, Labels: Values{"team": "shop"}}},
			)
			want(t, "served", s.Get("http://shop.test/").Status == http.StatusOK, test.served)
			want(t, "claimed", len(s.Engine.Claimed()) == 1, test.served)
		})
	}
}

func TestHostsAndPaths(t *testing.T) {
	s := echoSite(t, []string{"a", "b", "c", "d"})
	s.Ingress("shop", nil, "shop.test Prefix /cart a", "shop.test Exact /cart b", "shop.test ImplementationSpecific /cart/old c", "shop.test Prefix /docs/ d")
	s.Ingress("wide", nil, "*.test Prefix / c", "- Prefix /any d")
	wantRouted(t, s, map[string]string{
		"http://shop.test/cart": "b", "http://shop.test/cart/": "a", "http://shop.test/carts": "",
		"http://shop.test/cart/old/1": "c", "http://shop.test/cart/older": "a", "http://shop.test/Cart": "",
		"http://shop.test/any": "", "http://blog.test/any": "c", "http://a.blog.test/any": "d", "http://a.blog.test/": "",
	})
	wantRedirect(t, s, "http://shop.test/docs?a=1", http.StatusMovedPermanently, "http://shop.test/docs/?a=1")
}

func TestOldestKeepsAPath(t *testing.T) {
	s := echoSite(t, []string{"a", "other/b"})
	s.Ingress("first", nil, "shop.test Prefix /cart a")
	s.Ingress("other/second", nil, "shop.test ImplementationSpecific /cart b")
	wantRouted(t, s, map[string]string{"http://shop.test/cart": "a"})
	s.WantFinding(finding.Warning, "Ingress other/second: ", "Ingress default/first has \"/cart\"")
	s.WantFinding(finding.Warning, "Ingress default/first: ", "from Ingress other/second")

	s.Delete(translate.Ingress, "first")
	wantRouted(t, s, map[string]string{"http://shop.test/cart": "other/b"})
	s.WantNoFindings()
}

func TestTiesGoToTheGreaterNameAndUndatedIsNewest(t *testing.T) {
	s := echoSite(t, []string{"a", "b", "c"})
	a, b := ingresstest.Ingress("a", nil, "shop.test Prefix / a"), ingresstest.Ingress("b", nil, "shop.test Prefix / b")
	a.CreationTimestamp, b.CreationTimestamp = ingresstest.Minute(1), ingresstest.Minute(1)
	s.Put(a, b, ingresstest.Ingress("c", nil, "shop.test Prefix / c"))
	wantRouted(t, s, map[string]string{"http://shop.test/": "b"})
}

func TestDefaultBackends(t *testing.T) {
	s := echoSite(t, []string{"web", "spare", "everything", "global"}, func(o *translate.Options) {
		o.DefaultBackendService = types.NamespacedName{Namespace: ingresstest.Namespace, Name: "global"}
	})
	s.Ingress("shop", nil, "shop.test Prefix /cart web", "default spare")
	s.Ingress("blog", Values{"backend-protocol": "HTTPS"}, "blog.test")
	wantRouted(t, s, map[string]string{"http://shop.test/x": "spare", "http://blog.test/x": "global", "http://unknown.test/": "global"})

	s.Ingress("all", Values{"rewrite-target": "/x", "permanent-redirect": "http://new.test/", "force-ssl-redirect": "true"}, "default everything")
	want(t, "the catch-all's target", s.Through("http://unknown.test/page").Target, "/page")

	s.Delete(translate.EndpointSlice, "global-0")
	wantRouted(t, s, map[string]string{"http://blog.test/x": "", "http://unknown.test/": "everything"})
}

func TestDefaultBackendAnnotationCoversAnOutage(t *testing.T) {
	s := echoSite(t, []string{"web", "sorry"})
	s.Ingress("shop", Values{"default-backend": "sorry"}, "shop.test Prefix /cart web")
	wantRouted(t, s, map[string]string{"http://shop.test/cart": "web", "http://shop.test/other": ""})

	s.Delete(translate.EndpointSlice, "web-0")
	got := s.Through("http://shop.test/cart/4", "X-Code: 200")
	want(t, "the request", []string{got.Service, got.Target, got.Header.Get("X-Code"), got.Header.Get("X-Service-Name")}, []string{"sorry", "/cart/4", "503", "web"})

	s.Delete(translate.Service, "sorry")
	s.WantStatus(http.StatusServiceUnavailable, "http://shop.test/cart")
	s.WantFinding(finding.Unresolved, "default-backend", "Service default/sorry does not exist")
}

func TestPatternsSpreadOverTheHost(t *testing.T) {
	s := echoSite(t, []string{"docs", "other/api"})
	s.Ingress("docs", nil, "shop.test Exact /docs docs", "blog.test Exact /docs docs", "shop.test ImplementationSpecific /a( docs")
	s.Ingress("other/api", Values{"use-regex": "true"}, "shop.test ImplementationSpecific /api/(?!private) api")
	wantRouted(t, s, map[string]string{
		"http://shop.test/DOCSearch": "docs", "http://blog.test/docsearch": "", "http://shop.test/api/x": "other/api", "http://shop.test/api/private": "",
	})
	s.WantStatus(http.StatusServiceUnavailable, "http://shop.test/a(")
	s.WantFinding(finding.Warning, "Ingress default/docs: because of Ingress other/api", "pattern")
	s.WantFinding(finding.Warning, "Ingress other/api: ", "use-regex", "affects Ingress default/docs")
}

func TestExactRootDoesNotWidenOnAHostOfPatterns(t *testing.T) {
	s := echoSite(t, []string{"web"})
	s.Ingress("shop", Values{"use-regex": "true"}, "shop.test Exact / web")
	wantRouted(t, s, map[string]string{"http://shop.test/private": ""})
	s.WantFinding(finding.Warning, "never used")
}

func TestTooRiskyARewriteStillClosesItsPattern(t *testing.T) {
	s := echoSite(t, []string{"web"})
	s.Configure(Values{"annotations-risk-level": "Low"})
	s.Ingress("site", nil, "shop.test Prefix / web")
	s.Ingress("admin", Values{"rewrite-target": "/$2"}, "shop.test ImplementationSpecific /admin(/|$)(.*) web")
	s.WantStatus(http.StatusServiceUnavailable, "http://shop.test/admin/users")
}

func TestRefusedIngressKeepsItsPathsAndSparesItsNeighbours(t *testing.T) {
	s := echoSite(t, []string{"web"})
	s.Ingress("bad", Values{"use-regex": "true", "load-balance": "ip_hash", "app-root": "/x"}, "shop.test ImplementationSpecific /admin/[0-9]+ web", "shop.test Prefix /a web")
	s.Ingress("good", nil, "shop.test Prefix / web", "shop.test Prefix /assets web", "shop.test Exact /only web")
	s.WantStatus(http.StatusServiceUnavailable, "http://shop.test/admin/7")
	s.WantStatus(http.StatusServiceUnavailable, "http://shop.test/a")
	wantRouted(t, s, map[string]string{"http://shop.test/": "web", "http://shop.test/assets/x": "web"})
	want(t, "the effect", s.WantFinding(finding.Invalid, "load-balance", `"ip_hash"`, "write round_robin or ewma").Effect, finding.Refused)
}

func TestAliases(t *testing.T) {
	s := echoSite(t, []string{"web", "owner"})
	certificate := certify(t, s, "cert", "shop.test", "store.test")
	s.Ingress("shop", Values{"server-alias": `Store.test, .outlets.test, ~^pr-\d+\.test$, taken.test, www.any.*`}, "shop.test Prefix / web", "tls cert shop.test")
	s.Ingress("taken", nil, "taken.test Prefix / owner")
	wantRouted(t, s, map[string]string{
		"http://outlets.test/": "web", "http://a.b.outlets.test/": "web", "http://pr-7.test/": "web", "http://www.any.where/": "web",
		"http://pr-x.test/": "", "http://taken.test/": "owner",
	})
	want(t, "the alias's certificate", s.Get("https://store.test/").TLS.PeerCertificates[0].Raw, certificate.Raw)
	s.WantFinding(finding.Warning, "taken.test has a rule of its own")
}

func TestFromToWWWRedirect(t *testing.T) {
	s := echoSite(t, []string{"web"})
	certificate := certify(t, s, "cert", "shop.test", "www.shop.test")
	s.Ingress("shop", Values{"from-to-www-redirect": "true"}, "www.shop.test Prefix / web", "tls cert shop.test www.shop.test")
	s.Configure(Values{"http-redirect-code": "301"})
	s.WantNoFindings()
	wantRedirect(t, s, "https://shop.test/a/?b=c/", http.StatusMovedPermanently, "https://www.shop.test/a/?b=c")
	want(t, "the twin's certificate", s.Get("https://shop.test/").TLS.PeerCertificates[0].Raw, certificate.Raw)

	s.Ingress("bare", nil, "shop.test Prefix / web")
	wantRouted(t, s, map[string]string{"http://shop.test/": "web"})
}

func TestHostOwnership(t *testing.T) {
	s := echoSite(t, []string{"web", "other/web"}, func(o *translate.Options) { o.HostOwnership = translate.HostsByNamespace })
	s.Ingress("shop", Values{"server-alias": "store.test"}, "shop.test Prefix / web")
	s.Ingress("other/in", Values{"use-regex": "true"}, "shop.test Prefix /in web", "store.test Prefix / web", "own.test Prefix / web")
	s.Ingress("other/alias", Values{"server-alias": "store.test"}, "a.test Prefix / web")
	s.Ingress("other/canary", Values{"canary": "true", "canary-weight": "100"}, "shop.test Prefix / web")
	wantRouted(t, s, map[string]string{"http://shop.test/in": "web", "http://store.test/": "web", "http://own.test/": "other/web"})
	s.WantFinding(finding.Invalid, "Ingress other/in", "shop.test is reserved")
	s.WantFinding(finding.Invalid, "Ingress other/alias", "store.test is reserved")
	s.WantFinding(finding.Note, "Ingress default/shop", "keeps store.test from Ingress other/in")

	s.Delete(translate.Ingress, "shop")
	wantRouted(t, s, map[string]string{"http://shop.test/in": "other/web"})
}

func TestStatusPages(t *testing.T) {
	s := echoSite(t, []string{"web"}, func(o *translate.Options) { o.HealthCheckPath = "/alive" })
	s.Ingress("all", nil, "- Prefix / web", "shop.test Prefix / web")
	want(t, "the health page", s.WantStatus(http.StatusOK, "http://unknown.test/alive").Body, "")
	wantRouted(t, s, map[string]string{"http://shop.test/alive": "web", "http://shop.test/nginx_status": "web"})
	if page := s.Get("http://unknown.test/nginx_status").Body; !strings.HasPrefix(page, "Active connections: ") {
		t.Errorf("the status page is %q", page)
	}

	s.Configure(Values{"nginx-status-ipv4-whitelist": "", "nginx-status-ipv6-whitelist": "2001:db8::/32", "enable-real-ip": "true"})
	s.WantStatus(http.StatusForbidden, "http://unknown.test/nginx_status")
	s.WantStatus(http.StatusOK, "http://unknown.test/nginx_status", "X-Forwarded-For: 2001:db8::1")
}
