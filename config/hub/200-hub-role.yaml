apiVersion: v1
kind: ServiceAccount
metadata:
  name: lintel-hub
  namespace: lintel-hub
  labels:
    app.kubernetes.io/name: lintel
    app.kubernetes.io/component: hub
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: lintel-hub
  namespace: lintel-hub
  labels:
    app.kubernetes.io/name: lintel
    app.kubernetes.io/component: hub
rules:
  # Its webhook's certificate, and no other Secret anywhere.
  - apiGroups: [""]
    resources: [secrets]
    resourceNames: [lintel-hub-certs]
    verbs: [get, list, watch, update]
  - apiGroups: [""]
    resources: [configmaps]
    verbs: [get, list, watch]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [get, create, update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: lintel-hub
  namespace: lintel-hub
  labels:
    app.kubernetes.io/name: lintel
    app.kubernetes.io/component: hub
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: lintel-hub
subjects:
  - kind: ServiceAccount
    name: lintel-hub
    namespace: lintel-hub
