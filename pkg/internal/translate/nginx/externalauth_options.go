package nginx

import (
	"errors"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"k8s.io/apimachinery/pkg/types"

	"lintel.dev/lintel/pkg/internal/exchange"
	"lintel.dev/lintel/pkg/internal/filter/access/external"
	"lintel.dev/lintel/pkg/internal/model"
	"lintel.dev/lintel/pkg/internal/translate/nginx/value"
)

// authOptions are those that exist both as annotations and, after "global-", in the ConfigMap.
type authOptions struct {
	url, signIn, requestRedirect, cacheKey *option[model.Template]
	method, signInParameter                *option[string]
	responseHeaders                        *option[[]string]
	cacheDuration                          *option[[]external.Lifetime]
	alwaysSetCookie                        *option[bool]
}

func (o authOptions) declarations() []declaration {
	return []declaration{
		o.url, o.method, o.responseHeaders, o.requestRedirect, o.alwaysSetCookie, o.signIn, o.signInParameter, o.cacheKey, o.cacheDuration,
	}
}

const defaultAuthLifetimes = "200 202 401 5m"

var ownAuth = authOptions{
	url: &option[model.Template]{
		name: "auth-url", in: annotation, kind: authURL, risk: high, onError: refuseIngress, chars: urlChars + "$ ",
		doc: "Is asked about each request, with its headers and no body. 2xx admits it, 401 and 403 go to the client, and all else is a 500.",
	},
	method: &option[string]{
		name: "auth-method", in: annotation, kind: authMethod, onError: closeRoutes,
		doc: "The method of the auth call, in place of GET. Setting it also sends X-Original-URI and X-Scheme.",
	},
	responseHeaders: &option[[]string]{
		name: "auth-response-headers", in: annotation, kind: value.List(value.HeaderName), risk: medium, onError: closeRoutes, chars: "-_, ",
		doc: "Headers that the backend gets from the auth reply. The client's own are removed, even if the reply has none.",
	},
	requestRedirect: &option[model.Template]{
		name: "auth-request-redirect", in: annotation, kind: value.Template, risk: medium, onError: closeRoutes, chars: urlChars + " ",
		doc: "X-Auth-Request-Redirect on the auth call, in place of the request's URI.",
	},
	alwaysSetCookie: &option[bool]{
		name: "auth-always-set-cookie", in: annotation, kind: value.Bool, fallback: "false", onError: closeRoutes,
		doc: "Relays the auth reply's cookies with every status, and not only with success and redirects.",
	},
	signIn: &option[model.Template]{
		name: "auth-signin", in: annotation, kind: value.Template, risk: high, chars: urlChars + "$ ",
		doc: "Where a client is redirected in place of a 401. The request's URL is added as a parameter, unless that is there already.",
	},
	signInParameter: &option[string]{
		name: "auth-signin-redirect-param", in: annotation, kind: value.Text, fallback: "rd", risk: medium, chars: urlChars,
		doc: "The name of the parameter that is added to `auth-signin`.",
	},
	cacheKey: &option[model.Template]{
		name: "auth-cache-key", in: annotation, kind: value.Template, risk: medium, chars: variableChars,
		doc: "Caches auth replies for each rule and value of this. It must hold all that the verdict depends on, such as `$http_authorization`.",
	},
	cacheDuration: &option[[]external.Lifetime]{
		name: "auth-cache-duration", in: annotation, kind: authLifetimes, fallback: defaultAuthLifetimes, risk: medium, onError: closeRoutes,
		doc: "How long auth replies are cached, by status. A reply's own Cache-Control comes first, and one with a cookie is never cached.",
	},
}

var globalAuth = authOptions{
	url: &option[model.Template]{
		name: "global-auth-url", in: configMap, kind: authURL, onError: closeRoutes,
		doc: "`auth-url` for every Ingress that has none and has not opted out.",
	},
	method: &option[string]{
		name: "global-auth-method", in: configMap, kind: authMethod, doc: "`auth-method` for the global auth service.",
	},
	responseHeaders: &option[[]string]{
		name: "global-auth-response-headers", in: configMap, kind: value.List(value.Raw),
		doc: "`auth-response-headers` for the global auth service. A bad name is skipped.",
	},
	requestRedirect: &option[model.Template]{
		name: "global-auth-request-redirect", in: configMap, kind: value.Template, doc: "`auth-request-redirect` for the global auth service.",
	},
	alwaysSetCookie: &option[bool]{
		name: "global-auth-always-set-cookie", in: configMap, kind: value.Bool, fallback: "false",
		doc: "`auth-always-set-cookie` for the global auth service.",
	},
	signIn: &option[model.Template]{
		name: "global-auth-signin", in: configMap, kind: value.Template, doc: "`auth-signin` for the global auth service.",
	},
	signInParameter: &option[string]{
		name: "global-auth-signin-redirect-param", in: configMap, kind: value.Text, fallback: "rd",
		doc: "The name of the parameter that is added to `global-auth-signin`.",
	},
	cacheKey: &option[model.Template]{
		name: "global-auth-cache-key", in: configMap, kind: value.Template, doc: "`auth-cache-key` for the global auth service.",
	},
	cacheDuration: &option[[]external.Lifetime]{
		name: "global-auth-cache-duration", in: configMap, kind: authLifetimes, fallback: defaultAuthLifetimes,
		doc: "`auth-cache-duration` for the global auth service. The default is for an empty value: " +
			"without the key, only replies with their own Cache-Control or Expires are cached.",
	},
}

var (
	enableGlobalAuth = &option[bool]{
		name: "enable-global-auth", in: annotation, kind: value.Bool, fallback: "true",
		doc: "`false` exempts the Ingress from `global-auth-url`.",
	}
	authHeaders = &option[types.NamespacedName]{
		name: "auth-proxy-set-headers", in: annotation, kind: value.FullReference, risk: medium, onError: closeRoutes,
		doc: "A ConfigMap whose entries become headers of the auth call, with variables expanded. While it is missing the paths answer 503.",
	}
	authKeepalive = &option[int]{
		name: "auth-keepalive", in: annotation, kind: value.Int,
		doc: "The idle connections kept to the auth service; 0 keeps none. If it is not set they are reused as those to backends are. " +
			"With `use-http2` off, setting it also makes 200 the only status that admits.",
	}
	authKeepaliveRequests = &option[int]{
		name: "auth-keepalive-requests", in: annotation, kind: value.Int, fallback: "1000",
		doc: "The requests on one connection that `auth-keepalive` keeps; 0 keeps none.",
	}
	authKeepaliveTimeout = &option[int]{
		name: "auth-keepalive-timeout", in: annotation, kind: value.Int, fallback: "60",
		doc: "The seconds for which `auth-keepalive` keeps an idle connection; 0 keeps none.",
	}
	authAccessLog = &option[bool]{
		name: "enable-auth-access-log", in: configMap, kind: value.Bool, fallback: "false",
		doc: "Gives each call to an auth service its own line in the access log.",
	}
)

var authMethod = value.OneOf(http.MethodGet, http.MethodHead, http.MethodPost, http.MethodPut, http.MethodPatch,
	http.MethodDelete, http.MethodConnect, http.MethodOptions, http.MethodTrace)

var authURL = value.Refine(value.Template, "URL with variables", "a URL such as http://auth.example.svc/check", func(url model.Template) (model.Template, error) {
	// A digit stands for each variable, since it fits both a name and a port.
	var sample []byte
	for _, part := range url {
		if sample = append(sample, part.Text...); part.Variable != "" {
			sample = append(sample, '1')
		}
	}
	if err := new(exchange.Outbound).SetURL(sample); err != nil {
		// The URL is not quoted, since it may hold a password.
		return nil, errors.New("it is not an http:// or https:// URL with a host and no user")
	}
	return url, nil
})

var authLifetimes = value.List(value.Refine(value.Text, "statuses and a time", "statuses and then a time, such as 200 202 5m", parseLifetime))

func parseLifetime(text string) (lifetime external.Lifetime, err error) {
	words := strings.Fields(text)
	statuses, time := words[:len(words)-1], words[len(words)-1]
	if lifetime.For, err = value.Time.Parse(time); err != nil || !strings.ContainsFunc(time, unicode.IsLetter) {
		return lifetime, value.Not(time, "a time with a unit")
	}
	if len(statuses) == 0 {
		lifetime.Statuses = []int{http.StatusOK, http.StatusMovedPermanently, http.StatusFound}
	}
	for _, word := range statuses {
		status, _ := strconv.Atoi(word)
		if (status < 100 || status > 599) && word != "any" {
			return lifetime, value.Not(word, "a status")
		}
		lifetime.Statuses = append(lifetime.Statuses, status)
	}
	if slices.Contains(statuses, "any") {
		lifetime.Statuses = nil
	}
	return lifetime, nil
}
