# It takes the keys that config/400-config-observability.yaml shows. The hub also reads
# config-logging and config-leader-election, if you make them in this namespace.
apiVersion: v1
kind: ConfigMap
metadata:
  name: config-observability
  namespace: lintel-hub
  labels:
    app.kubernetes.io/name: lintel
    app.kubernetes.io/component: hub
data:
  metrics-protocol: prometheus
