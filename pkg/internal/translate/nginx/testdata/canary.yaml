# A canary takes over the affinity of its main backend.
apiVersion: v1
kind: Service
metadata: {name: web}
spec: {ports: [{name: http, port: 80, targetPort: 8080}]}
---
apiVersion: v1
kind: Service
metadata: {name: next}
spec: {ports: [{name: http, port: 80, targetPort: 8080}]}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: main
  creationTimestamp: 2025-01-01T00:00:00Z
  annotations:
    nginx.ingress.kubernetes.io/affinity: "cookie"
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
  name: canary
  creationTimestamp: 2025-01-02T00:00:00Z
  annotations:
    nginx.ingress.kubernetes.io/canary: "true"
    nginx.ingress.kubernetes.io/canary-weight: "5"
    nginx.ingress.kubernetes.io/canary-by-header: "X-Try"
spec:
  ingressClassName: nginx
  rules:
  - host: shop.test
    http:
      paths:
      - {pathType: Prefix, path: "/", backend: {service: {name: next, port: {number: 80}}}}
