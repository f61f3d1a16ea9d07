package policy_test

import (
	"fmt"
	"strings"
	"testing"

	edge "lintel.dev/lintel/pkg/apis/edge/v1alpha1"
	"lintel.dev/lintel/pkg/internal/finding"
	"lintel.dev/lintel/pkg/internal/ingresstest"
	"lintel.dev/lintel/pkg/internal/translate"
	"lintel.dev/lintel/pkg/internal/translate/policy"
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
