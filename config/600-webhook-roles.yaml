apiVersion: v1
kind: ServiceAccount
metadata:
  name: lintel-webhook
  namespace: lintel-system
  labels:
    app.kubernetes.io/name: lintel
    app.kubernetes.io/component: webhook
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: lintel-webhook
  namespace: lintel-system
  labels:
    app.kubernetes.io/name: lintel
    app.kubernetes.io/component: webhook
rules:
  # Its own certificate, and no other Secret anywhere.
  - apiGroups: [""]
    resources: [secrets]
    resourceNames: [lintel-webhook-certs]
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
  name: lintel-webhook
  namespace: lintel-system
  labels:
    app.kubernetes.io/name: lintel
    app.kubernetes.io/component: webhook
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: lintel-webhook
subjects:
  - kind: ServiceAccount
    name: lintel-webhook
    namespace: lintel-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: lintel-webhook
  labels:
    app.kubernetes.io/name: lintel
    app.kubernetes.io/component: webhook
    lintel.dev/scope: cluster
rules:
  # What an Ingress refers to, or may conflict with.
  - apiGroups: [networking.k8s.io]
    resources: [ingresses, ingressclasses]
    verbs: [list, watch]
  - apiGroups: [""]
    resources: [services, configmaps, namespaces]
    verbs: [list, watch]
  # To keep the CA bundle current.
  - apiGroups: [admissionregistration.k8s.io]
    resources: [validatingwebhookconfigurations]
    resourceNames: [validation.webhook.lintel.dev]
    verbs: [get, list, watch, update]
  - apiGroups: [admissionregistration.k8s.io]
    resources: [mutatingwebhookconfigurations]
    resourceNames: [defaulting.webhook.lintel.dev]
    verbs: [get, list, watch, update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: lintel-webhook
  labels:
    app.kubernetes.io/name: lintel
    app.kubernetes.io/component: webhook
    lintel.dev/scope: cluster
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: lintel-webhook
subjects:
  - kind: ServiceAccount
    name: lintel-webhook
    namespace: lintel-system
