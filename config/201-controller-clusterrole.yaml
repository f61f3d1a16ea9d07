# What the controller needs to serve every namespace. namespaced/ has the alternative for just one.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: lintel-controller
  labels:
    app.kubernetes.io/name: lintel
    app.kubernetes.io/component: controller
    lintel.dev/scope: cluster
rules:
  - apiGroups: [networking.k8s.io]
    resources: [ingresses]
    verbs: [list, watch]
  - apiGroups: [networking.k8s.io]
    resources: [ingresses/status]
    verbs: [update]
  - apiGroups: [edge.lintel.dev]
    resources: [routepolicies]
    verbs: [list, watch]
  - apiGroups: [edge.lintel.dev]
    resources: [routepolicies/status]
    verbs: [update]
  - apiGroups: [discovery.k8s.io]
    resources: [endpointslices]
    verbs: [list, watch]
  # Of Secrets and ConfigMaps it watches the metadata, and gets only those that are referenced.
  - apiGroups: [""]
    resources: [services, secrets, configmaps]
    verbs: [get, list, watch]
  - apiGroups: [""]
    resources: [events]
    verbs: [create, patch]
  - apiGroups: [networking.k8s.io]
    resources: [ingressclasses]
    verbs: [list, watch]
  # For --watch-namespace and --watch-namespace-selector.
  - apiGroups: [""]
    resources: [namespaces]
    verbs: [get, list, watch]
  # For the addresses and zones of the proxies' nodes.
  - apiGroups: [""]
    resources: [nodes]
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: lintel-controller
  labels:
    app.kubernetes.io/name: lintel
    app.kubernetes.io/component: controller
    lintel.dev/scope: cluster
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: lintel-controller
subjects:
  - kind: ServiceAccount
    name: lintel-controller
    namespace: lintel-system
