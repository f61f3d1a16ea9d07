{{- /* A workload whose pods only wait. Spec has further members of its spec, and Annotations those of its pods. */ -}}
{{- define "pod"}}containers: [{name: idle, image: images.example/app, args: [app]}]{{end}}
---
apiVersion: {{if eq .Kind "Pod"}}v1{{else if eq .Kind "Job"}}batch/v1{{else}}apps/v1{{end}}
kind: {{.Kind}}
metadata: {namespace: {{.Namespace}}, name: {{.Name}}, labels: {app: {{.Name}}}}
spec: {
  {{- if eq .Kind "Pod"}}{{template "pod"}}{{else}}
  {{- with .Spec}}{{.}}, {{end}}
  {{- if ne .Kind "Job"}}selector: {matchLabels: {app: {{.Name}}}}, {{end -}}
  template: {metadata: {labels: {app: {{.Name}}}, annotations: { {{- .Annotations}}}}, spec: { {{- template "pod"}}{{if eq .Kind "Job"}}, restartPolicy: Never{{end}}}}
  {{- end}}}
