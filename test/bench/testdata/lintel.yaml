apiVersion: v1
kind: ConfigMap
metadata: {name: settings}
data: {disable-access-log: "{{not .Log}}", keep-alive-requests: "100000000"}
---
apiVersion: v1
kind: Secret
metadata: {name: shop}
type: kubernetes.io/tls
stringData:
  tls.crt: {{printf "%q" .Certificate}}
  tls.key: {{printf "%q" .Key}}
---
apiVersion: v1
kind: Service
metadata: {name: web}
spec:
  ports: [{name: http, port: 80}]
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata:
  name: web
  labels: {kubernetes.io/service-name: web}
addressType: IPv4
ports:
- name: http
  port: {{.Backend.Port}}
endpoints: [{addresses: [127.0.0.1]}]
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: shop}
spec:
  ingressClassName: nginx
  rules:
  - host: shop.test
    http:
      paths:
      - {path: /, pathType: Prefix, backend: {service: {name: web, port: {name: http}}}}
{{- if .Neighbours}}
---
apiVersion: v1
kind: Secret
metadata: {name: users}
stringData: {auth: "shopper:{SHA}W6ph5Mm5Pz8GgiULbPgzG37mj9g="}
{{- end}}
{{- range $i := .Neighbours}}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: app-{{$i}}
  annotations:
    nginx.ingress.kubernetes.io/auth-type: basic
    nginx.ingress.kubernetes.io/auth-secret: users
    nginx.ingress.kubernetes.io/allowlist-source-range: 127.0.0.0/8
    nginx.ingress.kubernetes.io/limit-rps: "100"
    nginx.ingress.kubernetes.io/limit-connections: "100"
    nginx.ingress.kubernetes.io/enable-cors: "true"
    nginx.ingress.kubernetes.io/affinity: cookie
    nginx.ingress.kubernetes.io/custom-http-errors: "502,503"
    nginx.ingress.kubernetes.io/proxy-buffering: "on"
    nginx.ingress.kubernetes.io/proxy-cookie-path: / /app-{{$i}}/
    nginx.ingress.kubernetes.io/upstream-vhost: app-{{$i}}.test
spec:
  ingressClassName: nginx
  rules:
  - host: app-{{$i}}.test
    http: &paths
      paths:
      - {path: /app-{{$i}}, pathType: Prefix, backend: {service: {name: web, port: {name: http}}}}
  - {host: shop.test, http: *paths}
{{- end}}
