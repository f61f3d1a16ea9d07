apiVersion: apps/v1
kind: Deployment
metadata:
  name: lintel-proxy
  namespace: lintel-system
  labels:
    app.kubernetes.io/name: lintel
    app.kubernetes.io/component: proxy
spec:
  replicas: 2
  strategy:
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
  selector:
    matchLabels:
      app.kubernetes.io/name: lintel
      app.kubernetes.io/component: proxy
  template:
    metadata:
      labels:
        app.kubernetes.io/name: lintel
        app.kubernetes.io/component: proxy
    spec:
      serviceAccountName: lintel-proxy
      # Service links would set variables such as LINTEL_PROXY_PORT, where flags are read from.
      enableServiceLinks: false
      nodeSelector:
        kubernetes.io/os: linux
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector: &proxy
            matchLabels:
              app.kubernetes.io/name: lintel
              app.kubernetes.io/component: proxy
        - topologyKey: topology.kubernetes.io/zone
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector: *proxy
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
        # Ports 80 and 443 with no capability. They are ingress-nginx's, which
        # NetworkPolicies name and backends see in X-Forwarded-Port.
        sysctls:
          - {name: net.ipv4.ip_unprivileged_port_start, value: "80"}
      # Room for the grace period below, and then for open requests to finish.
      terminationGracePeriodSeconds: 300
      containers:
        - name: proxy
          image: ko://lintel.dev/lintel/cmd/proxy
          args:
            - --controller=lintel-controller.$(POD_NAMESPACE).svc:9443
            # Keep accepting for this many seconds after SIGTERM, while the load balancer turns away.
            - --shutdown-grace-period=10
          env:
            - name: POD_NAME
              valueFrom:
                fieldRef: {fieldPath: metadata.name}
            - name: POD_NAMESPACE
              valueFrom:
                fieldRef: {fieldPath: metadata.namespace}
            # However the pod comes to be meshed, the proxy knows, and keeps clients from steering its sidecar.
            - name: LINTEL_LINKERD_INJECT
              valueFrom:
                fieldRef: {fieldPath: "metadata.annotations['linkerd.io/inject']"}
            - name: LINTEL_LINKERD_SKIP_OUTBOUND_PORTS
              valueFrom:
                fieldRef: {fieldPath: "metadata.annotations['config.linkerd.io/skip-outbound-ports']"}
            - name: GOMEMLIMIT
              valueFrom:
                resourceFieldRef: {resource: limits.memory, divisor: "1"}
          ports:
            - {name: http, containerPort: 80}
            - {name: https, containerPort: 443}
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
            requests: {cpu: 100m, memory: 64Mi}
            limits: {memory: 1Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: stream, mountPath: /var/run/lintel/stream, readOnly: true}
            - {name: state, mountPath: /var/lib/lintel}
            - {name: bodies, mountPath: /tmp}
      volumes:
        - name: stream
          projected:
            sources:
              # Naming the key holds the pod back until the controller has written it.
              - configMap:
                  name: lintel-stream-ca
                  items: [{key: ca.crt, path: ca.crt}]
              - serviceAccountToken:
                  audience: stream.lintel.dev
                  expirationSeconds: 3600
                  path: token
        # The last good configuration, for a restart with no controller. It holds
        # TLS keys, so it stays off the node's disk.
        - name: state
          emptyDir: {medium: Memory}
        # Request bodies that are too large to buffer in memory.
        - name: bodies
          emptyDir: {}
---
apiVersion: v1
kind: Service
metadata:
  name: lintel-proxy
  namespace: lintel-system
  labels:
    app.kubernetes.io/name: lintel
    app.kubernetes.io/component: proxy
spec:
  type: LoadBalancer
  # Keeps the client's address, on which allow lists, limits and logs depend.
  externalTrafficPolicy: Local
  selector:
    app.kubernetes.io/name: lintel
    app.kubernetes.io/component: proxy
  ports:
    - {name: http, port: 80, targetPort: http, appProtocol: http}
    - {name: https, port: 443, targetPort: https, appProtocol: https}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: lintel-proxy
  namespace: lintel-system
  labels:
    app.kubernetes.io/name: lintel
    app.kubernetes.io/component: proxy
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: lintel
      app.kubernetes.io/component: proxy
