apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata:
  name: storefront
  namespace: shop
spec:
  parentRefs:
    - name: public
      namespace: edge
  hostnames: [shop.example]
  rules:
    - name: web
      backendRefs:
        - name: web
          port: 80
    # Requests with "X-Canary: always" get the next release.
    - name: canary
      matches:
        - headers:
            - name: X-Canary
              value: always
      backendRefs:
        - name: web-next
          port: 80
    # /api/orders reaches the API as /orders.
    - name: api
      matches:
        - path:
            value: /api
      filters:
        - type: URLRewrite
          urlRewrite:
            path:
              type: ReplacePrefixMatch
              replacePrefixMatch: /
      backendRefs:
        - name: api
          port: 80
---
# Each client may make 20 requests a second to the API, of at most 1 MiB each.
apiVersion: edge.lintel.dev/v1alpha1
kind: RoutePolicy
metadata:
  name: api
  namespace: shop
spec:
  targetRefs:
    - group: gateway.networking.k8s.io
      kind: HTTPRoute
      name: storefront
      sectionName: api
  rateLimit:
    limits:
      - requests: 20
  bodyLimit: 1Mi
