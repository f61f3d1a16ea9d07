// Command estate prints the manifests of many applications, for measuring
// `lintel check` and `lintel serve`. Each has an Ingress with two paths, and a Service.
package main

import (
	"bufio"
	"flag"
	"fmt"
	"log"
	"os"
	"strings"
)

// profiles are what real Ingresses are annotated with, in about these shares.
var profiles = [][]string{
	nil,
	nil,
	{"proxy-body-size: 50m", `proxy-read-timeout: "120"`},
	{`ssl-redirect: "false"`, "whitelist-source-range: 192.0.2.0/24,198.51.100.0/24"},
	{`use-regex: "true"`, "rewrite-target: /$1"},
	{`enable-cors: "true"`, "cors-allow-origin: https://www.example.com", `limit-rps: "20"`},
	{"auth-url: https://sso.example.com/oauth2/auth", "auth-signin: https://sso.example.com/oauth2/start"},
	{"affinity: cookie", "session-cookie-name: route", `proxy-read-timout: "60"`},
}

const application = `---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: %[1]s
  namespace: %[2]s
  labels:
    app.kubernetes.io/name: %[1]s
  annotations:
    cert-manager.io/cluster-issuer: public
%[3]sspec:
  ingressClassName: nginx
  tls:
    - hosts: [%[1]s.example.com]
      secretName: %[1]s-tls
  rules:
    - host: %[1]s.example.com
      http:
        paths:
          - path: /
            pathType: Prefix
            backend:
              service:
                name: %[1]s
                port:
                  name: http
          - path: /api
            pathType: Prefix
            backend:
              service:
                name: %[1]s
                port:
                  name: api
---
apiVersion: v1
kind: Service
metadata:
  name: %[1]s
  namespace: %[2]s
spec:
  selector:
    app.kubernetes.io/name: %[1]s
  ports:
    - name: http
      port: 80
    - name: api
      port: 8080
`

func main() {
	count := flag.Int("ingresses", 5000, "Number of applications.")
	flag.Parse()
	out := bufio.NewWriter(os.Stdout)
	for i := range *count {
		var annotations strings.Builder
		for _, line := range profiles[i%len(profiles)] {
			annotations.WriteString("    nginx.ingress.kubernetes.io/" + line + "\n")
		}
		fmt.Fprintf(out, application, fmt.Sprint("app-", i), fmt.Sprint("team-", i/50), annotations.String())
	}
	if err := out.Flush(); err != nil {
		log.Fatal(err)
	}
}
