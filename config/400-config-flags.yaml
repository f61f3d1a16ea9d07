# Every flag can be given as a variable: --watch-namespace is LINTEL_WATCH_NAMESPACE.
# The controller and the webhook both read these two ConfigMaps when they start,
# and so agree on which Ingresses are theirs. config-flags, which is yours, wins.
apiVersion: v1
kind: ConfigMap
metadata:
  name: lintel-default-flags
  namespace: lintel-system
  labels:
    app.kubernetes.io/name: lintel
data:
  LINTEL_CONFIGMAP: lintel-system/config-ingress
  LINTEL_PUBLISH_SERVICE: lintel-system/lintel-proxy
  LINTEL_ENABLE_METRICS: "true"
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: config-flags
  namespace: lintel-system
  labels:
    app.kubernetes.io/name: lintel
data:
  _example: |
    # These are examples, and have no effect here. Copy a key up into data to
    # set it; an upgrade leaves such keys alone.
    # Then: kubectl -n lintel-system rollout restart deployment lintel-controller lintel-webhook

    # Write nothing to Ingresses, while ingress-nginx still serves the same class.
    LINTEL_UPDATE_STATUS: "false"

    # Use the ConfigMap of an existing ingress-nginx, in place of config-ingress.
    LINTEL_CONFIGMAP: ingress-nginx/ingress-nginx-controller

    # Serve this certificate where no Ingress gives one.
    LINTEL_DEFAULT_SSL_CERTIFICATE: lintel-system/default-certificate

    # Serve one namespace only.
    LINTEL_WATCH_NAMESPACE: shop
