package nginx

import (
	"slices"
	"strconv"
	"strings"

	"lintel.dev/lintel/pkg/internal/filter/hsts"
	"lintel.dev/lintel/pkg/internal/filter/httpsredirect"
	"lintel.dev/lintel/pkg/internal/translate/nginx/value"
)

var redirectCodeType = value.Refine(value.OneOf("301", "302", "307", "308"), "301, 302, 307, 308", "301, 302, 307 or 308", strconv.Atoi)

var (
	sslRedirect = &option[bool]{
		name: "ssl-redirect", in: both, kind: value.Bool, fallback: "true",
		doc: "Redirects HTTP to HTTPS if any Ingress assigns the host a certificate, even the default one.",
	}
	forceSSLRedirect = &option[bool]{
		name: "force-ssl-redirect", in: both, kind: value.Bool, fallback: "false", risk: medium,
		doc: "Redirects HTTP to HTTPS with or without a certificate. Behind a balancer that ends TLS, it needs the forwarded scheme to be trusted.",
	}
	preserveTrailingSlash = &option[bool]{
		name: "preserve-trailing-slash", in: both, kind: value.Bool, fallback: "false", risk: medium,
		doc: "Keeps a final slash in the HTTPS redirect, which otherwise cuts it.",
	}
	redirectCode = &option[int]{
		name: "http-redirect-code", in: configMap, kind: redirectCodeType, fallback: "308",
		doc: "The status of the HTTPS redirect and of `from-to-www-redirect`.",
	}
	noTLSRedirect = &option[[]string]{
		name: "no-tls-redirect-locations", in: configMap, kind: value.List(value.Text), fallback: "/.well-known/acme-challenge",
		doc: "A rule whose own path starts with one of these is never redirected to HTTPS.",
	}
	enableHSTS = &option[bool]{
		name: "hsts", in: configMap, kind: value.Bool, fallback: "true",
		doc: "Sets `Strict-Transport-Security` on responses over TLS, in place of the backend's.",
	}
	hstsMaxAge = &option[int]{
		name: "hsts-max-age", in: configMap, kind: value.Count, fallback: "31536000",
		doc: "The `max-age` of that header, in seconds.",
	}
	hstsSubdomains = &option[bool]{
		name: "hsts-include-subdomains", in: configMap, kind: value.Bool, fallback: "true",
		doc: "Adds `includeSubDomains` to that header.",
	}
	hstsPreload = &option[bool]{
		name: "hsts-preload", in: configMap, kind: value.Bool, fallback: "false",
		doc: "Adds `preload` to that header.",
	}
)

var httpsFeature = feature{
	title: "HTTPS redirect and HSTS",
	options: []declaration{
		sslRedirect, forceSSLRedirect, preserveTrailingSlash, redirectCode, noTLSRedirect,
		enableHSTS, hstsMaxAge, hstsSubdomains, hstsPreload,
	},
	settings: configureHSTS,
	route: func(r *route) {
		if config, enabled := recall[hsts.Config](r.config.notes); enabled {
			r.filters.add(config)
		}
		redirectToHTTPS(r)
	},
}

func configureHSTS(s *settings) {
	if !enableHSTS.get(s) {
		return
	}
	header := "max-age=" + strconv.Itoa(hstsMaxAge.get(s))
	if hstsSubdomains.get(s) {
		header += "; includeSubDomains"
	}
	if hstsPreload.get(s) {
		header += "; preload"
	}
	remember(&s.notes, hsts.Config{Value: header})
}

func redirectToHTTPS(r *route) {
	exempt := slices.ContainsFunc(noTLSRedirect.get(r), func(prefix string) bool { return strings.HasPrefix(r.path.text, prefix) })
	if r.bare() || exempt || !sslRedirect.get(r) && !forceSSLRedirect.get(r) {
		return
	}
	config := httpsredirect.Config{Status: redirectCode.get(r), Always: forceSSLRedirect.get(r), KeepSlash: preserveTrailingSlash.get(r)}
	if usePortInRedirects.get(r) {
		config.Port = r.flags().HTTPSPort
	}
	r.filters.add(config)
}
