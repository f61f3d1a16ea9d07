{{- /* The given kinds of Linkerd's policy API, with no schema. */ -}}
{{- range .}}
{{- $plural := printf "%ss" (lower .)}}
{{- $version := "v1beta1"}}
{{- if eq . "AuthorizationPolicy"}}{{$plural = "authorizationpolicies"}}{{$version = "v1alpha1"}}{{end}}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: {{$plural}}.policy.linkerd.io}
spec:
  group: policy.linkerd.io
  scope: Namespaced
  names: {kind: {{.}}, plural: {{$plural}}}
  versions:
  - {name: {{$version}}, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}
{{- end}}
