package gateway_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/netip"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"lintel.dev/lintel/pkg/internal/ingresstest"
	"lintel.dev/lintel/pkg/internal/model"
	"lintel.dev/lintel/pkg/internal/translate"
	"lintel.dev/lintel/pkg/internal/translate/gateway"
	"lintel.dev/lintel/test/traffic"
)

// follower keeps what a receiver and the status writers would know. It has no proxy, so nothing is dialled.
type follower struct {
	engine *translate.Engine
	known  map[string]string
}

func follow(t testing.TB, source translate.Source, o translate.Options) *follower {
	f := &follower{translate.NewEngine(source, o, gateway.Translator{}), map[string]string{}}
	f.update(t)
	return f
}

func (f *follower) update(t testing.TB, changed ...translate.Key) model.Delta {
	result := f.engine.Update(changed...)
	for _, entry := range result.Delta.Put {
		f.known["model "+entry.Key.String()] = string(entry.Body)
	}
	for _, key := range result.Delta.Delete {
		delete(f.known, "model "+key.String())
	}
	for _, key := range result.Changed {
		serving, ours := f.engine.Serving(key)
		state, err := json.Marshal([]any{serving.Status, f.engine.Findings(key)})
		if err != nil {
			t.Fatal(err)
		}
		if delete(f.known, key.String()); ours {
			f.known[key.String()] = string(state)
		}
	}
	return result.Delta
}

// draw replaces each <a|b> in a text by one of its choices.
func draw(random *rand.Rand, text string) string {
	for {
		end := strings.IndexByte(text, '>')
		if end < 0 {
			return text
		}
		start := strings.LastIndexByte(text[:end], '<')
		choices := strings.Split(text[start+1:end], "|")
		text = text[:start] + choices[random.IntN(len(choices))] + text[end+1:]
	}
}

func TestIncrementalEqualsFromNothing(t *testing.T) {
	const (
		listener = `port: <80|443|443>, hostname: <null|a.test|"*.test">, allowedRoutes: {namespaces: {from: <All|All|Same>}}, ` +
			`<protocol: HTTP|protocol: HTTP|protocol: TCP|protocol: TLS, tls: {mode: Passthrough}|protocol: HTTPS, tls: {certificateRefs: [{name: cert, namespace: <default|other>}]}>`
		listeners = "listeners: [{name: a, " + listener + "}, {name: b, " + listener + "}]"
		parents   = "parentRefs: [{name: <one|two>, namespace: default<||, sectionName: a|, kind: ListenerSet>}, {name: one}], "
		backends  = "backendRefs: [{name: web, port: 80, namespace: <default|other>}]"
		hostnames = `hostnames: [<|a.test|b.test|"*.test"|a.test, "*.test">], `
	)
	templates := [][2]string{
		{"GatewayClass lintel", `controllerName: lintel.dev/<gateway-controller|gateway-controller|other><|, parametersRef: {group: "", kind: ConfigMap, namespace: default, name: class}>`},
		{"ConfigMap class", `share-ingress-proxies: "<true|false>"`},
		{"Gateway <one|two>", "gatewayClassName: lintel, allowedListeners: {namespaces: {from: <All|None>}}, " + listeners},
		{"Gateway one", "gatewayClassName: lintel, " + listeners},
		{"ListenerSet <one|two>", "parentRef: {name: <one|two>}, " + listeners},
		{"HTTPRoute <default|other>/<a|b>", parents + hostnames + "rules: [{matches: [{path: {value: </|/a>}}], " + backends + "}]"},
		{"GRPCRoute a", parents + hostnames + "rules: [{" + backends + "}]"},
		{"TLSRoute <a|b>", parents + hostnames + "rules: [{" + backends + "}]"},
		{"TCPRoute <a|b>", parents + "rules: [{" + backends + "}]"},
		{"Service <default|other>/web", "ports: [{name: http, port: 80, appProtocol: <http|kubernetes.io/h2c>}]"},
		{"ReferenceGrant other/grant", `from: [{group: gateway.networking.k8s.io, kind: <Gateway|HTTPRoute>, namespace: default}], to: [{group: "", kind: <Secret|Service>}]`},
		{"BackendTLSPolicy <a|b>", `targetRefs: [{group: "", kind: Service, name: web}], validation: {hostname: a.test, caCertificateRefs: [{group: "", kind: Secret, name: cert}]}`},
	}
	certificate := traffic.NewAuthority(t).Issue(t, "a.test")
	for seed := range uint64(8) {
		random, source, o := rand.New(rand.NewPCG(seed, 0)), translate.NewMemory(), options()
		o.ShareGateways = seed%3 == 0
		running := follow(t, source, o)
		for step := range 120 {
			var next translate.Object
			switch i := random.IntN(len(templates) + 2); i {
			case len(templates):
				next = ingresstest.Slice("web", 0, netip.AddrPortFrom(netip.IPv6Loopback(), uint16(1+step)))
			case len(templates) + 1:
				next = ingresstest.Secret(draw(random, "<default|other>/cert"),
					ingresstest.Values{"tls.crt": string(certificate.CertPEM), "tls.key": string(certificate.KeyPEM), "ca.crt": string(certificate.CertPEM)})
			default:
				next = object(t, draw(random, templates[i][0]), draw(random, templates[i][1]))
			}
			next.SetCreationTimestamp(ingresstest.Minute(random.IntN(3)))
			key, _ := source.Put(next)
			if random.IntN(5) == 0 {
				source.Delete(key)
			}
			running.update(t, key)
			if diff := cmp.Diff(follow(t, source, o).known, running.known); diff != "" {
				t.Fatalf("seed %d, step %d, after %s (-fresh +incremental):\n%s", seed, step, key, diff)
			}
		}
	}
}

func BenchmarkOneRouteOf5000(b *testing.B) {
	route := func(i, version int) translate.Object {
		return object(b, fmt.Sprint("HTTPRoute r", i),
			fmt.Sprintf("parentRefs: [{name: edge}], hostnames: [h%d.test], rules: [{matches: [{path: {value: /v%d}}], %s}]", i, version%2, to("web")))
	}
	source := translate.NewMemory()
	source.Put(object(b, "Gateway edge", "gatewayClassName: lintel, listeners: ["+plainListener+"]"))
	source.Put(ingresstest.Service("web"))
	for i := range 5000 {
		source.Put(route(i, 0))
	}
	f := follow(b, source, options())
	for version := 1; b.Loop(); version++ {
		key, _ := source.Put(route(0, version))
		if delta := f.update(b, key); len(delta.Put) != 1 {
			b.Fatalf("the delta is %v", delta)
		}
	}
}
