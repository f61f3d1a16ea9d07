package nginx

import (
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
		for _, config := range []blocklist.Config{blockedAgents.get(s), blockedReferers.get(s)} {
			if len(config.Values)+len(config.Patterns) > 0 {
				s.filters.add(config)
			}
		}
	},
}
