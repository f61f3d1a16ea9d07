# The controller fills in caBundle. Both fail open: it defaults and validates again.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: validation.trust.lintel.dev
  labels:
    app.kubernetes.io/name: lintel
    app.kubernetes.io/component: trust
    lintel.dev/scope: cluster
webhooks:
  - name: validation.trust.lintel.dev
    clientConfig:
      service: {namespace: lintel-system, name: lintel-trust, path: /validate}
    rules:
      - apiGroups: [trust.lintel.dev]
        apiVersions: [v1alpha1]
        resources: [meshes, workloadinjections]
        operations: [CREATE, UPDATE]
    admissionReviewVersions: [v1]
    failurePolicy: Ignore
    sideEffects: None
    timeoutSeconds: 5
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  name: defaulting.trust.lintel.dev
  labels:
    app.kubernetes.io/name: lintel
    app.kubernetes.io/component: trust
    lintel.dev/scope: cluster
webhooks:
  - name: defaulting.trust.lintel.dev
    clientConfig:
      service: {namespace: lintel-system, name: lintel-trust, path: /default}
    rules:
      - apiGroups: [trust.lintel.dev]
        apiVersions: [v1alpha1]
        resources: [meshes, workloadinjections]
        operations: [CREATE, UPDATE]
    admissionReviewVersions: [v1]
    failurePolicy: Ignore
    sideEffects: None
    timeoutSeconds: 5
