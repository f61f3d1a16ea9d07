package manifest

import (
	"cmp"
	"net/http"
	"reflect"

	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
)

// applySchemaDefaults does what the Gateway API's CRDs make an API server do:
// it fills in each struct, and then what lies below, new parts included.
func applySchemaDefaults(value reflect.Value) {
	switch value.Kind() {
	case reflect.Pointer:
		applySchemaDefaults(value.Elem())
	case reflect.Slice:
		for i := range value.Len() {
			applySchemaDefaults(value.Index(i))
		}
	case reflect.Struct:
		defaultGateway(value.Addr())
		defaultRoute(value.Addr())
		defaultReference(value.Addr())
		for _, field := range value.Fields() {
			if field.CanSet() {
				applySchemaDefaults(field)
			}
		}
	default:
	}
}

func fill[T any](field **T, value T) {
	if *field == nil {
		*field = &value
	}
}

func defaultGateway(part reflect.Value) {
	switch p := part.Interface().(type) {
	case *gatewayv1.GatewaySpecAddress:
		fill(&p.Type, gatewayv1.IPAddressType)
	case *gatewayv1.AllowedListeners:
		fill(&p.Namespaces, gatewayv1.ListenerNamespaces{})
	case *gatewayv1.ListenerNamespaces:
		fill(&p.From, gatewayv1.NamespacesFromNone)
	case *gatewayv1.Listener:
		fill(&p.AllowedRoutes, gatewayv1.AllowedRoutes{})
	case *gatewayv1.ListenerEntry:
		fill(&p.AllowedRoutes, gatewayv1.AllowedRoutes{})
	case *gatewayv1.AllowedRoutes:
		fill(&p.Namespaces, gatewayv1.RouteNamespaces{})
	case *gatewayv1.RouteNamespaces:
		fill(&p.From, gatewayv1.NamespacesFromSame)
	case *gatewayv1.RouteGroupKind:
		fill(&p.Group, gatewayv1.GroupName)
	case *gatewayv1.ListenerTLSConfig:
		fill(&p.Mode, gatewayv1.TLSModeTerminate)
	case *gatewayv1.FrontendTLSValidation:
		p.Mode = cmp.Or(p.Mode, gatewayv1.AllowValidOnly)
	}
}

func defaultRoute(part reflect.Value) {
	switch p := part.Interface().(type) {
	case *gatewayv1.HTTPRouteSpec:
		if p.Rules == nil {
			p.Rules = []gatewayv1.HTTPRouteRule{{}}
		}
	case *gatewayv1.HTTPRouteRule:
		if p.Matches == nil {
			p.Matches = []gatewayv1.HTTPRouteMatch{{}}
		}
	case *gatewayv1.HTTPRouteMatch:
		fill(&p.Path, gatewayv1.HTTPPathMatch{})
	case *gatewayv1.HTTPPathMatch:
		fill(&p.Type, gatewayv1.PathMatchPathPrefix)
		fill(&p.Value, "/")
	case *gatewayv1.HTTPHeaderMatch:
		fill(&p.Type, gatewayv1.HeaderMatchExact)
	case *gatewayv1.HTTPQueryParamMatch:
		fill(&p.Type, gatewayv1.QueryParamMatchExact)
	case *gatewayv1.GRPCMethodMatch:
		fill(&p.Type, gatewayv1.GRPCMethodMatchExact)
	case *gatewayv1.GRPCHeaderMatch:
		fill(&p.Type, gatewayv1.GRPCHeaderMatchExact)
	case *gatewayv1.HTTPRequestRedirectFilter:
		fill(&p.StatusCode, http.StatusFound)
	case *gatewayv1.HTTPCORSFilter:
		p.MaxAge = cmp.Or(p.MaxAge, 5)
	case *gatewayv1.Fraction:
		fill(&p.Denominator, 100)
	case *gatewayv1.SessionPersistence:
		fill(&p.Type, gatewayv1.CookieBasedSessionPersistence)
	case *gatewayv1.CookieConfig:
		fill(&p.LifetimeType, gatewayv1.SessionCookieLifetimeType)
	}
}

func defaultReference(part reflect.Value) {
	switch p := part.Interface().(type) {
	case *gatewayv1.ParentReference:
		fill(&p.Group, gatewayv1.GroupName)
		fill(&p.Kind, "Gateway")
	case *gatewayv1.ParentGatewayReference:
		fill(&p.Group, gatewayv1.GroupName)
		fill(&p.Kind, "Gateway")
	case *gatewayv1.SecretObjectReference:
		fill(&p.Group, "")
		fill(&p.Kind, "Secret")
	case *gatewayv1.BackendObjectReference:
		fill(&p.Group, "")
		fill(&p.Kind, "Service")
	case *gatewayv1.BackendRef:
		fill(&p.Weight, 1)
	}
}
