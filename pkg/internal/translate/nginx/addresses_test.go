package nginx_test

import (
	"maps"
	"net/http"
	"testing"

	"lintel.dev/lintel/pkg/internal/finding"
)

func TestAddressLists(t *testing.T) {
	s := echoSite(t, []string{"web"})
	const a, b, six = "192.0.2.1", "198.51.100.1", "2001:db8::1"
	for name, test := range map[string]struct {
		config, annotations Values
		statuses            map[string]int
	}{
		"allow":               {nil, Values{"allowlist-source-range": "192.0.2.0/24, 2001:db8::/32"}, map[string]int{a: 200, b: 403, six: 200}},
		"older spelling":      {nil, Values{"whitelist-source-range": a}, map[string]int{a: 200, b: 403}},
		"both spellings":      {nil, Values{"whitelist-source-range": a, "allowlist-source-range": b}, map[string]int{a: 403, b: 200}},
		"newer one empty":     {nil, Values{"whitelist-source-range": a, "allowlist-source-range": ""}, map[string]int{a: 200, b: 403}},
		"mapped range":        {nil, Values{"denylist-source-range": "::ffff:192.0.2.0/120"}, map[string]int{a: 403, b: 200}},
		"deny beats allow":    {nil, Values{"denylist-source-range": a, "allowlist-source-range": "0.0.0.0/0"}, map[string]int{a: 403, b: 200}},
		"bad entry":           {nil, Values{"allowlist-source-range": a + ",office"}, map[string]int{a: 503}},
		"empty":               {nil, Values{"whitelist-source-range": ""}, map[string]int{a: 503}},
		"only a comma":        {nil, Values{"allowlist-source-range": ","}, map[string]int{a: 503}},
		"defaults":            {Values{"whitelist-source-range": a + "," + b, "denylist-source-range": b}, nil, map[string]int{a: 200, b: 403, six: 403}},
		"default replaced":    {Values{"whitelist-source-range": a}, Values{"whitelist-source-range": b}, map[string]int{a: 403, b: 200}},
		"bad default":         {Values{"whitelist-source-range": "office"}, nil, map[string]int{a: 503}},
		"bad default, unused": {Values{"whitelist-source-range": "office"}, Values{"whitelist-source-range": a}, map[string]int{a: 200}},
		"blocked":             {Values{"block-cidrs": a}, nil, map[string]int{a: 403, b: 200}},
		"block replaced":      {Values{"block-cidrs": a}, Values{"denylist-source-range": b}, map[string]int{a: 200, b: 403}},
		"bad block":           {Values{"block-cidrs": "office"}, nil, map[string]int{a: 503}},
	} {
		config := Values{"enable-real-ip": "true", "proxy-real-ip-cidr": "127.0.0.1"}
		maps.Copy(config, test.config)
		s.Configure(config)
		s.Ingress("shop", test.annotations, "shop.test Prefix / web")
		for client, status := range test.statuses {
			want(t, name+": the status for "+client, s.Get("http://shop.test/", "X-Forwarded-For: "+client).Status, status)
		}
	}
}

func TestBrokenGlobalProtectionLeavesTheHealthCheck(t *testing.T) {
	s := echoSite(t, []string{"web"})
	s.Ingress("shop", nil, "shop.test Prefix / web")
	s.Configure(Values{"block-user-agents": "~(unclosed"})
	s.WantStatus(http.StatusServiceUnavailable, "http://shop.test/")
	s.WantStatus(http.StatusOK, "http://unknown.test/healthz")
	s.WantFinding(finding.Invalid, "ConfigMap default/controller", "block-user-agents")
	want(t, "the effect on the Ingress", s.WantFinding(finding.Unresolved, "Ingress default/shop", "block-user-agents").Effect, finding.Closed)
}

func TestBlockedAgentsAndReferers(t *testing.T) {
	s := echoSite(t, []string{"web"})
	s.Ingress("shop", nil, "shop.test Prefix / web")
	s.Configure(Values{"block-user-agents": `Grabber/1.0, ~^Slurp, "~*scrape bot"`, "block-referers": `~\.spam\.test`})
	for header, status := range map[string]int{
		"User-Agent: grabber/1.0": 403, "User-Agent: Grabber/1.0.1": 200, "User-Agent: Slurper": 403, "User-Agent: slurper": 200,
		"User-Agent: A Scrape Bot": 403, "Referer: http://www.spam.test/": 403, "Referer: http://ham.test/": 200,
	} {
		s.WantStatus(status, "http://shop.test/", header)
	}
}
