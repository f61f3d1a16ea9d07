package chain

import (
	"lintel.dev/lintel/pkg/internal/filter/accel"
	"lintel.dev/lintel/pkg/internal/filter/access"
	"lintel.dev/lintel/pkg/internal/filter/accesslog"
	"lintel.dev/lintel/pkg/internal/filter/apikey"
	"lintel.dev/lintel/pkg/internal/filter/approot"
	"lintel.dev/lintel/pkg/internal/filter/blocklist"
	"lintel.dev/lintel/pkg/internal/filter/bodylimit"
	"lintel.dev/lintel/pkg/internal/filter/breaker"
	"lintel.dev/lintel/pkg/internal/filter/cache"
	"lintel.dev/lintel/pkg/internal/filter/canary"
	"lintel.dev/lintel/pkg/internal/filter/clientcert"
	"lintel.dev/lintel/pkg/internal/filter/compress"
	"lintel.dev/lintel/pkg/internal/filter/cors"
	"lintel.dev/lintel/pkg/internal/filter/customerrors"
	"lintel.dev/lintel/pkg/internal/filter/endpoints"
	"lintel.dev/lintel/pkg/internal/filter/errorpage"
	"lintel.dev/lintel/pkg/internal/filter/forwarded"
	"lintel.dev/lintel/pkg/internal/filter/geoip"
	"lintel.dev/lintel/pkg/internal/filter/hideheaders"
	"lintel.dev/lintel/pkg/internal/filter/hsts"
	"lintel.dev/lintel/pkg/internal/filter/httpsredirect"
	"lintel.dev/lintel/pkg/internal/filter/jwt"
	"lintel.dev/lintel/pkg/internal/filter/limitrate"
	"lintel.dev/lintel/pkg/internal/filter/metrics"
	"lintel.dev/lintel/pkg/internal/filter/mirror"
	"lintel.dev/lintel/pkg/internal/filter/oidc"
	"lintel.dev/lintel/pkg/internal/filter/proxypass"
	"lintel.dev/lintel/pkg/internal/filter/proxyredirect"
	"lintel.dev/lintel/pkg/internal/filter/ranges"
	"lintel.dev/lintel/pkg/internal/filter/ratelimit"
	"lintel.dev/lintel/pkg/internal/filter/redirect"
	"lintel.dev/lintel/pkg/internal/filter/requestheaders"
	"lintel.dev/lintel/pkg/internal/filter/respond"
	"lintel.dev/lintel/pkg/internal/filter/responseheaders"
	"lintel.dev/lintel/pkg/internal/filter/rewrite"
	"lintel.dev/lintel/pkg/internal/filter/script"
	"lintel.dev/lintel/pkg/internal/filter/subfilter"
	"lintel.dev/lintel/pkg/internal/filter/tracing"
	"lintel.dev/lintel/pkg/internal/filter/urlchange"
	"lintel.dev/lintel/pkg/internal/filter/variables"
	"lintel.dev/lintel/pkg/internal/filter/waf"
	"lintel.dev/lintel/pkg/internal/filter/wwwredirect"
)

// order is the way of a request through the filters of the settings, then of
// its host, its route and its backend. The response takes it backwards. Order
// decides security, so this is the only place that states it.
var order = []kind{
	// Observers come first, so that they see every answer.
	of[accesslog.Config](),
	of[metrics.Config](),
	of[tracing.Config](),

	// These only make variables available.
	of[geoip.Config](),
	of[variables.Config](),

	// These shape the answer, the proxy's own refusals included; the first listed has the last word.
	of[limitrate.Config](),
	of[compress.Config](),
	of[responseheaders.Config](),
	of[hsts.Config](),
	of[accel.Config](),
	of[ranges.Config](),
	of[subfilter.Config](),
	of[customerrors.Config](),
	of[errorpage.Config](),

	// These answer before any address list or authentication is consulted, as in nginx.
	of[clientcert.Config](),
	of[wwwredirect.Config](),
	of[blocklist.Config](),
	of[bodylimit.Config](),
	of[cors.Config](),
	of[cors.Standard](),
	of[script.Config](),
	of[approot.Config](),
	of[redirect.Config](),
	of[rewrite.Config](),
	of[httpsredirect.Config](),
	of[canary.Config](),
	of[endpoints.Config](),

	// Guards. Limits come first, so that failed logins use up the allowance.
	of[waf.Config](),
	of[ratelimit.Config](),
	of[ratelimit.Quota](),
	of[access.Config](),
	of[apikey.Config](),
	of[jwt.Config](),
	of[oidc.Config](),
	of[ratelimit.ClaimQuota](),

	// What follows sees only admitted requests.
	of[urlchange.Redirect](),
	of[urlchange.Rewrite](),
	of[mirror.Config](),
	of[forwarded.Config](),
	of[requestheaders.Config](),
	of[proxyredirect.Config](),
	of[hideheaders.Config](),
	of[cache.Config](),
	of[breaker.Config](),
	of[respond.Config](),
	of[proxypass.Config](),
}
