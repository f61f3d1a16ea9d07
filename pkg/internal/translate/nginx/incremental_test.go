package nginx_test

import (
	"net/netip"
	"testing"

	"lintel.dev/lintel/pkg/internal/ingresstest"
	"lintel.dev/lintel/pkg/internal/translate"
	"lintel.dev/lintel/pkg/internal/translate/nginx"
	"lintel.dev/lintel/test/traffic"
)

// follower is an engine with no proxy, so nothing is dialled.
type follower struct {
	source *translate.Memory
	engine *translate.Engine
}

func follow(source *translate.Memory, options translate.Options) *follower {
	f := &follower{source, translate.NewEngine(source, options, nginx.Translator{})}
	f.engine.Update()
	return f
}

func (f *follower) put(objects ...translate.Object) translate.Result {
	var changed []translate.Key
	for _, object := range objects {
		if key, differs := f.source.Put(object); differs {
			changed = append(changed, key)
		}
	}
	return f.engine.Update(changed...)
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
