package snippet

import (
	"errors"
	"slices"
	"strings"

	"lintel.dev/lintel/pkg/internal/filter/proxyredirect"
	"lintel.dev/lintel/pkg/internal/model"
	"lintel.dev/lintel/pkg/internal/translate/nginx/value"
)

// replacement is a rule for a part of a backend's response, or one of two keywords.
type replacement struct {
	rule           proxyredirect.Rule
	off, byDefault bool
}

var (
	redirectRules, cookieDomains, cookiePaths = new(list[replacement]), new(list[replacement]), new(list[replacement])
	cookieFlags                               = new(list[proxyredirect.CookieFlags])
)

var replacementDirectives = []directive{
	{
		syntax: "proxy_redirect FROM|default|off [TO]", in: anyLevel, everyPath: true, read: readReplacement(redirectRules),
		doc: "Rewrites the backend's `Location` and `Refresh`. By default, a `proxy_pass` URL becomes the location's path.",
	},
	{
		syntax: "proxy_cookie_domain FROM|off [TO]", in: anyLevel, everyPath: true, read: readReplacement(cookieDomains),
		doc: "Rewrites the `Domain` of the backend's cookies.",
	},
	{
		syntax: "proxy_cookie_path FROM|off [TO]", in: anyLevel, everyPath: true, read: readReplacement(cookiePaths),
		doc: "Rewrites the `Path` of the backend's cookies.",
	},
	{
		syntax: "proxy_cookie_flags COOKIE|off [FLAG ...]", in: anyLevel, read: readCookieFlags,
		doc: "Adds or removes `secure`, `httponly` and `samesite=`. `~` alone names every cookie.",
	},
}

func readReplacement(into *list[replacement]) func(*reader) error {
	return func(r *reader) (err error) {
		parsed := replacement{off: r.Args[0] == "off", byDefault: r.Args[0] == "default" && into == redirectRules}
		switch {
		case len(r.Args) == 2:
			parsed = replacement{}
			parsed.rule, err = r.replacementRule(into == cookieDomains)
		case !parsed.off && !parsed.byDefault:
			err = errors.New("it lacks the replacement")
		}
		if err == nil {
			into.add(r.into, parsed)
		}
		return err
	}
}

func (r *reader) replacementRule(ignoreCase bool) (rule proxyredirect.Rule, err error) {
	if rule.Pattern, err = markedPattern(r.Args[0]); err != nil {
		return rule, err
	}
	if rule.Pattern != nil {
		rule.Pattern.IgnoreCase = rule.Pattern.IgnoreCase || ignoreCase
	} else if rule.From, err = r.template(r.Args[0]); err != nil {
		return rule, err
	}
	rule.To, err = r.template(r.Args[1])
	return rule, err
}

var cookieAttributes = map[string]string{
	"secure": "Secure", "httponly": "HttpOnly", "samesite": "SameSite",
	"samesite=strict": "SameSite=Strict", "samesite=lax": "SameSite=Lax", "samesite=none": "SameSite=None",
}

func readCookieFlags(r *reader) (err error) {
	var flags proxyredirect.CookieFlags
	if flags.Pattern, err = markedPattern(r.Args[0]); err != nil {
		return err
	}
	if flags.Pattern != nil {
		flags.Pattern.IgnoreCase = true
	} else {
		flags.Name = r.Args[0]
	}
	for _, arg := range r.Args[1:] {
		word, removed := strings.CutPrefix(strings.ToLower(arg), "no")
		switch attribute := cookieAttributes[word]; {
		case attribute == "", removed && strings.Contains(word, "="), !removed && word == "samesite":
			return mistake(value.Not(arg, "a flag").Error(), "use secure, httponly, samesite=strict|lax|none, nosecure, nohttponly or nosamesite")
		case removed:
			flags.Remove = append(flags.Remove, attribute)
		default:
			flags.Set = append(flags.Set, attribute)
		}
	}
	cookieFlags.add(r.into, flags)
	return nil
}

func (b *builder) finishReplacements() {
	if b.carrier.family != httpFamily {
		return
	}
	config, present := current[proxyredirect.Config](b)
	redirects := belowPath(b, redirectRules)
	if len(redirects) == 0 && b.path == nil {
		redirects = []replacement{{byDefault: true}}
	}
	if own := b.rules(redirects, nil); len(own) > 0 {
		config.Relative, config.WithPort = b.reply.Relative, b.reply.WithPort
		config.Redirects = slices.Concat(own, config.Redirects) // The annotation's rule follows the snippet.
	}
	config.CookieDomains = b.rules(belowPath(b, cookieDomains), config.CookieDomains)
	config.CookiePaths = b.rules(belowPath(b, cookiePaths), config.CookiePaths)
	flags, _ := cookieFlags.nearest(b.scope)
	config.CookieFlags = slices.DeleteFunc(flags, func(f proxyredirect.CookieFlags) bool { return len(f.Set)+len(f.Remove) == 0 })
	if present || !config.Empty() {
		b.set(config)
	}
}

// rules appends the replacements to those of annotations.
func (b *builder) rules(replacements []replacement, rules []proxyredirect.Rule) []proxyredirect.Rule {
	rules = slices.Clip(rules)
	for _, r := range replacements {
		switch p := b.ownPass(); {
		case r.off:
			return nil
		case !r.byDefault:
			r.rule.From = b.withProxyHost(r.rule.From)
			rules = append(rules, r.rule)
		case p == nil || hasVariables(p.url):
		case p.path == "":
			rules = append(rules, proxyredirect.Rule{From: model.Literal(p.url.String() + "/"), To: model.Literal("/")})
		default:
			rules = append(rules, proxyredirect.Rule{From: p.url, To: model.Literal(b.Out.Match.Path.Value)})
		}
	}
	return rules
}
