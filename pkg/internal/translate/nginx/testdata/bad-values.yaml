# One value falls back, one closes its paths, and one refuses its Ingress.
apiVersion: v1
kind: Service
metadata: {name: web}
spec: {ports: [{name: http, port: 80, targetPort: 8080}]}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: default
  creationTimestamp: 2025-01-01T00:00:00Z
  annotations:
    nginx.ingress.kubernetes.io/proxy-read-timeout: "60s"
    nginx.ingress.kubernetes.io/ssl-redirekt: "false"
spec:
  ingressClassName: nginx
  rules:
  - host: shop.test
    http:
      paths:
      - {pathType: Prefix, path: "/", backend: {service: {name: web, port: {number: 80}}}}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: closed
  creationTimestamp: 2025-01-02T00:00:00Z
  annotations:
    nginx.ingress.kubernetes.io/whitelist-source-range: "office"
spec:
  ingressClassName: nginx
  rules:
  - host: shop.test
    http:
      paths:
      - {pathType: Prefix, path: "/office", backend: {service: {name: web, port: {number: 80}}}}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: refused
  creationTimestamp: 2025-01-03T00:00:00Z
  annotations:
    nginx.ingress.kubernetes.io/upstream-hash-by: "$host/$uri"
    nginx.ingress.kubernetes.io/use-regex: "true"
spec:
  ingressClassName: nginx
  rules:
  - host: shop.test
    http:
      paths:
      - {pathType: ImplementationSpecific, path: "/admin/[0-9]+", backend: {service: {name: web, port: {number: 80}}}}
