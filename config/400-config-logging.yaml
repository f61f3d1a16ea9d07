apiVersion: v1
kind: ConfigMap
metadata:
  name: config-logging
  namespace: lintel-system
  labels:
    app.kubernetes.io/name: lintel
data:
  _example: |
    # These are examples, and have no effect here. Copy a key up into data to
    # set it; an upgrade leaves such keys alone.

    # The level of each program: debug, info, warn or error. Edits take effect at once.
    loglevel.controller: info
    loglevel.proxy: info
    loglevel.webhook: info

    # The level of a program that has none above, and the format of the
    # controller's and the webhook's logs, which they read when they start.
    zap-logger-config: |
      {"level": "info", "encoding": "json"}
