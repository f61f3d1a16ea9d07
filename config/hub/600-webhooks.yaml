# The hub fills in caBundle. No ordinary update of a Site calls a webhook, so that one
# can be relabelled, revoked or deleted while the hub's controller is away.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: validation.fleet.lintel.dev
  labels:
    app.kubernetes.io/name: lintel
    app.kubernetes.io/component: hub
webhooks:
  - name: sites.fleet.lintel.dev
    clientConfig:
      service: {namespace: lintel-hub, name: lintel-hub, path: /validate}
    rules:
      - apiGroups: [fleet.lintel.dev]
        apiVersions: [v1alpha1]
        resources: [sites]
        operations: [CREATE]
    admissionReviewVersions: [v1]
    failurePolicy: Fail
    sideEffects: None
    timeoutSeconds: 10
  - name: bundles.fleet.lintel.dev
    clientConfig:
      service: {namespace: lintel-hub, name: lintel-hub, path: /validate}
    rules:
      - apiGroups: [fleet.lintel.dev]
        apiVersions: [v1alpha1]
        resources: [bundles]
        operations: [CREATE, UPDATE]
    # A Bundle can be paused or rolled back while the hub's controller is away.
    matchConditions:
      - name: changes-what-goes-out
        expression: >-
          oldObject == null || ['siteSelector', 'manifests', 'values', 'overrides', 'rollout'].exists(field,
          object.spec[?field] != oldObject.spec[?field])
    admissionReviewVersions: [v1]
    failurePolicy: Fail
    sideEffects: None
    timeoutSeconds: 10
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  name: defaulting.fleet.lintel.dev
  labels:
    app.kubernetes.io/name: lintel
    app.kubernetes.io/component: hub
webhooks:
  - name: sites.fleet.lintel.dev
    clientConfig:
      service: {namespace: lintel-hub, name: lintel-hub, path: /default}
    rules:
      - apiGroups: [fleet.lintel.dev]
        apiVersions: [v1alpha1]
        resources: [sites]
        operations: [CREATE, UPDATE]
    matchConditions:
      - name: lacks-a-default
        expression: "!has(object.spec.credential) || !has(object.spec.credentialLifetime)"
    admissionReviewVersions: [v1]
    failurePolicy: Fail
    sideEffects: None
    timeoutSeconds: 10
