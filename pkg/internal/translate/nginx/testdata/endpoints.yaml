# Only ready endpoints count, of either family, and a port may be named by its target.
apiVersion: v1
kind: Service
metadata: {name: web}
spec: {ports: [{name: http, port: 80, targetPort: 8080}]}
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata: {name: web-4, labels: {kubernetes.io/service-name: web}}
addressType: IPv4
ports: [{name: metrics, port: 9090}, {name: http, port: 8080}]
endpoints:
- addresses: [192.0.2.1]
- {addresses: [192.0.2.2], conditions: {ready: false, serving: true, terminating: true}}
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata: {name: web-6, labels: {kubernetes.io/service-name: web}}
addressType: IPv6
endpoints: [{addresses: ["2001:db8::1"], conditions: {ready: true}}]
---
apiVersion: v1
kind: Service
metadata: {name: outside}
spec: {type: ExternalName, externalName: api.example.com, ports: [{name: http, port: 80, targetPort: 8080}]}
---
apiVersion: v1
kind: Service
metadata: {name: vault}
spec: {clusterIP: 192.0.2.9, ports: [{name: http, port: 80, targetPort: 8080}]}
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
      - {pathType: Prefix, path: "/", backend: {service: {name: web, port: {number: 8080}}}}
      - {pathType: Prefix, path: "/out", backend: {service: {name: outside, port: {number: 80}}}}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: vault
  creationTimestamp: 2025-01-01T00:00:00Z
  annotations:
    nginx.ingress.kubernetes.io/ssl-passthrough: "true"
spec:
  ingressClassName: nginx
  rules:
  - host: vault.test
    http:
      paths:
      - {pathType: Prefix, path: "/", backend: {service: {name: vault, port: {number: 80}}}}
