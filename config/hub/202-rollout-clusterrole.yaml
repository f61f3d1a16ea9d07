# What the hub needs to roll Bundles out.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: lintel-hub-rollouts
  labels:
    app.kubernetes.io/name: lintel
rules:
  - apiGroups: [fleet.lintel.dev]
    resources: [bundles]
    verbs: [get, list, watch, patch]
  - apiGroups: [fleet.lintel.dev]
    resources: [bundles/status]
    verbs: [update]
  - apiGroups: [fleet.lintel.dev]
    resources: [bundlerevisions, assignments]
    verbs: [get, list, watch, create, patch, delete]
  # To tell the deletion of a Bundle from that of the whole hub, which must leave the sites alone.
  - apiGroups: [apiextensions.k8s.io]
    resources: [customresourcedefinitions]
    resourceNames: [bundles.fleet.lintel.dev]
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: lintel-hub-rollouts
  labels:
    app.kubernetes.io/name: lintel
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: lintel-hub-rollouts
subjects:
  - kind: ServiceAccount
    name: lintel-hub
    namespace: lintel-hub
