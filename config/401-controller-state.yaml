# The controller fills these in. They are made here so that it needs no right to
# create Secrets or ConfigMaps, and applying this file again leaves their content alone.

# The stream's keys and certificates.
apiVersion: v1
kind: Secret
metadata:
  name: lintel-stream-certs
  namespace: lintel-system
  labels:
    app.kubernetes.io/name: lintel
    app.kubernetes.io/component: controller
    lintel.dev/generated: "true"
---
# The authorities that proxies trust for the stream.
apiVersion: v1
kind: ConfigMap
metadata:
  name: lintel-stream-ca
  namespace: lintel-system
  labels:
    app.kubernetes.io/name: lintel
    app.kubernetes.io/component: controller
    lintel.dev/generated: "true"
---
# What `lintel status` shows.
apiVersion: v1
kind: ConfigMap
metadata:
  name: lintel-status
  namespace: lintel-system
  labels:
    app.kubernetes.io/name: lintel
    app.kubernetes.io/component: controller
    lintel.dev/generated: "true"
