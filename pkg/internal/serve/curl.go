package serve

import (
	"cmp"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"lintel.dev/lintel/pkg/internal/model"
	"lintel.dev/lintel/pkg/internal/routes"
	"lintel.dev/lintel/pkg/internal/translate"
)

// curlLine returns a command that reaches the plainest rule from this machine, if there is any rule.
func curlLine(rules []routes.Rule, options translate.Options) string {
	at := slices.IndexFunc(rules, func(r routes.Rule) bool {
		return r.IsHTTP() && r.Closed == "" && r.Match.Path.Type != model.PathPattern && routes.Conditions(r.Match) == nil
	})
	if at < 0 {
		at = slices.IndexFunc(rules, routes.Rule.IsHTTP)
	}
	if at < 0 {
		return ""
	}
	rule, address := rules[at], options.Address
	if !address.IsValid() || address.IsUnspecified() {
		address = netip.AddrFrom4([4]byte{127, 0, 0, 1})
	}
	// These are all that an escaped path can hold and a shell would act on.
	host, path := rule.ExampleHost(), strings.NewReplacer("$", "%24", "&", "%26", ";", "%3B").Replace(rule.ExamplePath())
	if rule.Protocol == model.ListenHTTPS {
		return fmt.Sprintf("curl -k --connect-to ::%s https://%s%s", hostPort(address, cmp.Or(rule.Port, options.HTTPSPort)), host, path)
	}
	return fmt.Sprintf("curl -H 'Host: %s' http://%s%s", host, hostPort(address, cmp.Or(rule.Port, options.HTTPPort)), path)
}

func hostPort(address netip.Addr, port uint16) string {
	host, _ := address.MarshalText() // It cannot fail, and is empty for every address.
	return net.JoinHostPort(string(host), strconv.Itoa(int(port)))
}
