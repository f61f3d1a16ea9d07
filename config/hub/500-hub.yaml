# The hub fills in its webhook's certificate.
apiVersion: v1
kind: Secret
metadata:
  name: lintel-hub-certs
  namespace: lintel-hub
  labels:
    app.kubernetes.io/name: lintel
    app.kubernetes.io/component: hub
    lintel.dev/generated: "true"
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: lintel-hub
  namespace: lintel-hub
  labels:
    app.kubernetes.io/name: lintel
    app.kubernetes.io/component: hub
spec:
  replicas: 2
  strategy:
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
  selector:
    matchLabels:
      app.kubernetes.io/name: lintel
      app.kubernetes.io/component: hub
  template:
    metadata:
      labels:
        app.kubernetes.io/name: lintel
        app.kubernetes.io/component: hub
    spec:
      serviceAccountName: lintel-hub
      # Service links would set variables such as LINTEL_HUB_PORT, where flags are read from.
      enableServiceLinks: false
      nodeSelector:
        kubernetes.io/os: linux
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector: &hub
            matchLabels:
              app.kubernetes.io/name: lintel
              app.kubernetes.io/component: hub
        - topologyKey: topology.kubernetes.io/zone
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector: *hub
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: hub
          image: ko://lintel.dev/lintel/cmd/hub
          envFrom:
            - configMapRef: {name: config-flags}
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
            - {name: recovery, containerPort: 8080}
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
            requests: {cpu: 100m, memory: 128Mi}
            limits: {memory: 1Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: tmp, mountPath: /tmp}
      volumes:
        # The WAF's library needs a writable directory even to check rules.
        - name: tmp
          emptyDir: {sizeLimit: 16Mi}
---
apiVersion: v1
kind: Service
metadata:
  name: lintel-hub
  namespace: lintel-hub
  labels:
    app.kubernetes.io/name: lintel
    app.kubernetes.io/component: hub
spec:
  selector:
    app.kubernetes.io/name: lintel
    app.kubernetes.io/component: hub
  ports:
    - {name: https, port: 443, targetPort: https}
---
# For sites whose credential has expired. Expose it, and give its address as LINTEL_RECOVERY_URL.
apiVersion: v1
kind: Service
metadata:
  name: lintel-hub-recovery
  namespace: lintel-hub
  labels:
    app.kubernetes.io/name: lintel
    app.kubernetes.io/component: hub
spec:
  selector:
    app.kubernetes.io/name: lintel
    app.kubernetes.io/component: hub
  ports:
    - {name: http, port: 80, targetPort: recovery}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: lintel-hub
  namespace: lintel-hub
  labels:
    app.kubernetes.io/name: lintel
    app.kubernetes.io/component: hub
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: lintel
      app.kubernetes.io/component: hub
