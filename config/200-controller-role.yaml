apiVersion: v1
kind: ServiceAccount
metadata:
  name: lintel-controller
  namespace: lintel-system
  labels:
    app.kubernetes.io/name: lintel
    app.kubernetes.io/component: controller
---
# What the controller needs in its own namespace, whichever others it watches.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: lintel-controller
  namespace: lintel-system
  labels:
    app.kubernetes.io/name: lintel
    app.kubernetes.io/component: controller
rules:
  - apiGroups: [""]
    resources: [configmaps]
    verbs: [get, list, watch]
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [lintel-stream-ca, lintel-status]
    verbs: [update]
  # The default certificate and the OTLP exporter's.
  - apiGroups: [""]
    resources: [secrets]
    verbs: [get]
  - apiGroups: [""]
    resources: [secrets]
    resourceNames: [lintel-stream-certs]
    verbs: [list, watch, update]
  # The proxies' Service: its address, and which proxies are ready.
  - apiGroups: [""]
    resources: [services]
    verbs: [get]
  - apiGroups: [discovery.k8s.io]
    resources: [endpointslices]
    verbs: [list, watch]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [get, create, update]
  - apiGroups: [""]
    resources: [events]
    verbs: [create, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: lintel-controller
  namespace: lintel-system
  labels:
    app.kubernetes.io/name: lintel
    app.kubernetes.io/component: controller
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: lintel-controller
subjects:
  - kind: ServiceAccount
    name: lintel-controller
    namespace: lintel-system
