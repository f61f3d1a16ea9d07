package nginx

import (
	"crypto/md5" //nolint:gosec // The cookie's format is ingress-nginx's, and guards nothing.
	"encoding/hex"
	"slices"
	"time"

	"lintel.dev/lintel/pkg/internal/model"
	"lintel.dev/lintel/pkg/internal/translate/nginx/value"
)

// attributeType cannot end its attribute and start another, even with annotation validation off.
var attributeType = value.Refine(value.Text, "text", "text without a semicolon", func(text string) (string, error) {
	if slices.Contains([]byte(text), ';') {
		return "", value.Not(text, "one attribute of a cookie")
	}
	return text, nil
})

var cookieNameType = value.Refine(value.HeaderName, "cookie name", "a cookie name such as route", unchanged[string])

var (
	affinity = &option[string]{
		name: "affinity", in: annotation, kind: value.OneOf("cookie"), scope: perBackend,
		doc: "Keeps a client on one endpoint with a cookie, and overrides other balancing. Other Ingresses on the same Service port heed the cookie and never set it.",
	}
	affinityMode = &option[string]{
		name: "affinity-mode", in: annotation, kind: value.OneOf("balanced", "persistent"), fallback: "balanced", risk: medium, scope: perBackend,
		doc: "`balanced` moves some clients when endpoints are added. `persistent` moves a client only when its endpoint goes.",
	}
	affinityCanaryBehavior = &option[string]{
		name: "affinity-canary-behavior", in: annotation, kind: value.OneOf("sticky", "legacy"), fallback: "sticky", scope: perBackend,
		doc: "On a canary: `sticky` takes over the main backend's affinity, so that a client stays on its side. `legacy` has none.",
	}
	cookieName = &option[string]{
		name: "session-cookie-name", in: annotation, kind: cookieNameType, fallback: "INGRESSCOOKIE", risk: medium, scope: perBackend, chars: plainChars,
		doc: "The name of the cookie.",
	}
	cookiePath = &option[string]{
		name: "session-cookie-path", in: annotation, kind: attributeType, risk: medium, scope: perBackend, chars: urlChars,
		doc: "Its `Path`. The default is the rule's path as written, so a rule with a pattern needs this.",
	}
	cookieDomain = &option[string]{
		name: "session-cookie-domain", in: annotation, kind: attributeType, risk: medium, scope: perBackend, chars: plainChars,
		doc: "Its `Domain`.",
	}
	cookieMaxAge = &option[time.Duration]{
		name: "session-cookie-max-age", in: annotation, kind: value.Seconds, risk: medium, scope: perBackend,
		doc: "Its `Max-Age`. With neither this nor `session-cookie-expires`, it lasts for the browser's session.",
	}
	cookieExpires = &option[time.Duration]{
		name: "session-cookie-expires", in: annotation, kind: value.Seconds, risk: medium, scope: perBackend,
		doc: "Its `Expires`, counted from the moment that it is set.",
	}
	cookieSecure = &option[bool]{
		name: "session-cookie-secure", in: annotation, kind: value.Bool, fallback: "false", scope: perBackend,
		doc: "Marks it `Secure` on plain connections too. Over TLS it always is.",
	}
	cookieSameSite = &option[string]{
		name: "session-cookie-samesite", in: annotation, kind: value.AnyCaseOf("None", "Lax", "Strict"), scope: perBackend,
		doc: "Its `SameSite`.",
	}
	cookieConditionalSameSite = &option[bool]{
		name: "session-cookie-conditional-samesite-none", in: annotation, kind: value.Bool, fallback: "false", scope: perBackend,
		doc: "Withholds `SameSite=None` from the old browsers that reject it.",
	}
	cookieChangeOnFailure = &option[bool]{
		name: "session-cookie-change-on-failure", in: annotation, kind: value.Bool, fallback: "false", scope: perBackend,
		doc: "After a failed attempt, moves the client to another endpoint. Otherwise retries go to the same one.",
	}
)

var affinityFeature = feature{
	title: "Session affinity",
	options: []declaration{
		affinity, affinityMode, affinityCanaryBehavior, cookieName, cookiePath, cookieDomain, cookieMaxAge, cookieExpires,
		cookieSecure, cookieSameSite, cookieConditionalSameSite, cookieChangeOnFailure,
	},
	ingress: checkAffinity,
	backend: chooseAffinity,
	route: func(r *route) {
		if r.servedByService() {
			r.out.Backends[0].IssueCookie = affinity.annotates(r.ingress)
		}
	},
}

func checkAffinity(in *ingress) {
	needs(in, affinity, cookieName, cookiePath, cookieDomain, cookieMaxAge, cookieExpires,
		cookieSecure, cookieSameSite, cookieConditionalSameSite, cookieChangeOnFailure)
	if !affinity.annotates(in) || in.canary {
		return
	}
	warnIdle(in, "beside "+affinity.name, hashBy, loadBalance)
	for p := range in.paths {
		if !cookiePath.annotates(in) && p.looksLikePattern() {
			in.report(affinity.on(in).warning("the cookie's path is the pattern "+value.Quote(p.text)+", so browsers never send it back", "set "+cookiePath.name))
		}
	}
}

// chooseAffinity takes the mode from the oldest Ingress that sets one, and the cookie from the newest that has affinity.
func chooseAffinity(b *backend) {
	mains := slices.DeleteFunc(slices.Clone(b.users), func(in *ingress) bool { return in.canary })
	var in *ingress
	for _, user := range mains {
		if affinity.annotates(user) {
			in = user
		}
	}
	if in == nil {
		return
	}
	cookie := &model.CookieAffinity{
		Name: cookieName.get(in), Tag: affinityTag(b.service.label()), ChangeOnFailure: cookieChangeOnFailure.get(in),
		Path: cookiePath.get(in), Domain: cookieDomain.get(in), Secure: cookieSecure.get(in),
		SameSite: cookieSameSite.get(in), ConditionalSameSite: cookieConditionalSameSite.get(in),
	}
	if age, set := cookieMaxAge.lookup(in); set {
		cookie.MaxAge = &age
	}
	if age, set := cookieExpires.lookup(in); set {
		cookie.Expires = &age
	}
	if i := slices.IndexFunc(mains, affinityMode.annotates); i >= 0 {
		cookie.Persistent = affinityMode.get(mains[i]) == "persistent"
	}
	b.balancing.Cookie = cookie

	shareOption(b.step, affinity, in, mains, b.String())
	sticky := slices.DeleteFunc(mains, func(user *ingress) bool { return !affinity.annotates(user) })
	shareOption(b.step, cookieName, in, sticky, b.String())
	shareOption(b.step, cookiePath, in, sticky, b.String())
	shareOption(b.step, cookieDomain, in, sticky, b.String())
}

// affinityTag ends the cookie's value, and tells a canary's clients from those of its main backend.
func affinityTag(label string) string { return md5Hex(md5Hex(label) + label) }

func md5Hex(text string) string {
	sum := md5.Sum([]byte(text)) //nolint:gosec // See the import.
	return hex.EncodeToString(sum[:])
}
