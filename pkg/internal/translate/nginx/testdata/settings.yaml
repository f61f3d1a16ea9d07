# The settings whose effect no request can show.
apiVersion: v1
kind: ConfigMap
metadata: {name: controller}
data:
  bind-address: 192.0.2.1, 192.0.2.2
  bind-address-ipv6: "[2001:db8::1]"
  enable-ocsp: "true"
  grpc-buffer-size-kb: "128"
  proxy-protocol-header-timeout: 2s
  ssl-dh-param: default/dhparam
  ssl-early-data: "false"
  ssl-protocols: TLSv1 TLSv1.2
  worker-processes: auto
  worker-shutdown-timeout: 1m30s
---
apiVersion: v1
kind: Service
metadata: {name: web}
spec: {ports: [{name: http, port: 80, targetPort: 8080}]}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: rpc
  creationTimestamp: 2025-01-01T00:00:00Z
  annotations:
    nginx.ingress.kubernetes.io/backend-protocol: "GRPC"
    nginx.ingress.kubernetes.io/proxy-next-upstream: "off"
spec:
  ingressClassName: nginx
  rules:
  - host: rpc.test
    http:
      paths:
      - {pathType: Prefix, path: "/", backend: {service: {name: web, port: {number: 80}}}}
