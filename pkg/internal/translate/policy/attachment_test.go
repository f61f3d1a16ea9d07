package policy_test

import (
	"fmt"
	"strings"
	"testing"

	edge "lintel.dev/lintel/pkg/apis/edge/v1alpha1"
	"lintel.dev/lintel/pkg/internal/finding"
	"lintel.dev/lintel/pkg/internal/ingresstest"
	"lintel.dev/lintel/pkg/internal/model"
	"lintel.dev/lintel/pkg/internal/translate"
	"lintel.dev/lintel/pkg/internal/translate/policy"
	"lintel.dev/lintel/pkg/internal/translate/translators"
)

const (
	denyAll  = "ipRules: {allow: [192.0.2.0/24]}"
	allowAll = "ipRules: {deny: [192.0.2.0/24]}"
)

func wantConditions(t *testing.T, s *ingresstest.Site, name, want string) {
	t.Helper()
	key := translate.Key{Kind: translate.RoutePolicy, Namespace: ingresstest.Namespace, Name: name}
	serving, _ := s.Engine.Serving(key)
	var got []string
	for _, entry := range policy.Status(serving.Object.(*edge.RoutePolicy), s.Engine.Findings(key), "lintel.test").Ancestors {
		for _, c := range entry.Conditions {
			got = append(got, fmt.Sprintf("%s %s=%s %s", entry.AncestorRef.Name, c.Type, c.Status, c.Reason))
		}
	}
	if text := strings.Join(got, "; "); text != want {
		t.Errorf("the conditions of %s are %q, want %q", name, text, want)
	}
}

func TestEachFeatureComesFromTheNarrowestPolicy(t *testing.T) {
	s := newSite(t)
	attach(s, "wide", onGateway+","+onIngress, denyAll+", bodyLimit: 4")
	s.WantStatus(403, "http://shop.test/")
	s.WantStatus(403, "http://wiki.test/")
	wantConditions(t, s, "wide", "edge Accepted=True Accepted; wiki Accepted=True Accepted")

	attach(s, "a-route", onRoute, allowAll)
	attach(s, "b-route", onRoute, denyAll)
	attach(s, "rule", onRule, denyAll)
	s.WantStatus(200, "http://shop.test/")
	s.WantStatus(403, "http://shop.test/admin")
	s.WantStatus(403, "http://blog.test/")
	ingresstest.WantReply(t, s.Do("POST", "http://shop.test/", strings.NewReader("12345")), 413)
	wantConditions(t, s, "wide", "edge Accepted=True Accepted; edge Overridden=True Overridden; wiki Accepted=True Accepted")
	wantConditions(t, s, "b-route", "shop Accepted=False Conflicted; shop Overridden=True Overridden")
	s.WantFinding(finding.Note, "default/wide", "ipRules is overridden", "RoutePolicy default/a-route")

	s.Delete(translate.RoutePolicy, "a-route")
	s.WantStatus(403, "http://shop.test/")
	wantConditions(t, s, "b-route", "shop Accepted=True Accepted; shop Overridden=True Overridden")
}

func TestPolicyReachesOnlyWhatItNames(t *testing.T) {
	s := newSite(t)
	attach(s, "mistyped", strings.Replace(onRule, "admin", "admni", 1), denyAll)
	attach(s, "foreign, namespace: other", onRoute+","+onIngress, denyAll)
	s.WantStatus(200, "http://shop.test/admin")
	s.WantStatus(200, "http://wiki.test/")
	s.WantFinding(finding.Unresolved, `no section "admni"`)
	wantConditions(t, s, "mistyped", "shop Accepted=False TargetNotFound")

	s.Load(strings.Replace(routes, "port: 80}]", "port: 80}, {name: raw, protocol: TCP, port: 443}]", 1))
	attach(s, "wide", onGateway, denyAll)
	s.WantFinding(finding.Warning, `"raw" does not speak HTTP`)
}

func TestPolicyThatDoesLessThanItSeemsTo(t *testing.T) {
	s := newSite(t)
	const login = "oidc: {issuer: 'https://a.test', clientID: a, secretRef: {name: login}, callbackPath: %s}"
	s.Secret("login", Values{"client-secret": "a", "session-key": strings.Repeat("k", 32), "auth": "ada:{PLAIN}tea"})
	attach(s, "login", onRule, login, "/admin/callback")
	if all := fmt.Sprint(s.Engine.AllFindings()); strings.Contains(all, "warning") {
		t.Errorf("a good policy has the findings %s", all)
	}
	attach(s, "login", onRule, login, "/callback")
	s.WantFinding(finding.Warning, "no login can finish")

	s.Ingress("wiki", Values{"canary": "true"}, "wiki.test Prefix / web")
	attach(s, "limit", onGateway+","+onIngress, "basicAuth: {secretRef: {name: login}}, rateLimit: {limits: [{requests: 1, claim: sub}]}")
	attach(s, "jwt", onRoute, "jwt: {issuer: a, audiences: [b], jwks: {url: 'https://a.test'}}")
	s.WantFinding(finding.Warning, "a canary has the policies of its main Ingress")
	s.WantFinding(finding.Warning, "share one allowance")
	s.WantFinding(finding.Warning, "nobody passes")
}

func TestSecretsGoOnlyToTheProxiesThatUseThem(t *testing.T) {
	source, options := translate.NewMemory(), ingresstest.Options()
	options.AssumeGatewayClass = "lintel"
	keys := "\n---\napiVersion: edge.lintel.dev/v1alpha1\nkind: RoutePolicy\nmetadata: {name: %s}\nspec: {targetRefs: [%s], apiKey: {secretRef: {name: keys}}}"
	for _, object := range ingresstest.Parse(t, routes+fmt.Sprintf(keys, "a-used", onRoute)+fmt.Sprintf(keys, "b-overridden", onRoute)) {
		source.Put(object)
	}
	source.Put(ingresstest.Secret("keys", Values{"ada": "0123456789abcdef"}))
	source.Put(ingresstest.Ingress("wiki", nil, "wiki.test Prefix / web"))
	var got []string
	for _, entry := range translate.NewEngine(source, options, translators.All()...).Update().Delta.Put {
		if entry.Key.Kind == model.KindSecret {
			got = append(got, entry.Key.String())
		}
	}
	if want := "[Secret default/edge RoutePolicy/default/a-used/apiKey/holders]"; fmt.Sprint(got) != want {
		t.Errorf("the Secrets are %v, want %s", got, want)
	}
}

func TestPolicyThatCannotBeBuiltClosesItsRoutes(t *testing.T) {
	s := newSite(t)
	s.Secret("weak", Values{"ada": "short"})
	s.ConfigMap("garbled", Values{"jwks": "{}", "ca.crt": "garbage"})
	for features, message := range map[string]string{
		"ipRules: {allow: [office]}":                                                           "spec.ipRules.allow[0]",
		"basicAuth: {secretRef: {name: absent}}":                                               "does not exist",
		"apiKey: {secretRef: {name: weak}}":                                                    "shorter than 16",
		"externalAuth: {url: 'https://auth.test', caRef: {name: garbled}}":                     "no certificate",
		"jwt: {issuer: a, audiences: [b], jwks: {configMapRef: {name: garbled}}}":              "no public key",
		"jwt: {issuer: a, audiences: [b], jwks: {url: 'https://a.test'}, algorithms: [HS256]}": "spec.jwt.algorithms[0]",
		"oidc: {issuer: 'https://a.test', clientID: a, secretRef: {name: weak}}":               "client-secret",
		`waf: {coreRules: false, rules: "# mine\nInclude /etc/rules"}`:                         "line 2",
		"rateLimit: {limits: [{requests: 0}]}":                                                 "spec.rateLimit.limits[0].requests",
		"":                                                                                     "sets no feature",
	} {
		attach(s, "broken", onRule+","+onIngress, "%s", features)
		s.WantStatus(503, "http://shop.test/admin")
		s.WantStatus(503, "http://wiki.test/")
		s.WantStatus(200, "http://shop.test/")
		wantConditions(t, s, "broken", "shop Accepted=False Invalid; wiki Accepted=False Invalid")
		if all := fmt.Sprint(s.Engine.AllFindings()); !strings.Contains(all, message) {
			t.Errorf("%s: no finding has %q: %s", features, message, all)
		}
	}
}

func TestPassthroughDoesNotGetAroundAPolicy(t *testing.T) {
	s := newSite(t, func(o *translate.Options) { o.EnableSSLPassthrough = true })
	s.Ingress("wiki", Values{"ssl-passthrough": "true"}, "wiki.test Prefix / web")
	attach(s, "office", onIngress, denyAll)
	s.WantStatus(403, "https://wiki.test/")
}
