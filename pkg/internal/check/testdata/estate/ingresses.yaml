apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: plain
  namespace: shop
spec:
  ingressClassName: public
  rules:
    - host: plain.example
      http:
        paths:
          - {path: "/", pathType: ImplementationSpecific, backend: {service: {name: plain, port: {number: 80}}}}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: neighbour
  namespace: shop
spec:
  ingressClassName: public
  rules:
    - host: shop.example
      http:
        paths:
          - {path: "/cart", pathType: ImplementationSpecific, backend: {service: {name: neighbour, port: {number: 80}}}}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: rewriter
  namespace: shop
  annotations:
    nginx.ingress.kubernetes.io/rewrite-target: /$1
spec:
  ingressClassName: public
  rules:
    - host: shop.example
      http:
        paths:
          - {path: "/api/(.*)", pathType: ImplementationSpecific, backend: {service: {name: rewriter, port: {number: 80}}}}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: mistyped
  namespace: shop
  annotations:
    nginx.ingress.kubernetes.io/proxy-read-timout: "120"
    nginx.ingress.kubernetes.io/proxy-body-size: 10 MB
spec:
  ingressClassName: public
  rules:
    - host: typo.example
      http:
        paths:
          - {path: "/", pathType: ImplementationSpecific, backend: {service: {name: mistyped, port: {number: 80}}}}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: scripted
  namespace: shop
  annotations:
    nginx.ingress.kubernetes.io/configuration-snippet: |
      more_set_headers "X-Frame-Options: DENY";
      js_content hello;
spec:
  ingressClassName: public
  rules:
    - host: lua.example
      http:
        paths:
          - {path: "/", pathType: ImplementationSpecific, backend: {service: {name: scripted, port: {number: 80}}}}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: unquoted
  namespace: shop
  annotations:
    nginx.ingress.kubernetes.io/ssl-redirect: false
spec:
  ingressClassName: public
  rules:
    - host: number.example
      http:
        paths:
          - {path: "/", pathType: ImplementationSpecific, backend: {service: {name: unquoted, port: {number: 80}}}}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: elsewhere
  namespace: shop
spec:
  ingressClassName: internal
  rules:
    - host: office.example
      http:
        paths:
          - {path: "/", pathType: ImplementationSpecific, backend: {service: {name: elsewhere, port: {number: 80}}}}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: open
  namespace: shop
  annotations:
    nginx.ingress.kubernetes.io/enable-cors: "true"
    nginx.ingress.kubernetes.io/cors-allow-origin: https://shop.example;https://blog.example
spec:
  ingressClassName: public
  rules:
    - host: cors.example
      http:
        paths:
          - {path: "/", pathType: ImplementationSpecific, backend: {service: {name: open, port: {number: 80}}}}
