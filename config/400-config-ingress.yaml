# Takes the keys of ingress-nginx's ConfigMap. docs/reference/configmap.md lists them.
apiVersion: v1
kind: ConfigMap
metadata:
  name: config-ingress
  namespace: lintel-system
  labels:
    app.kubernetes.io/name: lintel
data:
  _example: |
    # These are examples, and have no effect here. Copy a key up into data to
    # set it; an upgrade leaves such keys alone. Edits take effect at once.

    # The largest request body; 0 is no limit.
    proxy-body-size: 1m

    # Behind a load balancer that speaks HTTP: believe its X-Forwarded-* headers.
    use-forwarded-headers: "false"
    proxy-real-ip-cidr: 0.0.0.0/0

    # Behind a load balancer that speaks the PROXY protocol.
    use-proxy-protocol: "false"

    disable-access-log: "false"
