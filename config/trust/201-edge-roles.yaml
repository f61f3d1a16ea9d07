# Lintel's controller writes the policies that admit its proxies, since it knows which ports are routed.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: lintel-mesh-policies
  labels:
    app.kubernetes.io/name: lintel
    app.kubernetes.io/component: trust
    lintel.dev/scope: cluster
rules:
  - apiGroups: [trust.lintel.dev]
    resources: [meshes]
    verbs: [list, watch]
  - apiGroups: [policy.linkerd.io]
    resources: [servers]
    verbs: [list]
  - apiGroups: [policy.linkerd.io]
    resources: [servers, authorizationpolicies, serverauthorizations]
    verbs: [get, create, patch, delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: lintel-mesh-policies
  labels:
    app.kubernetes.io/name: lintel
    app.kubernetes.io/component: trust
    lintel.dev/scope: cluster
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: lintel-mesh-policies
subjects:
  - kind: ServiceAccount
    name: lintel-controller
    namespace: lintel-system
---
# The controller lists here what it has written, so that it can prune.
apiVersion: v1
kind: ConfigMap
metadata:
  name: lintel-mesh-policies
  namespace: lintel-system
  labels:
    app.kubernetes.io/name: lintel
    app.kubernetes.io/component: trust
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: lintel-mesh-policies
  namespace: lintel-system
  labels:
    app.kubernetes.io/name: lintel
    app.kubernetes.io/component: trust
rules:
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [lintel-mesh-policies]
    verbs: [update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: lintel-mesh-policies
  namespace: lintel-system
  labels:
    app.kubernetes.io/name: lintel
    app.kubernetes.io/component: trust
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: lintel-mesh-policies
subjects:
  - kind: ServiceAccount
    name: lintel-controller
    namespace: lintel-system
