# What RBAC cannot say. The API server checks these itself, so they hold while the hub's controller is away.

# A site writes its own report, its own request for a credential, and nothing that could outstay it.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: lintel-site
  labels:
    app.kubernetes.io/name: lintel
    app.kubernetes.io/component: hub
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [fleet.lintel.dev]
        apiVersions: ["*"]
        resources: [sites/status]
        operations: [UPDATE]
      - apiGroups: [certificates.k8s.io]
        apiVersions: ["*"]
        resources: [certificatesigningrequests]
        operations: [CREATE]
      - apiGroups: [coordination.k8s.io]
        apiVersions: ["*"]
        resources: [leases]
        resourceNames: [lintel-site]
        operations: [CREATE, UPDATE]
  matchConditions:
    - name: from-a-site
      expression: >-
        request.userInfo.username.startsWith('lintel:site:') ||
        request.userInfo.username.matches('^system:serviceaccount:site-.+-[0-9a-f]{8}:lintel-(site|bootstrap)$')
  variables:
    - name: user
      expression: request.userInfo.username.split(':')
    # The namespace of the site that asks.
    - name: home
      expression: >-
        variables.user[0] == 'system' ? variables.user[2] : 'site-' + variables.user[2] + '-' + variables.user[3].substring(0, 8)
    - name: new
      expression: dyn(object)
    - name: old
      expression: dyn(oldObject)
  validations:
    - expression: >-
        request.resource.resource != 'sites' || (
          variables.user[3] != 'lintel-bootstrap' &&
          variables.old.status.namespace == variables.home &&
          !variables.old.spec.?revoked.orValue(false) &&
          variables.old.status.all(field, field == 'report' || field in variables.new.status) &&
          variables.new.status.all(field, field == 'report' ||
            field in variables.old.status && variables.new.status[field] == variables.old.status[field]))
      message: a site may write only status.report of its own Site
      reason: Forbidden
    - expression: request.resource.resource != 'certificatesigningrequests' || object.metadata.name == 'lintel-' + variables.home
      messageExpression: "'the request of this site must be named lintel-' + variables.home"
      reason: Forbidden
    - expression: request.resource.resource == 'sites' || !has(object.metadata.finalizers)
      message: a site may set no finalizers
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: lintel-site
  labels:
    app.kubernetes.io/name: lintel
    app.kubernetes.io/component: hub
spec:
  policyName: lintel-site
  validationActions: [Deny]
---
# The hub's controller touches only the namespaces, accounts and rights of sites.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: lintel-hub
  labels:
    app.kubernetes.io/name: lintel
    app.kubernetes.io/component: hub
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [""]
        apiVersions: ["*"]
        resources: [namespaces, serviceaccounts, serviceaccounts/token]
        operations: [CREATE, UPDATE, DELETE]
      - apiGroups: [rbac.authorization.k8s.io]
        apiVersions: ["*"]
        resources: [clusterroles, clusterrolebindings, rolebindings]
        operations: [CREATE, UPDATE, DELETE]
      - apiGroups: [certificates.k8s.io]
        apiVersions: ["*"]
        resources: [certificatesigningrequests, certificatesigningrequests/approval]
        operations: [CREATE, UPDATE, DELETE]
  matchConditions:
    - name: from-the-hub
      expression: request.userInfo.username == 'system:serviceaccount:lintel-hub:lintel-hub'
  validations:
    - expression: >-
        request.resource.resource in ['clusterroles', 'clusterrolebindings', 'certificatesigningrequests']
          ? request.name.matches('^lintel-site-.+-[0-9a-f]{8}$')
          : (request.resource.resource == 'namespaces' ? request.name : request.namespace).matches('^site-.+-[0-9a-f]{8}$')
      message: the hub may write only what belongs to a site
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: lintel-hub
  labels:
    app.kubernetes.io/name: lintel
    app.kubernetes.io/component: hub
spec:
  policyName: lintel-hub
  validationActions: [Deny]
