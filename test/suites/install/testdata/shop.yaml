# An application, and the routes to it that every test relies on.
apiVersion: v1
kind: Namespace
metadata: {name: shop}
---
apiVersion: apps/v1
kind: Deployment
metadata: {namespace: shop, name: web}
spec:
  replicas: 2
  selector:
    matchLabels: {app: web}
  template:
    metadata:
      labels: {app: web}
    spec:
      containers:
        - name: web
          image: ko://lintel.dev/lintel/test/images/echo
          readinessProbe:
            httpGet: {path: /, port: 8080}
            periodSeconds: 1
            timeoutSeconds: 10
          lifecycle:
            preStop:
              sleep: {seconds: 3}
---
apiVersion: v1
kind: Service
metadata: {namespace: shop, name: web}
spec:
  selector: {app: web}
  ports: [{name: http, port: 80, targetPort: 8080}]
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {namespace: shop, name: shop}
spec:
  ingressClassName: nginx
  rules:
    - host: shop.test
      http:
        paths:
          - {path: /, pathType: Prefix, backend: &web {service: {name: web, port: {name: http}}}}
    - host: paths.shop.test
      http:
        paths:
          - {path: /exact, pathType: Exact, backend: *web}
          - {path: /prefix, pathType: Prefix, backend: *web}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  namespace: shop
  name: secure
  annotations:
    # The WebSockets of the tests are silent for as long as a failure lasts.
    nginx.ingress.kubernetes.io/proxy-read-timeout: "600"
    nginx.ingress.kubernetes.io/proxy-send-timeout: "600"
spec:
  ingressClassName: nginx
  tls: [{hosts: [secure.shop.test], secretName: shop-tls}]
  rules:
    - host: secure.shop.test
      http:
        paths:
          - {path: /, pathType: Prefix, backend: {service: {name: web, port: {name: http}}}}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  namespace: shop
  name: api
  annotations:
    nginx.ingress.kubernetes.io/use-regex: "true"
    nginx.ingress.kubernetes.io/rewrite-target: /v2/$2
    nginx.ingress.kubernetes.io/proxy-body-size: 16m
spec:
  ingressClassName: nginx
  rules:
    - host: api.shop.test
      http:
        paths:
          - path: /api(/|$)(.*)
            pathType: ImplementationSpecific
            backend: {service: {name: web, port: {name: http}}}
---
# Each of the three programs compiles these rules, with its root read-only.
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  namespace: shop
  name: guarded
  annotations:
    nginx.ingress.kubernetes.io/enable-modsecurity: "true"
    nginx.ingress.kubernetes.io/modsecurity-snippet: |
      SecRuleEngine On
      SecRule ARGS:mode "@streq debug" "id:1,phase:1,deny,status:403"
spec:
  ingressClassName: nginx
  rules:
    - host: guarded.shop.test
      http:
        paths:
          - {path: /, pathType: Prefix, backend: {service: {name: web, port: {name: http}}}}
