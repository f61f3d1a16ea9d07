# What the controller needs for Gateway API. It uses none of this until the CRDs exist.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: lintel-controller-gateway
  labels:
    app.kubernetes.io/name: lintel
    app.kubernetes.io/component: controller
    lintel.dev/scope: cluster
rules:
  - apiGroups: [gateway.networking.k8s.io]
    resources:
      - backendtlspolicies
      - gatewayclasses
      - gateways
      - grpcroutes
      - httproutes
      - listenersets
      - referencegrants
      - tcproutes
      - tlsroutes
      - udproutes
    verbs: [list, watch]
  - apiGroups: [gateway.networking.k8s.io]
    resources:
      - backendtlspolicies/status
      - gatewayclasses/status
      - gateways/status
      - grpcroutes/status
      - httproutes/status
      - listenersets/status
      - tcproutes/status
      - tlsroutes/status
      - udproutes/status
    verbs: [update]
  # To follow each Gateway's own proxies. The right to make them is in gateway/.
  - apiGroups: [apps]
    resources: [deployments]
    verbs: [get, list, watch]
  - apiGroups: [""]
    resources: [serviceaccounts]
    verbs: [get, list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: lintel-controller-gateway
  labels:
    app.kubernetes.io/name: lintel
    app.kubernetes.io/component: controller
    lintel.dev/scope: cluster
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: lintel-controller-gateway
subjects:
  - kind: ServiceAccount
    name: lintel-controller
    namespace: lintel-system
