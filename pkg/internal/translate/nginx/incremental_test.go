package nginx_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"net/netip"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"lintel.dev/lintel/pkg/internal/ingresstest"
	"lintel.dev/lintel/pkg/internal/model"
	"lintel.dev/lintel/pkg/internal/translate"
	"lintel.dev/lintel/pkg/internal/translate/nginx"
	"lintel.dev/lintel/test/traffic"
)

// follower applies an engine's results as a receiver and a reconciler would, with no proxy: nothing is dialled.
type follower struct {
	source     *translate.Memory
	engine     *translate.Engine
	bodies     map[model.Key]string
	referenced map[translate.Key]bool
	findings   map[translate.Key]string
}

func follow(source *translate.Memory, options translate.Options) *follower {
	f := &follower{
		source: source, engine: translate.NewEngine(source, options, nginx.Translator{}),
		bodies: map[model.Key]string{}, referenced: map[translate.Key]bool{}, findings: map[translate.Key]string{},
	}
	f.update()
	return f
}

func (f *follower) update(changed ...translate.Key) translate.Result {
	result := f.engine.Update(changed...)
	for _, entry := range result.Delta.Put {
		f.bodies[entry.Key] = string(entry.Body)
	}
	for _, key := range result.Delta.Delete {
		delete(f.bodies, key)
	}
	for _, key := range result.Referenced {
		f.referenced[key] = true
	}
	for _, key := range result.Released {
		delete(f.referenced, key)
	}
	for _, key := range result.Changed {
		if delete(f.findings, key); len(f.engine.Findings(key)) > 0 {
			f.findings[key] = fmt.Sprint(f.engine.Findings(key))
		}
	}
	return result
}

func (f *follower) put(objects ...translate.Object) translate.Result {
	var changed []translate.Key
	for _, object := range objects {
		if key, differs := f.source.Put(object); differs {
			changed = append(changed, key)
		}
	}
	return f.update(changed...)
}

func (f *follower) state() []any {
	serving := map[translate.Key]map[model.Key]model.Hash{}
	for _, key := range f.engine.Claimed() {
		how, _ := f.engine.Serving(key)
		serving[key] = how.Resources
	}
	var certificates []string
	for _, c := range f.engine.Certificates() {
		certificates = append(certificates, fmt.Sprint(c.Host, c.Secret, c.User, c.Leaf.SerialNumber))
	}
	return []any{f.bodies, f.referenced, f.findings, serving, certificates}
}

// world draws objects from so few names that they keep meeting.
type world struct {
	*rand.Rand
	certificates []traffic.Certificate
}

func pick[T any](w world, choices ...T) T { return choices[w.IntN(len(choices))] }

func (w world) name(names ...string) string {
	return pick(w, "default", "default", "other") + "/" + pick(w, names...)
}

func (w world) host() string {
	return pick(w, "a.test", "a.test", "b.test", "www.a.test", "*.test", "-")
}

func (w world) some(choices ...Values) Values {
	all := Values{}
	for range w.IntN(3) {
		maps.Copy(all, pick(w, choices...))
	}
	return all
}

func (w world) ingress() translate.Object {
	var lines []string
	for range w.IntN(4) {
		lines = append(lines, fmt.Sprintln(w.host(), pick(w, "Prefix", "Exact"), pick(w, "/", "/a", "/a/", "/b(.*)", "/("), pick(w, "web", "api", "web:http")))
	}
	lines = append(lines, pick(w, "default web", "tls one a.test", "tls two", w.host()))
	ingress := ingresstest.Ingress(w.name("i", "j", "k"), w.some(
		Values{"use-regex": "true"}, Values{"rewrite-target": "/$1"}, Values{"canary": "true", "canary-weight": "5"}, Values{"canary": "true"},
		Values{"affinity": "cookie"}, Values{"upstream-hash-by": "$uri"}, Values{"load-balance": "bad"}, Values{"app-root": "/app"},
		Values{"server-alias": "b.test,c.test"}, Values{"from-to-www-redirect": "true"}, Values{"ssl-passthrough": "true"},
		Values{"default-backend": "api", "custom-http-errors": "404"}, Values{"backend-protocol": "HTTPS", "proxy-ssl-secret": "default/one"},
		Values{"auth-type": "basic", "auth-secret": "two"}, Values{"auth-tls-secret": "default/two"}, Values{"limit-rps": "5"},
		Values{"backend-protocol": "FCGI", "fastcgi-params-configmap": "extra"}, Values{"custom-headers": "default/extra"},
		Values{"server-snippet": "location /s { return 204; }"}, Values{"stream-snippet": "server { listen 9000; proxy_pass db.test:1; }"},
	), lines...)
	ingress.CreationTimestamp = ingresstest.Minute(w.IntN(3))
	ingress.Spec.IngressClassName = new(pick(w, "nginx", "nginx", "nginx", "public"))
	return ingress
}

func (w world) object() translate.Object {
	configMap := func(name string, data Values) translate.Object {
		return &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: ingresstest.Namespace, Name: name}, Data: data}
	}
	switch w.IntN(12) {
	case 0:
		return ingresstest.Service(w.name("web", "api"))
	case 1, 2:
		return ingresstest.Slice(w.name("web", "api"), w.IntN(2), netip.AddrPortFrom(netip.IPv6Loopback(), pick[uint16](w, 1, 2)))
	case 3:
		c := pick(w, w.certificates...)
		return ingresstest.Secret(w.name("one", "two"), Values{"tls.crt": string(c.CertPEM), "tls.key": string(c.KeyPEM), "ca.crt": string(c.CertPEM), "auth": "a:{PLAIN}b"})
	case 4:
		return configMap("controller", w.some(
			Values{"hsts": "false"}, Values{"block-cidrs": "bad"}, Values{"allow-cross-namespace-resources": "true"}, Values{"load-balance": "ewma"},
			Values{"annotations-risk-level": "Critical", "allow-snippet-annotations": "true"}, Values{"add-headers": "default/extra"},
		))
	case 5:
		return configMap(pick(w, "tcp", "extra"), Values{pick(w, "9000", "9001"): w.name("web", "api") + ":80"})
	case 6:
		return &networkingv1.IngressClass{ObjectMeta: metav1.ObjectMeta{Name: "public"}, Spec: networkingv1.IngressClassSpec{Controller: "k8s.io/ingress-nginx"}}
	}
	return w.ingress()
}

func TestIncrementalEqualsFromNothing(t *testing.T) {
	authority := traffic.NewAuthority(t)
	certificates := []traffic.Certificate{authority.Issue(t, "a.test", "www.a.test"), authority.Issue(t, "*.test")}
	for seed := range uint64(12) {
		w := world{rand.New(rand.NewPCG(seed, 0)), certificates}
		options := ingresstest.Options()
		options.EnableSSLPassthrough, options.HostOwnership = true, pick(w, translate.HostsShared, translate.HostsByNamespace)
		options.TCPServicesConfigMap = types.NamespacedName{Namespace: ingresstest.Namespace, Name: "tcp"}
		options.DefaultBackendService = types.NamespacedName{Namespace: ingresstest.Namespace, Name: "api"}
		options.DefaultSSLCertificate = types.NamespacedName{Namespace: "other", Name: "one"}
		source := translate.NewMemory()
		running := follow(source, options)
		for step := range 80 {
			var changed []translate.Key
			for range 1 + w.IntN(3) {
				object := w.object()
				key, _ := translate.KeyOf(object)
				if w.IntN(4) == 0 {
					source.Delete(key)
				} else if _, differs := source.Put(object); !differs {
					continue
				}
				changed = append(changed, key)
			}
			running.update(changed...)
			if diff := cmp.Diff(follow(source, options).state(), running.state()); diff != "" {
				t.Fatalf("seed %d, step %d, after %v (-fresh +incremental):\n%s", seed, step, changed, diff)
			}
			if i := slices.IndexFunc(running.engine.AllFindings(), isInternalFault); i >= 0 {
				t.Fatalf("seed %d, step %d: %s", seed, step, running.engine.AllFindings()[i])
			}
		}
	}
}

func deltaKeys(result translate.Result) []string {
	var keys []string
	for _, entry := range result.Delta.Put {
		keys = append(keys, "put "+entry.Key.String())
	}
	for _, key := range result.Delta.Delete {
		keys = append(keys, "delete "+key.String())
	}
	return keys
}

func TestAChangeSendsOnlyWhatItTouches(t *testing.T) {
	f := follow(translate.NewMemory(), ingresstest.Options())
	slice := func(port uint16) translate.Object {
		return ingresstest.Slice("web", 0, netip.AddrPortFrom(netip.IPv6Loopback(), port))
	}
	shop := ingresstest.Ingress("shop", nil, "shop.test Prefix / web")
	f.put(ingresstest.Service("web"), slice(1), shop, ingresstest.Ingress("blog", nil, "blog.test Prefix / web"))

	result := f.put(slice(2))
	want(t, "an endpoint's delta", deltaKeys(result), []string{"put Backend default/web:80"})
	want(t, "the objects that it changed", result.Changed, nil)

	shop = shop.DeepCopy()
	shop.Labels = Values{"team": "shop"}
	want(t, "a label's delta", deltaKeys(f.put(shop)), nil)
	want(t, "a path's delta", deltaKeys(f.put(ingresstest.Ingress("shop", nil, "shop.test Prefix /a web"))), []string{"put Host ingress shop.test"})
	want(t, "an unused Secret's delta", deltaKeys(f.put(ingresstest.Secret("unused", nil))), nil)
}

func TestAHostWaitsForItsSecret(t *testing.T) {
	f := follow(translate.NewMemory(translate.Secret), ingresstest.Options())
	f.put(ingresstest.Service("web"), ingresstest.Service("api"), ingresstest.Ingress("shop", nil, "shop.test Prefix / web"))
	secret := translate.Key{Kind: translate.Secret, Namespace: ingresstest.Namespace, Name: "cert"}

	result := f.put(ingresstest.Ingress("shop", nil, "shop.test Prefix / api", "tls cert shop.test"), ingresstest.Ingress("blog", nil, "blog.test"))
	want(t, "the wait", []any{result.Pending, result.Referenced}, []any{true, []translate.Key{secret}})
	want(t, "the delta meanwhile", deltaKeys(result), []string{"put Backend default/api:80", "put Host ingress blog.test"})
	serving, _ := f.engine.Serving(translate.Key{Kind: translate.Ingress, Namespace: ingresstest.Namespace, Name: "shop"})
	want(t, "pending", serving.Pending, true)

	c := traffic.NewAuthority(t).Issue(t, "shop.test")
	result = f.put(ingresstest.Secret("cert", Values{"tls.crt": string(c.CertPEM), "tls.key": string(c.KeyPEM)}))
	want(t, "the delta at last", deltaKeys(result), []string{"put Host ingress shop.test", "put Secret default/cert/server", "delete Backend default/web:80"})
	want(t, "pending", result.Pending, false)

	result = f.put(ingresstest.Ingress("shop", nil, "shop.test Prefix / api"))
	want(t, "what is released", result.Released, []translate.Key{secret})
}
