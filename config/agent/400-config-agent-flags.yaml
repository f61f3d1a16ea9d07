# Every flag can be given as a variable. The program reads these when it starts.
apiVersion: v1
kind: ConfigMap
metadata:
  name: config-agent-flags
  namespace: lintel-system
  labels:
    app.kubernetes.io/name: lintel
    app.kubernetes.io/component: agent
data:
  _example: |
    # These are examples, and have no effect here. Copy a key up into data to
    # set it; an upgrade leaves such keys alone.
    # Then: kubectl -n lintel-system rollout restart deployment lintel-agent

    # A proxy on the way to the hub. The site's own API server must be exempt.
    HTTPS_PROXY: http://proxy.shop.example:3128
    NO_PROXY: 10.96.0.1
