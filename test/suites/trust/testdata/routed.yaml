{{- /* Of three Services, only web both asks for a policy and has a route. */ -}}
apiVersion: v1
kind: Namespace
metadata: {name: {{.}}}
---
apiVersion: v1
kind: Pod
metadata: {namespace: {{.}}, name: web, labels: {app: web}}
spec:
  automountServiceAccountToken: false
  containers: [{name: echo, image: "ko://lintel.dev/lintel/test/images/echo"}]
{{- range list "web" "silent" "unrouted"}}
---
apiVersion: v1
kind: Service
metadata: {namespace: {{$}}, name: {{.}}, annotations: {trust.lintel.dev/admit-edge: "{{ne . "silent"}}"}}
spec: {selector: {app: {{.}}}, ports: [{port: 80, targetPort: 8080}]}
{{- end}}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {namespace: {{.}}, name: shop}
spec:
  ingressClassName: nginx
  rules:
  - host: shop.test
    http:
      paths:
      - {path: /, pathType: Prefix, backend: {service: {name: web, port: {number: 80}}}}
      - {path: /silent, pathType: Prefix, backend: {service: {name: silent, port: {number: 80}}}}
