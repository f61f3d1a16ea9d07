apiVersion: v1
kind: Namespace
metadata:
  name: lintel-system
  labels:
    app.kubernetes.io/name: lintel
    lintel.dev/scope: cluster
    pod-security.kubernetes.io/enforce: restricted
    pod-security.kubernetes.io/warn: restricted
