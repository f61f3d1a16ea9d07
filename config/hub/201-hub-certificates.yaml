# Whoever approves client certificates can become any user of this cluster.
# Leave this file out if all sites use tokens.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: lintel-hub-certificates
  labels:
    app.kubernetes.io/name: lintel
    app.kubernetes.io/component: hub
rules:
  - apiGroups: [certificates.k8s.io]
    resources: [signers]
    resourceNames: [kubernetes.io/kube-apiserver-client]
    verbs: [approve]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: lintel-hub-certificates
  labels:
    app.kubernetes.io/name: lintel
    app.kubernetes.io/component: hub
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: lintel-hub-certificates
subjects:
  - kind: ServiceAccount
    name: lintel-hub
    namespace: lintel-hub
