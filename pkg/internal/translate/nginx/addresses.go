package nginx

import (
	"errors"
	"net/netip"
	"strings"

	"lintel.dev/lintel/pkg/internal/filter/access"
	"lintel.dev/lintel/pkg/internal/translate/nginx/value"
)

// strictNetworks takes no empty entry, which is what a template leaves where an address was meant to be.
var strictNetworks = value.Type[[]netip.Prefix]{Name: value.Networks.Name, Want: value.Networks.Want, Parse: func(text string) ([]netip.Prefix, error) {
	for entry := range strings.SplitSeq(text, ",") {
		if strings.TrimSpace(entry) == "" {
			return nil, errors.New("the list has an empty entry")
		}
	}
	return value.Networks.Parse(text)
}}

var (
	allowList = &option[[]netip.Prefix]{
		name: "allowlist-source-range", alias: "whitelist-source-range", in: annotation, kind: strictNetworks,
		risk: medium, onError: closeRoutes, parsesEmpty: true,
		doc: "Only these clients are admitted; others get 403. It replaces the ConfigMap's `whitelist-source-range`.",
	}
	denyList = &option[[]netip.Prefix]{
		name: "denylist-source-range", in: annotation, kind: strictNetworks, risk: medium, onError: closeRoutes, parsesEmpty: true,
		doc: "These clients get 403, whatever the allow list says. It replaces the ConfigMap's list.",
	}
	defaultAllowList = &option[[]netip.Prefix]{
		name: "whitelist-source-range", in: configMap, kind: value.Networks, onError: closeRoutes, overriddenBy: allowList.name,
		doc: "The allow list of every Ingress that has none of its own.",
	}
	defaultDenyList = &option[[]netip.Prefix]{
		name: "denylist-source-range", in: configMap, kind: value.Networks, onError: closeRoutes, overriddenBy: denyList.name,
		doc: "The deny list of every Ingress that has none of its own.",
	}
	blockedNetworks = &option[[]netip.Prefix]{
		name: "block-cidrs", in: configMap, kind: value.Networks, onError: closeRoutes,
		doc: "These clients get 403 on every host. A path with an allow or deny list uses that list instead.",
	}
)

var addressesFeature = feature{
	title:    "Address lists",
	options:  []declaration{allowList, denyList, defaultAllowList, defaultDenyList, blockedNetworks},
	protects: true,
	ingress: func(in *ingress) {
		for _, list := range []*option[[]netip.Prefix]{allowList, denyList} {
			if list.annotates(in) && len(blockedNetworks.get(in)) > 0 {
				in.report(list.on(in).note("it replaces the ConfigMap's " + blockedNetworks.name + " on these paths"))
			}
		}
	},
	route: func(r *route) {
		if rules := addressRules(r.ingress); len(rules) > 0 {
			r.filters.add(access.Config{Addresses: rules})
		}
	},
}

func addressRules(in *ingress) []access.AddressRule {
	listOf := func(own, fallback *option[[]netip.Prefix]) []netip.Prefix {
		if own.annotates(in) || in.builtin() {
			return own.get(in)
		}
		return fallback.get(in)
	}
	denied, allowed := listOf(denyList, defaultDenyList), listOf(allowList, defaultAllowList)
	if len(denied)+len(allowed) == 0 {
		denied = blockedNetworks.get(in)
	}
	return listRules(denied, allowed)
}

// listRules refuses the denied, and with an allow list all who are not on it.
func listRules(denied, allowed []netip.Prefix) []access.AddressRule {
	var rules []access.AddressRule
	for _, network := range denied {
		rules = append(rules, access.AddressRule{Network: network})
	}
	for _, network := range allowed {
		rules = append(rules, access.AddressRule{Allow: true, Network: network})
	}
	if len(allowed) > 0 {
		rules = append(rules, access.AddressRule{})
	}
	return rules
}
