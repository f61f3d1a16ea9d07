# A rewrite in one namespace turns the paths of another into patterns.
apiVersion: v1
kind: Service
metadata: {name: web}
spec: {ports: [{name: http, port: 80, targetPort: 8080}]}
---
apiVersion: v1
kind: Service
metadata: {name: wiki, namespace: team}
spec: {ports: [{name: http, port: 80, targetPort: 8080}]}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: site
  creationTimestamp: 2025-01-01T00:00:00Z
spec:
  ingressClassName: nginx
  rules:
  - host: shop.test
    http:
      paths:
      - {pathType: Prefix, path: "/docs", backend: {service: {name: web, port: {number: 80}}}}
      - {pathType: Exact, path: "/docs", backend: {service: {name: web, port: {number: 80}}}}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: wiki
  namespace: team
  creationTimestamp: 2025-01-02T00:00:00Z
  annotations:
    nginx.ingress.kubernetes.io/rewrite-target: "/$2"
spec:
  ingressClassName: nginx
  rules:
  - host: shop.test
    http:
      paths:
      - {pathType: ImplementationSpecific, path: "/wiki(/|$)(.*)", backend: {service: {name: wiki, port: {number: 80}}}}
