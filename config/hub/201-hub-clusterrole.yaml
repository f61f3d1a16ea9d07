apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: lintel-hub
  labels:
    app.kubernetes.io/name: lintel
    app.kubernetes.io/component: hub
rules:
  - apiGroups: [fleet.lintel.dev]
    resources: [sites]
    verbs: [get, list, watch]
  # Kubernetes lets it give sites only the rights that it has itself, hence patch here and create below.
  - apiGroups: [fleet.lintel.dev]
    resources: [sites/status]
    verbs: [update, patch]
  - apiGroups: [certificates.k8s.io]
    resources: [certificatesigningrequests]
    verbs: [get, list, watch, create, delete]
  - apiGroups: [certificates.k8s.io]
    resources: [certificatesigningrequests/approval]
    verbs: [update]
  - apiGroups: [certificates.k8s.io]
    resources: [signers]
    resourceNames: [fleet.lintel.dev/site-token]
    verbs: [approve]
  # What each site has. The policy lintel-hub keeps these writes to the sites' names.
  - apiGroups: [""]
    resources: [namespaces]
    verbs: [get, list, watch, create, update, delete]
  - apiGroups: [rbac.authorization.k8s.io]
    resources: [clusterroles, clusterrolebindings, rolebindings]
    verbs: [get, list, watch, create, update, delete]
  - apiGroups: [rbac.authorization.k8s.io]
    resources: [clusterroles]
    resourceNames: [lintel-site]
    verbs: [bind]
  - apiGroups: [""]
    resources: [serviceaccounts]
    verbs: [list, watch, create]
  - apiGroups: [""]
    resources: [serviceaccounts]
    resourceNames: [lintel-bootstrap]
    verbs: [get, delete]
  - apiGroups: [""]
    resources: [serviceaccounts/token]
    resourceNames: [lintel-bootstrap, lintel-site]
    verbs: [create]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [lintel-site]
    verbs: [get, list, watch]
  - apiGroups: [""]
    resources: [events]
    verbs: [create, patch]
  # To keep the CA bundles current.
  - apiGroups: [admissionregistration.k8s.io]
    resources: [validatingwebhookconfigurations]
    resourceNames: [validation.fleet.lintel.dev]
    verbs: [get, list, watch, update]
  - apiGroups: [admissionregistration.k8s.io]
    resources: [mutatingwebhookconfigurations]
    resourceNames: [defaulting.fleet.lintel.dev]
    verbs: [get, list, watch, update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: lintel-hub
  labels:
    app.kubernetes.io/name: lintel
    app.kubernetes.io/component: hub
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: lintel-hub
subjects:
  - kind: ServiceAccount
    name: lintel-hub
    namespace: lintel-hub
