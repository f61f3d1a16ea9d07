package nginx

import (
	"net/http"
	"slices"
	"strings"

	"lintel.dev/lintel/pkg/internal/filter/blocklist"
	"lintel.dev/lintel/pkg/internal/model"
	"lintel.dev/lintel/pkg/internal/translate/nginx/value"
)

func blocklistType(header string) value.Type[blocklist.Config] {
	return value.Refine(value.List(value.Text), "list of values", "whole values, ~regex or ~*regex, between commas", func(entries []string) (blocklist.Config, error) {
		config := blocklist.Config{Header: header}
		for _, entry := range entries {
			// An entry with spaces has to be in quotes for nginx.
			if len(entry) > 1 && strings.ContainsAny(entry[:1], `"'`) && entry[0] == entry[len(entry)-1] {
				entry = entry[1 : len(entry)-1]
			}
			source, isPattern := strings.CutPrefix(entry, "~")
			if !isPattern {
				config.Values = append(config.Values, entry)
				continue
			}
			source, ignoreCase := strings.CutPrefix(source, "*")
			p, err := value.Compiles(model.Pattern{Source: source, IgnoreCase: ignoreCase})
			if err != nil {
				return config, err
			}
			config.Patterns = append(config.Patterns, p)
		}
		return config, nil
	})
}

var (
	blockedAgents = &option[blocklist.Config]{
		name: "block-user-agents", in: configMap, kind: blocklistType("User-Agent"), onError: closeRoutes,
		doc: "A request gets 403 if its `User-Agent` is an entry, or matches one written `~regex` or, ignoring case, `~*regex`.",
	}
	blockedReferers = &option[blocklist.Config]{
		name: "block-referers", in: configMap, kind: blocklistType("Referer"), onError: closeRoutes,
		doc: "The same for `Referer`.",
	}
)

var blockFeature = feature{
	title:    "Blocked clients",
	options:  []declaration{blockedAgents, blockedReferers},
	protects: true,
	settings: func(s *settings) {
		if !blocksOnHosts(s) {
			s.filters = append(s.filters, blocklists(s)...)
		}
	},
	host: func(h *host) {
		if blocksOnHosts(h) {
			h.filters = append(h.filters, blocklists(h)...)
		}
	},
}

// blocksOnHosts reports whether the refusal needs an error page, which only a host has.
func blocksOnHosts(h holder) bool {
	return slices.Contains(globalCustomErrors.get(h).statuses, http.StatusForbidden)
}

func blocklists(h holder) (lists filters) {
	for _, config := range []blocklist.Config{blockedAgents.get(h), blockedReferers.get(h)} {
		if len(config.Values)+len(config.Patterns) > 0 {
			lists.add(config)
		}
	}
	return lists
}
