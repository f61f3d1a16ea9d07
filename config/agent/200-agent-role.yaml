# The agent runs beside Lintel: apply config/ first.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: lintel-agent
  namespace: lintel-system
  labels:
    app.kubernetes.io/name: lintel
    app.kubernetes.io/component: agent
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: lintel-agent
  namespace: lintel-system
  labels:
    app.kubernetes.io/name: lintel
    app.kubernetes.io/component: agent
rules:
  - apiGroups: [""]
    resources: [secrets]
    resourceNames: [lintel-hub-kubeconfig]
    verbs: [get, update]
  - apiGroups: [""]
    resources: [secrets]
    resourceNames: [lintel-hub-bootstrap]
    verbs: [get, delete]
  - apiGroups: [""]
    resources: [configmaps]
    verbs: [get, list, watch]
  - apiGroups: [""]
    resources: [events]
    verbs: [create, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: lintel-agent
  namespace: lintel-system
  labels:
    app.kubernetes.io/name: lintel
    app.kubernetes.io/component: agent
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: lintel-agent
subjects:
  - kind: ServiceAccount
    name: lintel-agent
    namespace: lintel-system
