package translators_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"lintel.dev/lintel/pkg/internal/ingresstest"
	"lintel.dev/lintel/pkg/internal/manifest"
	"lintel.dev/lintel/pkg/internal/translate"
	"lintel.dev/lintel/test/traffic"
)

// The templates draw from so few names that objects keep meeting. Each <a|b> stands for one of its choices.
const (
	anyNamespace = "<default|default|other>"

	annotation = `<~use-regex: "true"|~rewrite-target: /$1|~canary: "true", ~canary-weight: "5"|~canary: "true"|~affinity: cookie` +
		`|~upstream-hash-by: $uri|~load-balance: bad|~app-root: /app|~server-alias: "b.test,c.test"|~from-to-www-redirect: "true"` +
		`|~ssl-passthrough: "true"|~default-backend: api, ~custom-http-errors: "404"|~auth-type: basic, ~auth-secret: two` +
		`|~backend-protocol: HTTPS|~backend-protocol: HTTPS, ~proxy-ssl-secret: default/one, ~proxy-ssl-name: $host, ~proxy-ssl-server-name: "on"` +
		`|~auth-tls-secret: default/two|~limit-rps: "5"|~backend-protocol: FCGI, ~fastcgi-params-configmap: extra` +
		`|~custom-headers: default/extra|~server-snippet: "location /s { return 204; }"` +
		`|~stream-snippet: "server { listen 9000; proxy_pass db.test:1; }"|plain: "1"|plain: "2"|plain: "3"|plain: "4">`
	ingressBackend = "{service: {name: <web|api>, port: {<number: 80|number: 80|name: http>}}}"
	ingressPath    = `{path: "</|/a|/a/|/c/|/b(.*)|/(>", pathType: <Prefix|Exact>, backend: ` + ingressBackend + "}"
	ingressRule    = `{host: "<a.test|a.test|b.test|www.a.test|*.test|>", http: {paths: [` + ingressPath + "<|, " + ingressPath + ">]}}"
	ingressSpec    = "ingressClassName: <nginx|nginx|nginx|public>, rules: [<" + ingressRule + "|" + ingressRule + ", " + ingressRule + "|" + ingressRule + "|>]" +
		"<|, defaultBackend: " + ingressBackend + "|, tls: [{secretName: one, hosts: [a.test]}]|, tls: [{secretName: two}]>"

	listener = `port: <80|443|443>, hostname: <null|a.test|"*.test">, ` +
		`allowedRoutes: {namespaces: {from: <All|All|Same|Selector, selector: {matchLabels: {team: a}}>}}, ` +
		`<protocol: HTTP|protocol: HTTP|protocol: TCP|protocol: UDP|protocol: TLS, tls: {mode: Passthrough}` +
		`|protocol: HTTPS, tls: {certificateRefs: [{name: one, namespace: <default|other>}]}>`
	listeners = "listeners: [{name: a, " + listener + "}, {name: b, " + listener + "}]"
	parents   = "parentRefs: [{name: <one|two>, namespace: default<||, sectionName: a|, kind: ListenerSet>}, {name: one}], "
	backends  = "backendRefs: [{name: web, port: 80, namespace: <default|other>}]"
	hostnames = `hostnames: [<|a.test|b.test|"*.test"|a.test, "*.test">], `

	policyTarget = "<{group: networking.k8s.io, kind: Ingress, name: <i|j|k>}|{group: gateway.networking.k8s.io, " +
		"<kind: HTTPRoute, name: <a|b><|, sectionName: main>|kind: GRPCRoute, name: a|kind: Gateway, name: one<|, sectionName: a>>}>"
)

// template is a kind, and the rest of a manifest from within its metadata.
type template struct{ kind, text string }

var ingressTemplate = template{"Ingress", "namespace: " + anyNamespace + ", name: <i|j|k>, annotations: {" + annotation + ", " + annotation + "}}, spec: {" + ingressSpec + "}"}

var templates = []template{
	ingressTemplate, ingressTemplate, ingressTemplate, ingressTemplate, ingressTemplate,
	{"IngressClass", "name: public}, spec: {controller: <k8s.io/ingress-nginx|other.test/other>}"},
	{"Namespace", "name: <default|other>, labels: {team: <a|a|b>}}"},
	{"Service", "namespace: " + anyNamespace + ", name: <web|api>}, spec: {ports: [{name: http, port: 80, appProtocol: <http|kubernetes.io/h2c>}]" +
		"<|||, type: ExternalName, externalName: db.test>}"},
	{"EndpointSlice", "namespace: " + anyNamespace + ", name: <a|b>, labels: {kubernetes.io/service-name: <web|api>}}, addressType: IPv6, " +
		`ports: [{name: http, port: <1|2>}], endpoints: [{addresses: ["::1"], conditions: {ready: <true|true|false>}}]`},
	{"ConfigMap", `name: controller}, data: {<hsts: "false"|block-cidrs: bad|allow-cross-namespace-resources: "true"|load-balance: ewma|add-headers: default/extra` +
		`|annotations-risk-level: Critical, allow-snippet-annotations: "true"|annotations-risk-level: Critical, allow-snippet-annotations: "true">}`},
	{"ConfigMap", `name: <tcp|extra>}, data: {"<9000|9001>": "` + anyNamespace + `/<web|api>:80"}`},
	{"ConfigMap", `name: class}, data: {share-ingress-proxies: "<true|false>"}`},
	{"Secret", "namespace: " + anyNamespace + `, name: <one|two>}, stringData: {<PAIR0|PAIR1|PAIR0|other: x>, auth: "a:{PLAIN}<b|c>"}`},
	{"GatewayClass", "name: lintel}, spec: {controllerName: lintel.dev/<gateway-controller|gateway-controller|other>" +
		`<|, parametersRef: {group: "", kind: ConfigMap, namespace: default, name: class}>}`},
	{"Gateway", "name: <one|two>}, spec: {gatewayClassName: lintel, allowedListeners: {namespaces: {from: <All|None>}}, " + listeners + "}"},
	{"Gateway", "name: one}, spec: {gatewayClassName: lintel, " + listeners + "}"},
	{"ListenerSet", "name: <one|two>}, spec: {parentRef: {name: <one|two>}, " + listeners + "}"},
	{"HTTPRoute", "namespace: " + anyNamespace + ", name: <a|b>}, spec: {" + parents + hostnames +
		"rules: [{name: main, matches: [{path: {value: </|/a>}}<|, {method: GET}>], " + backends + "}]}"},
	{"GRPCRoute", "name: a}, spec: {" + parents + hostnames + "rules: [{" + backends + "}]}"},
	{"TLSRoute", "name: <a|b>}, spec: {" + parents + hostnames + "rules: [{" + backends + "}]}"},
	{"TCPRoute", "name: <a|b>}, spec: {" + parents + "rules: [{" + backends + "}]}"},
	{"UDPRoute", "name: a}, spec: {" + parents + "rules: [{" + backends + "}]}"},
	{"ReferenceGrant", "namespace: other, name: grant}, spec: {from: [{group: gateway.networking.k8s.io, kind: <Gateway|HTTPRoute>, namespace: default}], " +
		`to: [{group: "", kind: <Secret|Service>}]}`},
	{"BackendTLSPolicy", `name: <a|b>}, spec: {targetRefs: [{group: "", kind: Service, name: web}], ` +
		`validation: {hostname: a.test, caCertificateRefs: [{group: "", kind: Secret, name: one}]}}`},
	{"RoutePolicy", "name: <a|b|c>}, spec: {targetRefs: [" + policyTarget + ", " + policyTarget + "]" +
		"<|, basicAuth: {secretRef: {name: two}}|, apiKey: {secretRef: {name: one}}|, bodyLimit: <1|2>Mi|, circuitBreaker: {failures: 2}" +
		"|, healthCheck: {path: /<up|ok>}|, rateLimit: {limits: [{requests: 5, per: 1h}]}>}"},
}

// world draws objects.
type world struct {
	*rand.Rand
	t *testing.T
	// fill has what is too long for the templates.
	fill *strings.Replacer
}

func newWorld(t *testing.T, seed uint64) *world {
	authority := traffic.NewAuthority(t)
	pair := func(hosts ...string) string {
		c := authority.Issue(t, hosts...)
		return fmt.Sprintf("tls.crt: %q, tls.key: %q, ca.crt: %[1]q", c.CertPEM, c.KeyPEM)
	}
	return &world{rand.New(rand.NewPCG(seed, 0)), t,
		strings.NewReplacer("~", translate.DefaultAnnotationsPrefix+"/", "PAIR0", pair("a.test", "www.a.test"), "PAIR1", pair("*.test"))}
}

func (w *world) draw(text string) string {
	for {
		end := strings.IndexByte(text, '>')
		if end < 0 {
			return w.fill.Replace(text)
		}
		start := strings.LastIndexByte(text[:end], '<')
		choices := strings.Split(text[start+1:end], "|")
		text = text[:start] + choices[w.IntN(len(choices))] + text[end+1:]
	}
}

func (w *world) object() translate.Object {
	chosen := templates[w.IntN(len(templates))]
	kind := manifest.Kinds[chosen.kind]
	text := fmt.Sprintf("{apiVersion: %s, kind: %s, metadata: {%s}", strings.TrimPrefix(kind.Group+"/"+kind.Versions[0], "/"), chosen.kind, w.draw(chosen.text))
	set, err := manifest.Load([]string{manifest.Stdin}, strings.NewReader(text))
	if err != nil || len(set.Objects()) != 1 {
		w.t.Fatalf("%s\ncannot be read: %v %v", text, err, set.Problems())
	}
	object := set.Objects()[0]
	object.SetCreationTimestamp(ingresstest.Minute(w.IntN(3)))
	return object
}
