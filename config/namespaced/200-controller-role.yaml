# Takes the place of the controller's ClusterRole when it watches one namespace.
# Apply it with --namespace set to that one: see docs/installing.md.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: lintel-ingresses
  labels:
    app.kubernetes.io/name: lintel
    app.kubernetes.io/component: controller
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
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: lintel-ingresses
  labels:
    app.kubernetes.io/name: lintel
    app.kubernetes.io/component: controller
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: lintel-ingresses
subjects:
  - kind: ServiceAccount
    name: lintel-controller
    namespace: lintel-system
