http:
  routers:
    plain: {rule: "Host(`shop.test`)", entryPoints: [web], service: web}
    secure: {rule: "Host(`shop.test`)", entryPoints: [secure], service: web, tls: {}}
  services:
    web:
      loadBalancer:
        servers:
        - url: http://127.0.0.1:{{.Backend.Port}}
tls:
  stores:
    default:
      defaultCertificate:
        certFile: {{.Dir}}/shop.crt
        keyFile: {{.Dir}}/shop.crt.key
