package policy_test

import (
	"fmt"
	"testing"

	"lintel.dev/lintel/pkg/internal/ingresstest"
	"lintel.dev/lintel/pkg/internal/translate"
)

type Values = ingresstest.Values

const (
	onGateway = "{group: gateway.networking.k8s.io, kind: Gateway, name: edge}"
	onRoute   = "{group: gateway.networking.k8s.io, kind: HTTPRoute, name: shop}"
	onRule    = "{group: gateway.networking.k8s.io, kind: HTTPRoute, name: shop, sectionName: admin}"
	onIngress = "{group: networking.k8s.io, kind: Ingress, name: wiki}"
)

const routes = `
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: edge}
spec:
  gatewayClassName: lintel
  listeners: [{name: http, protocol: HTTP, port: 80}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: shop}
spec:
  parentRefs: [{name: edge}]
  hostnames: [shop.test]
  rules:
  - backendRefs: [{name: web, port: 80}]
  - {name: admin, matches: [{path: {value: /admin}}], backendRefs: [{name: web, port: 80}]}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: blog}
spec:
  parentRefs: [{name: edge}]
  hostnames: [blog.test]
  rules: [{backendRefs: [{name: web, port: 80}]}]
`

// newSite serves shop.test and blog.test by HTTPRoutes, and wiki.test by an Ingress.
func newSite(t *testing.T, adjust ...func(*translate.Options)) *ingresstest.Site {
	s := ingresstest.New(t, append(adjust, func(o *translate.Options) { o.AssumeGatewayClass, o.ShareGateways = "lintel", true })...)
	s.Echo("web", 1)
	s.Load(routes)
	s.Ingress("wiki", nil, "wiki.test Prefix / web")
	return s
}

// attach takes the features in YAML's flow style. Policies of equal age go by name.
func attach(s *ingresstest.Site, name, targets, features string, arguments ...any) {
	s.Load(fmt.Sprintf("apiVersion: edge.lintel.dev/v1alpha1\nkind: RoutePolicy\nmetadata: {name: %s}\nspec: {targetRefs: [%s], %s}\n",
		name, targets, fmt.Sprintf(features, arguments...)))
}
