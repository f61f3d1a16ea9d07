# Apart from lintel-system, so that a hub's cluster may run Lintel too, or not.
apiVersion: v1
kind: Namespace
metadata:
  name: lintel-hub
  labels:
    app.kubernetes.io/name: lintel
    app.kubernetes.io/component: hub
    pod-security.kubernetes.io/enforce: restricted
    pod-security.kubernetes.io/warn: restricted
