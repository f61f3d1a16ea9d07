# Every flag can be given as a variable. The program reads these when it starts.
apiVersion: v1
kind: ConfigMap
metadata:
  name: config-flags
  namespace: lintel-hub
  labels:
    app.kubernetes.io/name: lintel
    app.kubernetes.io/component: hub
data:
  _example: |
    # These are examples, and have no effect here. Copy a key up into data to
    # set it; an upgrade leaves such keys alone.
    # Then: kubectl -n lintel-hub rollout restart deployment lintel-hub

    # Where sites reach the Service lintel-hub-recovery.
    LINTEL_RECOVERY_URL: https://recovery.hub.example

    # For a cluster that signs no client certificates.
    LINTEL_CREDENTIAL: Token

    LINTEL_CREDENTIAL_LIFETIME: 720h
