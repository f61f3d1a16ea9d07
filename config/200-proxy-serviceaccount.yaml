# No role is bound to this account. Its only token is for the controller's
# stream, and the API server does not accept that token's audience.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: lintel-proxy
  namespace: lintel-system
  labels:
    app.kubernetes.io/name: lintel
    app.kubernetes.io/component: proxy
automountServiceAccountToken: false
