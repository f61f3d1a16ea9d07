package gateway

import (
	"cmp"
	"strings"

	"k8s.io/utils/ptr"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"lintel.dev/lintel/pkg/internal/filter/cors"
)

const defaultCORSMaxAge = 5

func corsConfig(written *gatewayv1.HTTPCORSFilter) cors.Config {
	return cors.Config{
		Origins:     plain(written.AllowOrigins),
		Methods:     strings.Join(plain(written.AllowMethods), ", "),
		Headers:     strings.Join(plain(written.AllowHeaders), ", "),
		Expose:      strings.Join(plain(written.ExposeHeaders), ", "),
		Credentials: ptr.Deref(written.AllowCredentials, false),
		MaxAge:      cmp.Or(int(written.MaxAge), defaultCORSMaxAge),
	}
}

func plain[T ~string](typed []T) []string {
	texts := make([]string, len(typed))
	for i, text := range typed {
		texts[i] = string(text)
	}
	return texts
}
