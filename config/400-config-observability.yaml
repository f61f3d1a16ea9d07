# For the controller and the webhook. Traffic metrics and tracing are set by
# ingress-nginx's flags and keys, in config-flags and config-ingress.
apiVersion: v1
kind: ConfigMap
metadata:
  name: config-observability
  namespace: lintel-system
  labels:
    app.kubernetes.io/name: lintel
data:
  metrics-protocol: prometheus

  _example: |
    # These are examples, and have no effect here. Copy a key up into data to
    # set it; an upgrade leaves such keys alone. Edits take effect at once.

    # none, prometheus (/metrics on port 10254), or OTLP by grpc or http/protobuf.
    # This key alone is shipped with a value, which an upgrade restores.
    metrics-protocol: grpc

    # Where OTLP metrics go, and how often.
    metrics-endpoint: collector.monitoring.svc:4317
    metrics-export-interval: 60s

    # none, stdout, or OTLP by grpc or http/protobuf.
    tracing-protocol: grpc
    tracing-endpoint: collector.monitoring.svc:4317
    tracing-sampling-rate: "0.1"

    # A Secret in this namespace with ca.crt, and with tls.crt and tls.key for
    # mutual TLS, that secures both OTLP exporters.
    otlp-tls-secret: collector-tls

    # Go's profiler on 127.0.0.1:10245 of each pod, and its mutex and block profiles.
    runtime-profiling: disabled
    runtime-contention-profiling: disabled
