# Apart from the rest of config/, because it needs Gateway API's CRDs.
apiVersion: v1
kind: ConfigMap
metadata:
  name: config-gateway
  namespace: lintel-system
  labels:
    app.kubernetes.io/name: lintel
data:
  _example: |
    # These are examples, and have no effect here. Copy a key up into data to
    # set it; an upgrade leaves such keys alone. docs/gateway.md lists them all.

    # How many proxies each Gateway of the class gets.
    replicas: "2"
---
apiVersion: gateway.networking.k8s.io/v1
kind: GatewayClass
metadata:
  name: lintel
  labels:
    app.kubernetes.io/name: lintel
    lintel.dev/scope: cluster
spec:
  controllerName: lintel.dev/gateway-controller
  parametersRef:
    group: ""
    kind: ConfigMap
    namespace: lintel-system
    name: config-gateway
