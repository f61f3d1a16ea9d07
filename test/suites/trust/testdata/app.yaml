{{- /* Two Deployments that keep calling each other: one with a native sidecar, and one with the older kind. */ -}}
apiVersion: v1
kind: Namespace
metadata: {name: {{.}}, annotations: {linkerd.io/inject: enabled}}
{{- range list "front" "back"}}
---
apiVersion: v1
kind: ServiceAccount
metadata: {namespace: {{$}}, name: {{.}}}
---
apiVersion: v1
kind: Service
metadata: {namespace: {{$}}, name: {{.}}}
spec: {selector: {app: {{.}}}, ports: [{name: http, port: 8080, targetPort: 4143}]}
{{- end}}
{{- range list "front" "back"}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {namespace: {{$}}, name: {{.}}}
spec:
  replicas: {{if eq . "back"}}2{{else}}1{{end}}
  selector: {matchLabels: {app: {{.}}}}
  strategy: {rollingUpdate: {maxSurge: 100%, maxUnavailable: 0}}
  template:
    metadata:
      labels: {app: {{.}}}
      annotations: {config.linkerd.io/proxy-enable-native-sidecar: "{{eq . "back"}}"}
    spec:
      serviceAccountName: {{.}}
      containers:
      - name: app
        image: images.example/app
        args: [app, "-peer={{if eq . "back"}}front{{else}}back{{end}}.{{$}}.svc:8080", "-mesh=$(MESH)"]
        env: [{name: MESH, valueFrom: {fieldRef: {fieldPath: "metadata.labels['linkerd.io/control-plane-ns']"}}}]
        readinessProbe: {httpGet: {path: /ready, port: 8080}, periodSeconds: 1, timeoutSeconds: 10}
{{- end}}
