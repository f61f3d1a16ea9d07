# Lets the controller make each Gateway's proxies, in the Gateway's namespace. Whoever
# can make Deployments can act as any ServiceAccount, so only those who use Gateways grant this.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: lintel-controller-provisioner
  labels:
    app.kubernetes.io/name: lintel
    app.kubernetes.io/component: controller
    lintel.dev/scope: cluster
rules:
  - apiGroups: [apps]
    resources: [deployments]
    verbs: [create, patch, delete]
  - apiGroups: [""]
    resources: [services, serviceaccounts, configmaps]
    verbs: [create, patch, delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: lintel-controller-provisioner
  labels:
    app.kubernetes.io/name: lintel
    app.kubernetes.io/component: controller
    lintel.dev/scope: cluster
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: lintel-controller-provisioner
subjects:
  - kind: ServiceAccount
    name: lintel-controller
    namespace: lintel-system
