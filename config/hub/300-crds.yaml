---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.21.0
  labels:
    app.kubernetes.io/name: lintel
  name: sites.fleet.lintel.dev
spec:
  group: fleet.lintel.dev
  names:
    categories:
    - lintel
    - fleet
    kind: Site
    listKind: SiteList
    plural: sites
    singular: site
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Reason
      type: string
    - jsonPath: .status.report.kubernetesVersion
      name: Kubernetes
      type: string
    - jsonPath: .spec.credential
      name: Credential
      priority: 1
      type: string
    - jsonPath: .status.namespace
      name: Namespace
      priority: 1
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: |-
          Site is an edge cluster. Bundles select Sites by their labels, which only the
          hub's operators can write.
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
          spec:
            default: {}
            description: SiteSpec is what the hub's operators decide about a site.
            properties:
              credential:
                description: |-
                  Credential is the kind that the site gets when it joins, and at each
                  rotation. The default is the hub's --credential.
                enum:
                - Certificate
                - Token
                type: string
              revoked:
                description: Revoked shuts the site out for good. It goes on serving
                  what it has.
                type: boolean
            type: object
            x-kubernetes-validations:
            - message: a revocation is final; `lintel fleet token` lets the site join
                anew
              rule: '!oldSelf.?revoked.orValue(false) || self.?revoked.orValue(false)'
          status:
            description: SiteStatus is written by the hub, except for Report.
            properties:
              conditions:
                description: Conditions has Joined and Ready. Ready is Unknown while
                  the site is silent.
                items:
                  description: Condition contains details for one aspect of the current
                    state of this API Resource.
                  properties:
                    lastTransitionTime:
                      description: |-
                        lastTransitionTime is the last time the condition transitioned from one status to another.
                        This should be when the underlying condition changed.  If that is not known, then using the time when the API field changed is acceptable.
                      format: date-time
                      type: string
                    message:
                      description: |-
                        message is a human readable message indicating details about the transition.
                        This may be an empty string.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: |-
                        observedGeneration represents the .metadata.generation that the condition was set based upon.
                        For instance, if .metadata.generation is currently 12, but the .status.conditions[x].observedGeneration is 9, the condition is out of date
                        with respect to the current state of the instance.
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      description: |-
                        reason contains a programmatic identifier indicating the reason for the condition's last transition.
                        Producers of specific condition types may define expected values and meanings for this field,
                        and whether the values are considered a guaranteed API.
                        The value should be a CamelCase string.
                        This field may not be empty.
                      maxLength: 1024
                      minLength: 1
                      pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                      type: string
                    status:
                      description: status of the condition, one of True, False, Unknown.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: type of condition in CamelCase or in foo.example.com/CamelCase.
                      maxLength: 316
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              namespace:
                description: Namespace holds the site's Assignments and Lease. It
                  is set once the site's rights are in place.
                type: string
              publicKey:
                description: |-
                  PublicKey is the key of the site's latest credential, as PKIX DER. Whoever
                  holds its private half can get a new credential, until the site is revoked.
                format: byte
                type: string
              recoveryURL:
                description: RecoveryURL is where the agent proves that, if its credential
                  has expired.
                type: string
              report:
                description: Report is the only part of a Site that its agent can
                  write.
                properties:
                  kubernetesVersion:
                    description: KubernetesVersion is that of the site's API server.
                    type: string
                type: object
            type: object
        type: object
    served: true
    storage: true
    subresources:
      status: {}
