package gateway

import (
	"cmp"
	"slices"
	"strings"

	"k8s.io/utils/ptr"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"lintel.dev/lintel/pkg/internal/filter/cors"
)

const defaultCORSMaxAge = 5

func corsConfig(written *gatewayv1.HTTPCORSFilter) cors.Standard {
	return cors.Standard{
		Origins:     plain(written.AllowOrigins),
		Methods:     corsList(written.AllowMethods),
		Headers:     corsList(written.AllowHeaders),
		Expose:      corsList(written.ExposeHeaders),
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

// corsList is a header's value. A star stands for all, whatever is beside it.
func corsList[T ~string](names []T) string {
	if slices.Contains(names, "*") {
		return "*"
	}
	return strings.Join(plain(names), ", ")
}
