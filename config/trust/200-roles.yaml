apiVersion: v1
kind: ServiceAccount
metadata:
  name: lintel-trust
  namespace: lintel-system
  labels:
    app.kubernetes.io/name: lintel
    app.kubernetes.io/component: trust
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: lintel-trust
  namespace: lintel-system
  labels:
    app.kubernetes.io/name: lintel
    app.kubernetes.io/component: trust
rules:
  - apiGroups: [""]
    resources: [configmaps]
    verbs: [get, list, watch]
  - apiGroups: [""]
    resources: [secrets]
    resourceNames: [lintel-trust-webhook-certs]
    verbs: [get, list, watch, update]
  # Elections, and the restarts under way.
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [get, create, update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: lintel-trust
  namespace: lintel-system
  labels:
    app.kubernetes.io/name: lintel
    app.kubernetes.io/component: trust
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: lintel-trust
subjects:
  - kind: ServiceAccount
    name: lintel-trust
    namespace: lintel-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: lintel-trust
  labels:
    app.kubernetes.io/name: lintel
    app.kubernetes.io/component: trust
    lintel.dev/scope: cluster
rules:
  - apiGroups: [trust.lintel.dev]
    resources: [meshes, workloadinjections]
    verbs: [get, list, watch]
  - apiGroups: [trust.lintel.dev]
    resources: [meshes/status, workloadinjections/status]
    verbs: [update]
  - apiGroups: [""]
    resources: [events]
    verbs: [create, patch]
  # What pods trust, and the restarts of their owners. A pod is only ever created as a dry
  # run, and deleted past its disruption budget only when the mesh is down already.
  - apiGroups: [""]
    resources: [pods]
    verbs: [list, watch, create, delete]
  - apiGroups: [""]
    resources: [pods/eviction]
    verbs: [create]
  # A WorkloadInjection annotates its namespaces.
  - apiGroups: [""]
    resources: [namespaces]
    verbs: [list, watch, patch]
  - apiGroups: [apps]
    resources: [deployments, replicasets, statefulsets, daemonsets]
    verbs: [list, watch, patch]
  - apiGroups: [policy]
    resources: [poddisruptionbudgets]
    verbs: [list, watch]
  # The CA bundles of Linkerd's webhooks, and of its own.
  - apiGroups: [admissionregistration.k8s.io]
    resources: [mutatingwebhookconfigurations]
    resourceNames: [linkerd-proxy-injector-webhook-config, defaulting.trust.lintel.dev]
    verbs: [get, list, watch, update]
  - apiGroups: [admissionregistration.k8s.io]
    resources: [validatingwebhookconfigurations]
    resourceNames:
      - linkerd-sp-validator-webhook-config
      - linkerd-policy-validator-webhook-config
      - validation.trust.lintel.dev
    verbs: [get, list, watch, update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: lintel-trust
  labels:
    app.kubernetes.io/name: lintel
    app.kubernetes.io/component: trust
    lintel.dev/scope: cluster
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: lintel-trust
subjects:
  - kind: ServiceAccount
    name: lintel-trust
    namespace: lintel-system
---
# What is needed in the control plane's namespace. It is bound in all of them, since that one may
# not exist yet. Once it does, a RoleBinding there may take the place of the ClusterRoleBinding.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: lintel-trust-certificates
  labels:
    app.kubernetes.io/name: lintel
    app.kubernetes.io/component: trust
    lintel.dev/scope: cluster
rules:
  # A name cannot narrow this verb.
  - apiGroups: [""]
    resources: [secrets, configmaps]
    verbs: [create]
  - apiGroups: [""]
    resources: [secrets]
    resourceNames:
      - lintel-trust-anchor
      - linkerd-identity-issuer
      - linkerd-proxy-injector-k8s-tls
      - linkerd-sp-validator-k8s-tls
      - linkerd-policy-validator-k8s-tls
    verbs: [get, update]
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [linkerd-identity-trust-roots, linkerd-config]
    verbs: [get, update]
  # Whether the identity service has loaded an issuer.
  - apiGroups: [""]
    resources: [events]
    verbs: [list]
  # Orders to cert-manager, and their results.
  - apiGroups: [cert-manager.io]
    resources: [certificates, issuers]
    resourceNames: &orders
      - lintel-new-anchor
      - lintel-new-issuer
      - lintel-new-proxy-injector
      - lintel-new-sp-validator
      - lintel-new-policy-validator
    verbs: [create, patch, delete]
  - apiGroups: [""]
    resources: [secrets]
    resourceNames: *orders
    verbs: [get, delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: lintel-trust-certificates
  labels:
    app.kubernetes.io/name: lintel
    app.kubernetes.io/component: trust
    lintel.dev/scope: cluster
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: lintel-trust-certificates
subjects:
  - kind: ServiceAccount
    name: lintel-trust
    namespace: lintel-system
