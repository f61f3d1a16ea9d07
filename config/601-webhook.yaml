# The webhook is optional. It tells users of a mistake when they apply it; without
# it, the controller finds the same mistake and reports it in an event.

# The webhook fills in its own certificate.
apiVersion: v1
kind: Secret
metadata:
  name: lintel-webhook-certs
  namespace: lintel-system
  labels:
    app.kubernetes.io/name: lintel
    app.kubernetes.io/component: webhook
    lintel.dev/generated: "true"
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: lintel-webhook
  namespace: lintel-system
  labels:
    app.kubernetes.io/name: lintel
    app.kubernetes.io/component: webhook
spec:
  replicas: 2
  strategy:
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
  selector:
    matchLabels:
      app.kubernetes.io/name: lintel
      app.kubernetes.io/component: webhook
  template:
    metadata:
      labels:
        app.kubernetes.io/name: lintel
        app.kubernetes.io/component: webhook
    spec:
      serviceAccountName: lintel-webhook
      # Service links would set variables such as LINTEL_PROXY_PORT, where flags are read from.
      enableServiceLinks: false
      nodeSelector:
        kubernetes.io/os: linux
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector: &webhook
            matchLabels:
              app.kubernetes.io/name: lintel
              app.kubernetes.io/component: webhook
        - topologyKey: topology.kubernetes.io/zone
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector: *webhook
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: webhook
          image: ko://lintel.dev/lintel/cmd/webhook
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
            limits: {memory: 512Mi}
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
  name: lintel-webhook
  namespace: lintel-system
  labels:
    app.kubernetes.io/name: lintel
    app.kubernetes.io/component: webhook
spec:
  selector:
    app.kubernetes.io/name: lintel
    app.kubernetes.io/component: webhook
  ports:
    - {name: https, port: 443, targetPort: https}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: lintel-webhook
  namespace: lintel-system
  labels:
    app.kubernetes.io/name: lintel
    app.kubernetes.io/component: webhook
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: lintel
      app.kubernetes.io/component: webhook
---
# The webhook fills in caBundle. Every entry fails open: the controller validates
# again, so an outage of the webhook need not stop anybody's deployment.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: validation.webhook.lintel.dev
  labels:
    app.kubernetes.io/name: lintel
    app.kubernetes.io/component: webhook
    lintel.dev/scope: cluster
webhooks:
  - name: ingresses.webhook.lintel.dev
    clientConfig:
      service: {namespace: lintel-system, name: lintel-webhook, path: /validate}
    rules:
      - apiGroups: [networking.k8s.io]
        apiVersions: [v1]
        resources: [ingresses]
        operations: [CREATE, UPDATE]
    admissionReviewVersions: [v1]
    failurePolicy: Ignore
    sideEffects: None
    timeoutSeconds: 5
  - name: config.webhook.lintel.dev
    clientConfig:
      service: {namespace: lintel-system, name: lintel-webhook, path: /validate}
    rules:
      - apiGroups: [""]
        apiVersions: [v1]
        resources: [configmaps]
        operations: [CREATE, UPDATE]
    namespaceSelector:
      matchLabels:
        kubernetes.io/metadata.name: lintel-system
    objectSelector:
      matchExpressions:
        - {key: lintel.dev/generated, operator: DoesNotExist}
    admissionReviewVersions: [v1]
    failurePolicy: Ignore
    sideEffects: None
    timeoutSeconds: 5
  - name: routepolicies.webhook.lintel.dev
    clientConfig:
      service: {namespace: lintel-system, name: lintel-webhook, path: /validate}
    rules:
      - apiGroups: [edge.lintel.dev]
        apiVersions: [v1alpha1]
        resources: [routepolicies]
        operations: [CREATE, UPDATE]
    admissionReviewVersions: [v1]
    failurePolicy: Ignore
    sideEffects: None
    timeoutSeconds: 5
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  name: defaulting.webhook.lintel.dev
  labels:
    app.kubernetes.io/name: lintel
    app.kubernetes.io/component: webhook
    lintel.dev/scope: cluster
webhooks:
  - name: routepolicies.webhook.lintel.dev
    clientConfig:
      service: {namespace: lintel-system, name: lintel-webhook, path: /default}
    rules:
      - apiGroups: [edge.lintel.dev]
        apiVersions: [v1alpha1]
        resources: [routepolicies]
        operations: [CREATE, UPDATE]
    admissionReviewVersions: [v1]
    failurePolicy: Ignore
    sideEffects: None
    timeoutSeconds: 5
