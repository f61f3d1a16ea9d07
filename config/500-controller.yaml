apiVersion: apps/v1
kind: Deployment
metadata:
  name: lintel-controller
  namespace: lintel-system
  labels:
    app.kubernetes.io/name: lintel
    app.kubernetes.io/component: controller
spec:
  replicas: 2
  # Proxies find replicas by DNS, which may be cached this long. They must know a new one before the last old one goes.
  minReadySeconds: 30
  strategy:
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
  selector:
    matchLabels:
      app.kubernetes.io/name: lintel
      app.kubernetes.io/component: controller
  template:
    metadata:
      labels:
        app.kubernetes.io/name: lintel
        app.kubernetes.io/component: controller
    spec:
      serviceAccountName: lintel-controller
      # Service links would set variables such as LINTEL_PROXY_PORT, where flags are read from.
      enableServiceLinks: false
      nodeSelector:
        kubernetes.io/os: linux
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector: &controller
            matchLabels:
              app.kubernetes.io/name: lintel
              app.kubernetes.io/component: controller
        - topologyKey: topology.kubernetes.io/zone
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector: *controller
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: controller
          image: ko://lintel.dev/lintel/cmd/controller
          envFrom:
            - configMapRef: {name: lintel-default-flags}
            - configMapRef: {name: config-flags}
          env:
            - name: POD_NAME
              valueFrom:
                fieldRef: {fieldPath: metadata.name}
            - name: SYSTEM_NAMESPACE
              valueFrom:
                fieldRef: {fieldPath: metadata.namespace}
            # What a Gateway's own proxies run.
            - name: LINTEL_PROXY_IMAGE
              value: ko://lintel.dev/lintel/cmd/proxy
            - name: GOMEMLIMIT
              valueFrom:
                resourceFieldRef: {resource: limits.memory, divisor: "1"}
          ports:
            - {name: stream, containerPort: 9443}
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
# Headless, because each proxy keeps a stream to every replica. A replica tells
# the proxies itself whether it is fit to configure them, so all are listed.
apiVersion: v1
kind: Service
metadata:
  name: lintel-controller
  namespace: lintel-system
  labels:
    app.kubernetes.io/name: lintel
    app.kubernetes.io/component: controller
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector:
    app.kubernetes.io/name: lintel
    app.kubernetes.io/component: controller
  ports:
    - {name: stream, port: 9443, targetPort: stream}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: lintel-controller
  namespace: lintel-system
  labels:
    app.kubernetes.io/name: lintel
    app.kubernetes.io/component: controller
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: lintel
      app.kubernetes.io/component: controller
