# The stand-in's servers stop only once their endpoints are withdrawn. Linkerd needs no such right.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: stand-in-withdrawal}
rules:
- {apiGroups: [discovery.k8s.io], resources: [endpointslices], verbs: [list]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: stand-in-withdrawal}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: stand-in-withdrawal}
subjects:
- {apiGroup: rbac.authorization.k8s.io, kind: Group, name: "system:serviceaccounts:linkerd"}
- {apiGroup: rbac.authorization.k8s.io, kind: Group, name: "system:serviceaccounts:shop"}
