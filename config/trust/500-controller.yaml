# The controller fills in the certificate of its own webhook.
apiVersion: v1
kind: Secret
metadata:
  name: lintel-trust-webhook-certs
  namespace: lintel-system
  labels:
    app.kubernetes.io/name: lintel
    app.kubernetes.io/component: trust
    lintel.dev/generated: "true"
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: lintel-trust
  namespace: lintel-system
  labels:
    app.kubernetes.io/name: lintel
    app.kubernetes.io/component: trust
spec:
  # No call depends on the controller, and a rotation resumes where it stood. More replicas elect a leader.
  replicas: 1
  strategy:
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
  selector:
    matchLabels:
      app.kubernetes.io/name: lintel
      app.kubernetes.io/component: trust
  template:
    metadata:
      labels:
        app.kubernetes.io/name: lintel
        app.kubernetes.io/component: trust
      annotations:
        # It must be able to start while the mesh is down.
        linkerd.io/inject: disabled
    spec:
      serviceAccountName: lintel-trust
      # Service links would set variables such as LINTEL_PROXY_PORT, where flags are read from.
      enableServiceLinks: false
      nodeSelector:
        kubernetes.io/os: linux
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: trust
          image: ko://lintel.dev/lintel/cmd/trust
          envFrom:
            # Yours to create, with flags as variables: --registry is LINTEL_REGISTRY.
            - configMapRef: {name: config-trust-flags, optional: true}
          env:
            - name: POD_NAME
              valueFrom:
                fieldRef: {fieldPath: metadata.name}
            - name: SYSTEM_NAMESPACE
              valueFrom:
                fieldRef: {fieldPath: metadata.namespace}
            - name: GOMEMLIMIT
              valueFrom:
                resourceFieldRef: {resource: limits.memory, divisor: "1"}
          ports:
            - {name: https, containerPort: 8443}
            - {name: health, containerPort: 10254}
          readinessProbe:
            httpGet: {path: /readyz, port: health}
            periodSeconds: 2
            timeoutSeconds: 5
          livenessProbe:
            httpGet: {path: /healthz, port: health}
            periodSeconds: 10
            timeoutSeconds: 5
            failureThreshold: 6
          resources:
            requests: {cpu: 20m, memory: 64Mi}
            limits: {memory: 1Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
---
apiVersion: v1
kind: Service
metadata:
  name: lintel-trust
  namespace: lintel-system
  labels:
    app.kubernetes.io/name: lintel
    app.kubernetes.io/component: trust
spec:
  selector:
    app.kubernetes.io/name: lintel
    app.kubernetes.io/component: trust
  ports:
    - {name: https, port: 443, targetPort: https}
