# Apply this only if a Mesh has spec.controlPlane. Linkerd's manifests hold roles and webhooks, so these
# rights amount to the whole cluster's, for the controller and for whoever may write its manifests.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: lintel-trust-installer
  labels:
    app.kubernetes.io/name: lintel
    app.kubernetes.io/component: trust
    lintel.dev/scope: cluster
rules:
  - apiGroups: [""]
    resources: [namespaces]
    verbs: [get, create, patch]
  - apiGroups: [apiextensions.k8s.io]
    resources: [customresourcedefinitions]
    verbs: [get, create, patch]
  - apiGroups: [""]
    resources: [configmaps, secrets, serviceaccounts, services]
    verbs: &keep [get, create, update, patch, delete]
  - apiGroups: [apps]
    resources: [deployments, daemonsets]
    verbs: *keep
  - apiGroups: [batch]
    resources: [cronjobs]
    verbs: *keep
  - apiGroups: [policy]
    resources: [poddisruptionbudgets]
    verbs: *keep
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: *keep
  - apiGroups: [monitoring.coreos.com]
    resources: [podmonitors]
    verbs: *keep
  - apiGroups: [admissionregistration.k8s.io]
    resources: [mutatingwebhookconfigurations, validatingwebhookconfigurations]
    verbs: *keep
  - apiGroups: [rbac.authorization.k8s.io]
    resources: [roles, clusterroles, rolebindings, clusterrolebindings]
    verbs: [get, create, patch, delete, escalate, bind]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: lintel-trust-installer
  labels:
    app.kubernetes.io/name: lintel
    app.kubernetes.io/component: trust
    lintel.dev/scope: cluster
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: lintel-trust-installer
subjects:
  - kind: ServiceAccount
    name: lintel-trust
    namespace: lintel-system
