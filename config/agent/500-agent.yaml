# The agent fills this in. It is made here so that the agent needs no right to
# create Secrets, and applying this file again leaves its content alone.
apiVersion: v1
kind: Secret
metadata:
  name: lintel-hub-kubeconfig
  namespace: lintel-system
  labels:
    app.kubernetes.io/name: lintel
    app.kubernetes.io/component: agent
    lintel.dev/generated: "true"
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: lintel-agent
  namespace: lintel-system
  labels:
    app.kubernetes.io/name: lintel
    app.kubernetes.io/component: agent
spec:
  # One agent holds the site's key, and no request passes through it. It is not
  # ready while the hub is away, which a rolling update would wait for.
  replicas: 1
  strategy: {type: Recreate}
  selector:
    matchLabels:
      app.kubernetes.io/name: lintel
      app.kubernetes.io/component: agent
  template:
    metadata:
      labels:
        app.kubernetes.io/name: lintel
        app.kubernetes.io/component: agent
    spec:
      serviceAccountName: lintel-agent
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
        - name: agent
          image: ko://lintel.dev/lintel/cmd/agent
          envFrom:
            - configMapRef: {name: config-agent-flags}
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
            requests: {cpu: 20m, memory: 48Mi}
            limits: {memory: 256Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
