package nginx

import (
	"errors"
	"slices"
	"strings"

	"lintel.dev/lintel/pkg/internal/filter/proxyredirect"
	"lintel.dev/lintel/pkg/internal/model"
	"lintel.dev/lintel/pkg/internal/nginxconf"
	"lintel.dev/lintel/pkg/internal/translate/nginx/value"
)

var (
	proxyRedirectFrom = &option[string]{
		name: "proxy-redirect-from", in: both, kind: value.Text, fallback: "off", risk: medium, chars: urlChars, tolerated: "${}",
		doc: "The start of a backend's Location or Refresh URL that `proxy-redirect-to` replaces; `off` and `default` replace nothing. " +
			"It may hold variables, and in the ConfigMap be `~` and a regex.",
	}
	proxyRedirectTo = &option[string]{
		name: "proxy-redirect-to", in: both, kind: value.Text, fallback: "off", risk: medium, chars: urlChars, tolerated: "${}",
		doc: "The replacement for `proxy-redirect-from`, with variables and the path's `$1` to `$9`. A Location that comes out as a path gets the request's scheme and host.",
	}
	proxyCookieDomain = &option[[]proxyredirect.Rule]{
		name: "proxy-cookie-domain", in: both, kind: replacement(true), fallback: "off", risk: medium, chars: "-._ ",
		doc: "A Domain of the backend's cookies, and what replaces it.",
	}
	proxyCookiePath = &option[[]proxyredirect.Rule]{
		name: "proxy-cookie-path", in: both, kind: replacement(false), fallback: "off", risk: medium, chars: urlChars + " ",
		doc: "The start of a Path of the backend's cookies, and what replaces it.",
	}
)

var proxyRedirectFeature = feature{
	title:   "Backends' redirects and cookies",
	options: []declaration{proxyRedirectFrom, proxyRedirectTo, proxyCookieDomain, proxyCookiePath},
	settings: func(s *settings) {
		remember(&s.notes, readRedirectRules(s.step, s, true))
	},
	ingress: func(in *ingress) {
		if proxyRedirectFrom.annotates(in) || proxyRedirectTo.annotates(in) {
			remember(&in.notes, admitRedirectRules(in, readRedirectRules(in.step, in, false)))
		}
	},
	route: func(r *route) {
		redirects, own := recall[redirectRules](r.ingress.notes)
		if !own {
			redirects, _ = recall[redirectRules](r.config.notes)
		}
		config := proxyredirect.Config{
			Redirects: redirects, Relative: r.reply().Relative, WithPort: usePortInRedirects.get(r),
			CookieDomains: proxyCookieDomain.get(r), CookiePaths: proxyCookiePath.get(r),
		}
		if !config.Empty() && r.speaksHTTP1() {
			r.filters.add(config)
		}
	},
}

type redirectRules []proxyredirect.Rule

// readRedirectRules joins the two options. A half in the ConfigMap is no fault, as an annotation may supply the other.
func readRedirectRules(s step, h holder, halfIsFine bool) redirectRules {
	from, to := proxyRedirectFrom.get(h), proxyRedirectTo.get(h)
	hasFrom, hasTo := from != "off" && from != "default" && from != "", to != "off" && to != ""
	switch {
	case hasFrom && hasTo:
		rule, err := replacementRule(strings.Trim(from, `"'`), strings.Trim(to, `"'`), false)
		if err == nil {
			return redirectRules{rule}
		}
		s.report(proxyRedirectFrom.on(h).invalid(err.Error()+", so no redirect is rewritten", "correct it, or proxy-redirect-to"))
	case halfIsFine:
	case hasFrom:
		s.report(proxyRedirectFrom.on(h).warning("it has no effect without proxy-redirect-to", "add proxy-redirect-to"))
	case hasTo && from != "off" || hasTo && !hasGlobalRedirects(s.config):
		s.report(proxyRedirectTo.on(h).warning("it has no effect unless proxy-redirect-from is a URL or a path", "set proxy-redirect-from"))
	}
	return nil
}

func admitRedirectRules(in *ingress, rules redirectRules) redirectRules {
	at := proxyRedirectTo.on(in)
	for _, rule := range rules {
		if err := in.admitVariables(at, slices.Concat(rule.From, rule.To)); err != nil {
			in.report(at.warning(err.Error()+", so no redirect is rewritten", "correct it, or proxy-redirect-from"))
			return nil
		}
	}
	return rules
}

// hasGlobalRedirects reports whether an Ingress's "off" has something to turn off.
func hasGlobalRedirects(c *config) bool {
	rules, _ := recall[redirectRules](c.notes)
	return len(rules) > 0
}

// replacement is "off", or two words as nginx would read them.
func replacement(patternIgnoresCase bool) value.Type[[]proxyredirect.Rule] {
	return value.Refine(value.Text, "two words, or off", "what to replace and its replacement, or off", func(text string) ([]proxyredirect.Rule, error) {
		words, err := nginxWords(text)
		switch {
		case err != nil:
			return nil, err
		case len(words) == 1 && words[0] == "off":
			return nil, nil
		case len(words) != 2:
			return nil, value.Not(text, "two words")
		}
		rule, err := replacementRule(words[0], words[1], patternIgnoresCase)
		return []proxyredirect.Rule{rule}, err
	})
}

// replacementRule reads the arguments of proxy_redirect and its kin, where ~ and ~* start a pattern.
func replacementRule(from, to string, patternIgnoresCase bool) (rule proxyredirect.Rule, err error) {
	if source, isPattern := strings.CutPrefix(from, "~"); isPattern {
		source, star := strings.CutPrefix(source, "*")
		rule.Pattern = &model.Pattern{Source: source, IgnoreCase: star || patternIgnoresCase}
		_, err = value.Compiles(*rule.Pattern)
	} else {
		rule.From, err = value.Template.Parse(from)
	}
	if err == nil {
		rule.To, err = value.Template.Parse(to)
	}
	return rule, err
}

// nginxWords splits a value that ingress-nginx pastes in as the arguments of one directive, and undoes its quoting.
func nginxWords(text string) ([]string, error) {
	directives, err := nginxconf.Parse("words " + text + ";")
	if syntax, ok := errors.AsType[*nginxconf.Error](err); ok {
		return nil, &value.Error{Line: syntax.Line, Message: syntax.Message}
	}
	if len(directives) != 1 || directives[0].HasBlock {
		return nil, value.Not(text, "a list of words")
	}
	return directives[0].Args, nil
}
