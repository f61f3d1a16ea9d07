# Exact paths come first, then slash redirects, then prefixes by length, then the root that no rule gave.
apiVersion: v1
kind: Service
metadata: {name: web}
spec: {ports: [{name: http, port: 80, targetPort: 8080}]}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: shop
  creationTimestamp: 2025-01-01T00:00:00Z
spec:
  ingressClassName: nginx
  rules:
  - host: shop.test
    http:
      paths:
      - {pathType: Prefix, path: "/cart", backend: {service: {name: web, port: {number: 80}}}}
      - {pathType: Exact, path: "/cart", backend: {service: {name: web, port: {number: 80}}}}
      - {pathType: Prefix, path: "/docs/", backend: {service: {name: web, port: {number: 80}}}}
      - {pathType: ImplementationSpecific, path: "/cart/old", backend: {service: {name: web, port: {number: 80}}}}
      - {pathType: Prefix, path: "/cart", backend: {service: {name: web, port: {number: 80}}}}
