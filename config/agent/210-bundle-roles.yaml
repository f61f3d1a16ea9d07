# The agent's rights for Bundles. Its flags --allow-kinds and --allow-namespaces narrow them further.

# Holds the local copy of each Bundle, apart from Lintel's own Secrets.
apiVersion: v1
kind: Namespace
metadata:
  name: lintel-bundles
  labels:
    app.kubernetes.io/name: lintel
    app.kubernetes.io/component: agent
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: lintel-agent
  namespace: lintel-bundles
  labels:
    app.kubernetes.io/name: lintel
    app.kubernetes.io/component: agent
rules:
  - apiGroups: [""]
    resources: [secrets]
    verbs: [get, list, create, update, delete]
  - apiGroups: [""]
    resources: [events]
    verbs: [create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: lintel-agent
  namespace: lintel-bundles
  labels:
    app.kubernetes.io/name: lintel
    app.kubernetes.io/component: agent
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: lintel-agent}
subjects:
  - {kind: ServiceAccount, name: lintel-agent, namespace: lintel-system}
---
# What the proxies serve, and their counts.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: lintel-agent-status
  namespace: lintel-system
  labels:
    app.kubernetes.io/name: lintel
    app.kubernetes.io/component: agent
rules:
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [lintel-status]
    verbs: [list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: lintel-agent-status
  namespace: lintel-system
  labels:
    app.kubernetes.io/name: lintel
    app.kubernetes.io/component: agent
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: lintel-agent-status}
subjects:
  - {kind: ServiceAccount, name: lintel-agent, namespace: lintel-system}
---
# The default of --allow-kinds. For any other kind, bind a role of your own to the agent.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: lintel-agent-bundles
  labels:
    app.kubernetes.io/name: lintel
    app.kubernetes.io/component: agent
rules:
  - apiGroups: [""]
    resources: [namespaces]
    verbs: [get, create, patch]
  - apiGroups: [""]
    resources: [services, configmaps]
    verbs: [get, create, patch, delete]
  - apiGroups: [networking.k8s.io]
    resources: [ingresses]
    verbs: [get, create, patch, delete]
  - apiGroups: [edge.lintel.dev]
    resources: [routepolicies]
    verbs: [get, create, patch, delete]
  - apiGroups: [gateway.networking.k8s.io]
    resources: [gateways, listenersets, httproutes, grpcroutes, tlsroutes, tcproutes, udproutes, referencegrants, backendtlspolicies]
    verbs: [get, create, patch, delete]
  # For the site's report.
  - apiGroups: [trust.lintel.dev]
    resources: [meshes]
    verbs: [list]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: lintel-agent-bundles
  labels:
    app.kubernetes.io/name: lintel
    app.kubernetes.io/component: agent
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: lintel-agent-bundles}
subjects:
  - {kind: ServiceAccount, name: lintel-agent, namespace: lintel-system}
