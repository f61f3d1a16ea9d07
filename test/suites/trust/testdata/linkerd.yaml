{{- /* The stand-in's control plane, in the shape of what `linkerd install` prints. */ -}}

{{- define "labels"}}{linkerd.io/control-plane-component: {{.}}, linkerd.io/control-plane-ns: linkerd}{{end}}

{{- define "probe"}}{httpGet: {path: /ready, {{.}}}, periodSeconds: 1, timeoutSeconds: 10, failureThreshold: 120}{{end}}

{{- define "proxy"}}
      - name: linkerd-proxy
        image: images.example/linkerd/proxy:{{.Version}}
        volumeMounts: [{name: linkerd-identity-token, mountPath: /var/run/secrets/tokens}]
        env:
        - name: LINKERD2_PROXY_IDENTITY_TRUST_ANCHORS
          valueFrom: {configMapKeyRef: {name: linkerd-identity-trust-roots, key: ca-bundle.crt}}
{{- end}}

{{- define "sidecar"}}
      initContainers:
      {{- template "proxy" .}}
        - {name: LINKERD2_PROXY_IDENTITY_SVC_ADDR, value: "linkerd-identity.linkerd.svc:8080"}
        args: [proxy]
        restartPolicy: Always
        startupProbe: {{template "probe" "port: 4191"}}
{{- end}}

{{- define "volumes"}}
      volumes:
      - name: linkerd-identity-token
        projected: {sources: [{serviceAccountToken: {path: linkerd-identity-token, audience: identity.l5d.io, expirationSeconds: 86400}}]}
      - {name: trust-roots, configMap: {name: linkerd-identity-trust-roots}}
{{- end}}

{{- define "deployment"}}
---
apiVersion: v1
kind: ServiceAccount
metadata: {namespace: linkerd, name: linkerd-{{.}}, labels: {{template "labels" .}}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {namespace: linkerd, name: linkerd-{{.}}, labels: {{template "labels" .}}}
spec:
  replicas: 1
  selector: {matchLabels: {{template "labels" .}}}
  template:
    metadata:
      labels: {{template "labels" .}}
{{- end -}}

{{- range $group, $kind := kinds}}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: {{lower $kind}}s.{{$group}}, labels: {linkerd.io/control-plane-ns: linkerd}}
spec:
  group: {{$group}}
  scope: Namespaced
  names: {kind: {{$kind}}, plural: {{lower $kind}}s}
  versions:
  - {name: v1alpha1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}
{{- end}}
---
apiVersion: v1
kind: Namespace
metadata:
  name: linkerd
  annotations: {linkerd.io/inject: disabled}
  labels: {linkerd.io/is-control-plane: "true", linkerd.io/control-plane-ns: linkerd, config.linkerd.io/admission-webhooks: disabled}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: linkerd-linkerd-identity, labels: {{template "labels" "identity"}}}
rules:
- {apiGroups: [authentication.k8s.io], resources: [tokenreviews], verbs: [create]}
- {apiGroups: [apps], resources: [deployments], verbs: [get]}
- {apiGroups: [""], resources: [events], verbs: [create, patch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: linkerd-linkerd-proxy-injector, labels: {{template "labels" "proxy-injector"}}}
rules:
- {apiGroups: [""], resources: [namespaces], verbs: [get]}
{{- range list "identity" "proxy-injector"}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: linkerd-linkerd-{{.}}, labels: {{template "labels" .}}}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: linkerd-linkerd-{{.}}}
subjects: [{kind: ServiceAccount, namespace: linkerd, name: linkerd-{{.}}}]
{{- end}}
---
apiVersion: v1
kind: ConfigMap
metadata: {namespace: linkerd, name: linkerd-config, labels: {{template "labels" "controller"}}}
data:
  values: |
    clusterDomain: cluster.local
    identity:
      externalCA: {{not .Credentials}}
      issuer:
        clockSkewAllowance: {{.ClockSkew}}
        issuanceLifetime: {{.LeafLifetime}}
        scheme: {{.Scheme}}
    identityTrustAnchorsPEM: {{with .Credentials}}{{printf "%q" .Anchor}}{{else}}""{{end}}
    identityTrustDomain: cluster.local
    linkerdVersion: {{.Version}}
{{- with .Credentials}}
---
apiVersion: v1
kind: ConfigMap
metadata: {namespace: linkerd, name: linkerd-identity-trust-roots, labels: {{template "labels" "identity"}}}
data:
  ca-bundle.crt: {{trim .Anchor | printf "%q"}}
---
apiVersion: v1
kind: Secret
metadata: {namespace: linkerd, name: linkerd-identity-issuer, labels: {{template "labels" "identity"}}}
{{- if eq $.Scheme "linkerd.io/tls"}}
data: {crt.pem: {{base64 .Issuer.Certificate}}, key.pem: {{base64 .Issuer.Key}}}
{{- else}}
type: kubernetes.io/tls
data: {tls.crt: {{base64 .Issuer.Certificate}}, tls.key: {{base64 .Issuer.Key}}, ca.crt: {{base64 .Anchor}}}
{{- end}}
{{- range $name, $pair := .Webhooks}}
---
apiVersion: v1
kind: Secret
metadata: {namespace: linkerd, name: linkerd-{{$name}}-k8s-tls, labels: {linkerd.io/control-plane-ns: linkerd}}
type: kubernetes.io/tls
data: {tls.crt: {{base64 $pair.Certificate}}, tls.key: {{base64 $pair.Key}}}
{{- end}}
{{- end}}
---
apiVersion: v1
kind: Service
metadata: {namespace: linkerd, name: linkerd-identity, labels: {{template "labels" "identity"}}}
spec: {selector: {linkerd.io/control-plane-component: identity}, ports: [{name: grpc, port: 8080, targetPort: 4143}]}
{{- range .Webhooks}}
---
apiVersion: v1
kind: Service
metadata: {namespace: linkerd, name: linkerd-{{.Name}}, labels: {{template "labels" .Component}}}
spec: {selector: {linkerd.io/control-plane-component: {{.Component}}}, ports: [{name: {{.Name}}, port: 443, targetPort: {{.Port}}}]}
---
apiVersion: admissionregistration.k8s.io/v1
kind: {{if .Group}}Validating{{else}}Mutating{{end}}WebhookConfiguration
metadata: {name: linkerd-{{.Name}}-webhook-config, labels: {{template "labels" .Component}}}
webhooks:
- name: linkerd-{{.Name}}.linkerd.io
  admissionReviewVersions: [v1]
  failurePolicy: Ignore
  sideEffects: None
  timeoutSeconds: 30
  clientConfig:
    service: {namespace: linkerd, name: linkerd-{{.Name}}, path: /}
    {{- if $.Credentials}}
    caBundle: {{base64 (index $.Credentials.Webhooks .Name).Certificate}}
    {{- end}}
  {{- if .Group}}
  rules: [{operations: [CREATE, UPDATE], apiGroups: [{{.Group}}], apiVersions: [v1alpha1], resources: [{{index kinds .Group | lower}}s]}]
  {{- else}}
  rules: [{operations: [CREATE], apiGroups: [""], apiVersions: [v1], resources: [pods], scope: Namespaced}]
  namespaceSelector:
    matchExpressions:
    - {key: config.linkerd.io/admission-webhooks, operator: NotIn, values: [disabled]}
    - {key: kubernetes.io/metadata.name, operator: NotIn, values: [kube-system, cert-manager]}
  objectSelector:
    matchExpressions:
    - {key: linkerd.io/control-plane-component, operator: DoesNotExist}
    - {key: linkerd.io/cni-resource, operator: DoesNotExist}
  {{- end}}
{{- end}}

{{- template "deployment" "identity"}}
      annotations: {linkerd.io/proxy-version: {{.Version}}}
    spec:
      serviceAccountName: linkerd-identity
      containers:
      - name: identity
        image: images.example/linkerd/controller:{{.Version}}
        args:
        - identity
        - -controller-namespace=linkerd
        - -identity-scheme={{.Scheme}}
        - -identity-issuance-lifetime={{.LeafLifetime}}
        - -identity-clock-skew-allowance={{.ClockSkew}}
        readinessProbe: {{template "probe" "port: 8080"}}
        volumeMounts:
        - {name: identity-issuer, mountPath: /var/run/linkerd/identity/issuer}
        - {name: trust-roots, mountPath: /var/run/linkerd/identity/trust-roots}
      {{- template "proxy" .}}
        - {name: LINKERD2_PROXY_IDENTITY_SVC_ADDR, value: "localhost:8080"}
        args: [proxy, -allow-anonymous]
        readinessProbe: {{template "probe" "port: 4191"}}
      {{- template "volumes"}}
      - {name: identity-issuer, secret: {secretName: linkerd-identity-issuer}}

{{- template "deployment" "proxy-injector"}}
      annotations: {linkerd.io/proxy-version: {{.Version}}}
    spec:
      serviceAccountName: linkerd-proxy-injector
      {{- template "sidecar" .}}
      containers:
      - name: proxy-injector
        image: images.example/linkerd/controller:{{.Version}}
        args: [injector, -linkerd-namespace=linkerd, -proxy-image=images.example/linkerd/proxy, -proxy-version={{.Version}}]
        readinessProbe: {{template "probe" "port: 8443, scheme: HTTPS"}}
        volumeMounts:
        - {name: tls, mountPath: /var/run/linkerd/tls}
        - {name: trust-roots, mountPath: /var/run/linkerd/identity/trust-roots}
      {{- template "volumes"}}
      - {name: tls, secret: {secretName: linkerd-proxy-injector-k8s-tls}}

{{- template "deployment" "destination"}}
      annotations: {linkerd.io/proxy-version: {{.Version}}}
    spec:
      serviceAccountName: linkerd-destination
      {{- template "sidecar" .}}
      containers:
      {{- range .Webhooks}}{{if .Group}}
      - name: {{.Name}}
        image: images.example/linkerd/controller:{{$.Version}}
        args: [validator, -name={{.Name}}, "-addr=:{{.Port}}"]
        readinessProbe: {{template "probe" (printf "port: %d, scheme: HTTPS" .Port)}}
        volumeMounts: [{name: {{.Name}}, mountPath: /var/run/linkerd/tls}]
      {{- end}}{{end}}
      {{- template "volumes"}}
      {{- range .Webhooks}}{{if .Group}}
      - {name: {{.Name}}, secret: {secretName: linkerd-{{.Name}}-k8s-tls}}
      {{- end}}{{end}}
