# What a site may do in its own namespace, where the hub binds it.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: lintel-site
  labels:
    app.kubernetes.io/name: lintel
    app.kubernetes.io/component: hub
rules:
  - apiGroups: [fleet.lintel.dev]
    resources: [assignments]
    verbs: [get, list, watch]
  - apiGroups: [fleet.lintel.dev]
    resources: [assignments/status]
    verbs: [update, patch]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [lintel-site]
    verbs: [get, create, update]
