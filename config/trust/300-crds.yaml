---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.21.0
  labels:
    app.kubernetes.io/name: lintel
    lintel.dev/scope: cluster
  name: meshes.trust.lintel.dev
spec:
  group: trust.lintel.dev
  names:
    categories:
    - lintel
    kind: Mesh
    listKind: MeshList
    plural: meshes
    singular: mesh
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.state
      name: State
      type: string
    - jsonPath: .status.rotation.step
      name: Step
      type: string
    - jsonPath: .status.anchor.notAfter
      name: Anchor expires
      type: string
    - jsonPath: .status.conditions[?(@.type=='Ready')].reason
      name: Reason
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: |-
          Mesh keeps the certificates of one Linkerd control plane valid, and may install it.
          Deleting a Mesh leaves the control plane and every key in place.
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
            description: 'MeshSpec needs no field: an empty one adopts the Linkerd
              in the namespace linkerd, or makes its certificates.'
            properties:
              anchor:
                description: Anchor is the validity of each new trust anchor. Its
                  default lifetime is 26280h, three years.
                properties:
                  lifetime:
                    description: Lifetime is from 1m to 99999h.
                    pattern: ^([0-9]{1,5}(\.[0-9]{1,9})?(ns|us|ms|s|m|h)){1,4}$
                    type: string
                  renewBefore:
                    description: |-
                      RenewBefore is how long before its expiry a certificate is replaced: at most two thirds of
                      its lifetime. The default is a third of the lifetime that the certificate really has.
                    pattern: ^([0-9]{1,5}(\.[0-9]{1,9})?(ns|us|ms|s|m|h)){1,4}$
                    type: string
                type: object
              certManager:
                description: CertManager has cert-manager issue all certificates.
                  Lintel still decides when Linkerd gets each.
                properties:
                  issuerRef:
                    description: IssuerRef signs the anchors. Without it they are
                      self-signed.
                    properties:
                      group:
                        description: Group is cert-manager.io by default.
                        type: string
                      kind:
                        description: Kind is Issuer by default.
                        type: string
                      name:
                        description: Name is that of a ClusterIssuer, or of an Issuer
                          in the control plane's namespace.
                        minLength: 1
                        type: string
                    required:
                    - name
                    type: object
                type: object
              controlPlane:
                description: ControlPlane has Lintel install Linkerd. Without it,
                  that is left to you.
                properties:
                  manifests:
                    description: Manifests together hold the output of `linkerd install`
                      or of Helm, with or without the CRDs.
                    items:
                      description: ManifestSource has exactly one of its fields.
                      properties:
                        configMap:
                          description: ConfigMap is one in the trust controller's
                            namespace. Each of its keys is a file.
                          type: string
                        folder:
                          description: Folder is one below the controller's --manifests-dir.
                            Its .yaml, .yml and .json files are read, at any depth.
                          type: string
                      type: object
                    maxItems: 16
                    minItems: 1
                    type: array
                    x-kubernetes-list-type: atomic
                  registry:
                    description: Registry replaces all that precedes the last slash
                      in each image's name. The default is the controller's --registry.
                    type: string
                required:
                - manifests
                type: object
              edge:
                description: Edge brings Lintel's own proxies into the mesh.
                properties:
                  deployment:
                    description: Deployment is that of the proxies. The default is
                      lintel-proxy.
                    type: string
                  skipOutboundPorts:
                    description: |-
                      SkipOutboundPorts are ports of endpoints that are dialled past the sidecar, and so without mutual TLS.
                      A TCP stream is relayed to no other port, since its client could steer the sidecar.
                    items:
                      format: int32
                      type: integer
                    maxItems: 64
                    type: array
                    x-kubernetes-list-type: set
                type: object
              issuer:
                description: Issuer is the validity of each new issuer, which never
                  outlives its anchor. Its default lifetime is 8760h.
                properties:
                  lifetime:
                    description: Lifetime is from 1m to 99999h.
                    pattern: ^([0-9]{1,5}(\.[0-9]{1,9})?(ns|us|ms|s|m|h)){1,4}$
                    type: string
                  renewBefore:
                    description: |-
                      RenewBefore is how long before its expiry a certificate is replaced: at most two thirds of
                      its lifetime. The default is a third of the lifetime that the certificate really has.
                    pattern: ^([0-9]{1,5}(\.[0-9]{1,9})?(ns|us|ms|s|m|h)){1,4}$
                    type: string
                type: object
              namespace:
                default: linkerd
                description: Namespace is the control plane's. It cannot change.
                maxLength: 63
                type: string
                x-kubernetes-validations:
                - message: it cannot change; make another Mesh
                  rule: self == oldSelf
              restarts:
                description: Restarts paces the restarts of workloads and of the control
                  plane.
                properties:
                  maxConcurrent:
                    description: MaxConcurrent is how many workloads restart at once.
                      The default is 1.
                    format: int32
                    maximum: 100
                    minimum: 1
                    type: integer
                  timeout:
                    description: |-
                      Timeout is how long a restart may go without progress. Its workload is then
                      named as stuck, and the next one gets its turn. The default is 10m.
                    pattern: ^([0-9]{1,5}(\.[0-9]{1,9})?(ns|us|ms|s|m|h)){1,4}$
                    type: string
                  window:
                    description: Window is when restarts may begin. The default is
                      at any time.
                    properties:
                      days:
                        description: Days are those on which the window opens. The
                          default is every day.
                        items:
                          enum:
                          - Monday
                          - Tuesday
                          - Wednesday
                          - Thursday
                          - Friday
                          - Saturday
                          - Sunday
                          type: string
                        maxItems: 7
                        type: array
                      duration:
                        description: Duration is how long it stays open, from 1m to
                          168h.
                        pattern: ^([0-9]{1,5}(\.[0-9]{1,9})?(ns|us|ms|s|m|h)){1,4}$
                        type: string
                      start:
                        description: Start is when it opens, such as "02:30".
                        pattern: ^([01][0-9]|2[0-3]):[0-5][0-9]$
                        type: string
                      timeZone:
                        description: TimeZone is a name such as Europe/Oslo. The default
                          is UTC.
                        type: string
                    required:
                    - duration
                    - start
                    type: object
                type: object
              rotation:
                description: Rotation tunes the replacement of the anchor.
                properties:
                  leaves:
                    description: Leaves says how the proxies come by certificates
                      of the new issuer. The default is Wait.
                    enum:
                    - Wait
                    - Restart
                    type: string
                  propagation:
                    description: |-
                      Propagation is the longest that a changed Secret or ConfigMap takes to reach a pod, with the
                      difference between the clocks of the controller and the API server. From 1s to 1h; the default is 2m.
                    pattern: ^([0-9]{1,5}(\.[0-9]{1,9})?(ns|us|ms|s|m|h)){1,4}$
                    type: string
                type: object
              suspend:
                description: Suspend stops every change, renewals too. Status stays
                  current.
                type: boolean
              webhooks:
                description: Webhooks is the validity of the three webhook certificates.
                  Their default lifetime is 8760h.
                properties:
                  lifetime:
                    description: Lifetime is from 1m to 99999h.
                    pattern: ^([0-9]{1,5}(\.[0-9]{1,9})?(ns|us|ms|s|m|h)){1,4}$
                    type: string
                  renewBefore:
                    description: |-
                      RenewBefore is how long before its expiry a certificate is replaced: at most two thirds of
                      its lifetime. The default is a third of the lifetime that the certificate really has.
                    pattern: ^([0-9]{1,5}(\.[0-9]{1,9})?(ns|us|ms|s|m|h)){1,4}$
                    type: string
                type: object
            type: object
          status:
            description: MeshStatus is what the controller last saw. Losing it costs
              restarts, but no key and no safety.
            properties:
              anchor:
                description: Anchor is the trust anchor that signs issuers.
                properties:
                  fingerprint:
                    description: Fingerprint is the SHA-256 of the certificate, in
                      hexadecimal.
                    type: string
                  notAfter:
                    format: date-time
                    type: string
                  renewAt:
                    description: RenewAt is when its replacement begins. It is unset
                      for one that Lintel does not replace by itself.
                    format: date-time
                    type: string
                  subject:
                    type: string
                required:
                - fingerprint
                - notAfter
                - subject
                type: object
              annotations:
                additionalProperties:
                  type: string
                description: |-
                  Annotations is additional Status fields for the Resource to save some
                  additional State as well as convey more information to the user. This is
                  roughly akin to Annotations on any k8s resource, just the reconciler conveying
                  richer information outwards.
                type: object
              blockedWorkloads:
                description: BlockedWorkloads counts all that cannot be restarted.
                format: int32
                type: integer
              bundle:
                description: Bundle is what is published for proxies to trust.
                properties:
                  anchors:
                    items:
                      description: CertificateStatus describes a certificate.
                      properties:
                        fingerprint:
                          description: Fingerprint is the SHA-256 of the certificate,
                            in hexadecimal.
                          type: string
                        notAfter:
                          format: date-time
                          type: string
                        renewAt:
                          description: RenewAt is when its replacement begins. It
                            is unset for one that Lintel does not replace by itself.
                          format: date-time
                          type: string
                        subject:
                          type: string
                      required:
                      - fingerprint
                      - notAfter
                      - subject
                      type: object
                    type: array
                  since:
                    description: Since is when they were first seen together.
                    format: date-time
                    type: string
                required:
                - anchors
                - since
                type: object
              conditions:
                description: Conditions the latest available observations of a resource's
                  current state.
                items:
                  description: |-
                    Condition defines a readiness condition for a Knative resource.
                    See: https://github.com/kubernetes/community/blob/master/contributors/devel/sig-architecture/api-conventions.md#typical-status-properties
                  properties:
                    lastTransitionTime:
                      description: |-
                        LastTransitionTime is the last time the condition transitioned from one status to another.
                        We use VolatileTime in place of metav1.Time to exclude this from creating equality.Semantic
                        differences (all other things held constant).
                      type: string
                    message:
                      description: A human readable message indicating details about
                        the transition.
                      type: string
                    reason:
                      description: The reason for the condition's last transition.
                      type: string
                    severity:
                      description: |-
                        Severity with which to treat failures of this type of condition.
                        When this is not specified, it defaults to Error.
                      type: string
                    status:
                      description: Status of the condition, one of True, False, Unknown.
                      type: string
                    type:
                      description: Type of condition.
                      type: string
                  required:
                  - status
                  - type
                  type: object
                type: array
              controlPlane:
                description: ControlPlane is the state of what spec.controlPlane installs.
                properties:
                  objects:
                    description: Objects is the number of those that are as the manifests
                      say.
                    format: int32
                    type: integer
                  unready:
                    description: Unready names the workloads that have not rolled
                      out.
                    items:
                      type: string
                    type: array
                    x-kubernetes-list-type: atomic
                  withheld:
                    description: Withheld names the objects of the manifests that
                      are not applied, such as certificates.
                    items:
                      type: string
                    type: array
                    x-kubernetes-list-type: atomic
                type: object
              edge:
                description: Edge is set while Lintel's proxies are in the mesh, or
                  on their way.
                properties:
                  deployment:
                    description: Deployment is the one that was changed.
                    type: string
                  joined:
                    description: Joined means that all its pods have been seen with
                      a sidecar. Only then are policies written, which shut others
                      out.
                    type: boolean
                required:
                - deployment
                - joined
                type: object
              issuer:
                description: Issuer is the certificate with which the identity service
                  signs.
                properties:
                  awaited:
                    description: Awaited is set from a renewal until the identity
                      service is known to have loaded it.
                    properties:
                      deadline:
                        description: Deadline is when the one that the service had
                          before expires.
                        format: date-time
                        type: string
                      since:
                        description: Since is when the issuer was first seen.
                        format: date-time
                        type: string
                    required:
                    - deadline
                    - since
                    type: object
                  fingerprint:
                    description: Fingerprint is the SHA-256 of the certificate, in
                      hexadecimal.
                    type: string
                  notAfter:
                    format: date-time
                    type: string
                  renewAt:
                    description: RenewAt is when its replacement begins. It is unset
                      for one that Lintel does not replace by itself.
                    format: date-time
                    type: string
                  subject:
                    type: string
                required:
                - fingerprint
                - notAfter
                - subject
                type: object
              lastRequest:
                description: LastRequest is the last value of the annotation trust.lintel.dev/rotate
                  that was acted on.
                type: string
              lastRotation:
                description: LastRotation is when the last one ended.
                format: date-time
                type: string
              meshedPods:
                description: MeshedPods counts the pods that have a proxy of this
                  control plane.
                format: int32
                type: integer
              observedGeneration:
                description: |-
                  ObservedGeneration is the 'Generation' of the Service that
                  was last processed by the controller.
                format: int64
                type: integer
              rotation:
                description: Rotation is set while the anchor is being replaced.
                properties:
                  issuerSince:
                    description: IssuerSince is when an issuer of the new anchor was
                      first seen in place.
                    format: date-time
                    type: string
                  leavesSince:
                    description: LeavesSince is when no identity pod was left that
                      could sign with the old issuer.
                    format: date-time
                    type: string
                  pendingPods:
                    description: PendingPods counts the pods that hold up the step.
                    format: int32
                    type: integer
                  reason:
                    description: RotationReason says why a rotation began.
                    type: string
                  startedAt:
                    format: date-time
                    type: string
                  step:
                    description: RotationStep is a step of a rotation.
                    type: string
                  stepSince:
                    description: StepSince is when the step began.
                    format: date-time
                    type: string
                  to:
                    description: To is the fingerprint of the new anchor.
                    type: string
                  waiting:
                    description: Waiting says what the step waits for.
                    type: string
                required:
                - reason
                - startedAt
                - step
                - stepSince
                - to
                type: object
              state:
                description: State sums up the conditions in one word.
                type: string
              webhooks:
                description: Webhooks are the certificates of Linkerd's admission
                  webhooks.
                items:
                  description: WebhookStatus describes the certificate of one webhook.
                  properties:
                    fingerprint:
                      description: Fingerprint is the SHA-256 of the certificate,
                        in hexadecimal.
                      type: string
                    name:
                      description: Name is proxy-injector, sp-validator or policy-validator.
                      type: string
                    notAfter:
                      format: date-time
                      type: string
                    renewAt:
                      description: RenewAt is when its replacement begins. It is unset
                        for one that Lintel does not replace by itself.
                      format: date-time
                      type: string
                    since:
                      description: Since is when the step was first seen.
                      format: date-time
                      type: string
                    step:
                      description: Step is set while the certificate is being replaced.
                      type: string
                    subject:
                      type: string
                  required:
                  - fingerprint
                  - name
                  - notAfter
                  - subject
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
              workloads:
                description: Workloads are the first 20 whose restart is awaited,
                  the blocked ones first.
                items:
                  description: WorkloadState says where the restart of one workload
                    stands.
                  properties:
                    kind:
                      type: string
                    message:
                      description: Message explains the reason, and gives the fix
                        if one is needed.
                      type: string
                    name:
                      type: string
                    namespace:
                      type: string
                    reason:
                      description: WorkloadReason says why a workload still has pods
                        that should be replaced.
                      type: string
                  required:
                  - kind
                  - message
                  - name
                  - namespace
                  - reason
                  type: object
                type: array
            type: object
        type: object
    served: true
    storage: true
    subresources:
      status: {}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.21.0
  labels:
    app.kubernetes.io/name: lintel
    lintel.dev/scope: cluster
  name: workloadinjections.trust.lintel.dev
spec:
  group: trust.lintel.dev
  names:
    categories:
    - lintel
    kind: WorkloadInjection
    listKind: WorkloadInjectionList
    plural: workloadinjections
    singular: workloadinjection
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.conditions[?(@.type=='Ready')].status
      name: Ready
      type: string
    - jsonPath: .status.pods.meshed
      name: Meshed
      type: integer
    - jsonPath: .status.pods.noProxy
      name: No proxy
      type: integer
    - jsonPath: .status.pods.oldProxy
      name: Old proxy
      type: integer
    - jsonPath: .status.pods.oldBundle
      name: Old bundle
      type: integer
    - jsonPath: .status.conditions[?(@.type=='Ready')].reason
      name: Reason
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: |-
          WorkloadInjection keeps the chosen pods in a mesh. It restarts the owners of those that
          have no proxy, an old proxy or an old bundle, at the pace that the Mesh sets.
          Deleting it takes nothing out of the mesh.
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
            description: WorkloadInjectionSpec needs Namespaces, NamespaceSelector
              or both, and chooses what either does.
            properties:
              annotate:
                description: |-
                  Annotate sets linkerd.io/inject where it is missing: on the namespace, or with a
                  PodSelector on the workload's template. If false, pods that lack it are only
                  reported. The default is true.
                type: boolean
              healOutsideWindow:
                description: |-
                  HealOutsideWindow restarts workloads that have a pod with no proxy at any time.
                  Old proxies and bundles still wait for the Mesh's maintenance window.
                type: boolean
              mesh:
                default: linkerd
                description: Mesh is the name of the Mesh. The default is linkerd.
                type: string
              namespaceSelector:
                description: NamespaceSelector chooses namespaces by label. An empty
                  one chooses all.
                properties:
                  matchExpressions:
                    description: matchExpressions is a list of label selector requirements.
                      The requirements are ANDed.
                    items:
                      description: |-
                        A label selector requirement is a selector that contains values, a key, and an operator that
                        relates the key and values.
                      properties:
                        key:
                          description: key is the label key that the selector applies
                            to.
                          type: string
                        operator:
                          description: |-
                            operator represents a key's relationship to a set of values.
                            Valid operators are In, NotIn, Exists and DoesNotExist.
                          type: string
                        values:
                          description: |-
                            values is an array of string values. If the operator is In or NotIn,
                            the values array must be non-empty. If the operator is Exists or DoesNotExist,
                            the values array must be empty. This array is replaced during a strategic
                            merge patch.
                          items:
                            type: string
                          type: array
                          x-kubernetes-list-type: atomic
                      required:
                      - key
                      - operator
                      type: object
                    type: array
                    x-kubernetes-list-type: atomic
                  matchLabels:
                    additionalProperties:
                      type: string
                    description: |-
                      matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                      map is equivalent to an element of matchExpressions, whose key field is "key", the
                      operator is "In", and the values array contains only "value". The requirements are ANDed.
                    type: object
                type: object
                x-kubernetes-map-type: atomic
              namespaces:
                description: Namespaces are chosen by name.
                items:
                  type: string
                maxItems: 256
                type: array
                x-kubernetes-list-type: set
              podSelector:
                description: PodSelector narrows the choice to some of their pods.
                properties:
                  matchExpressions:
                    description: matchExpressions is a list of label selector requirements.
                      The requirements are ANDed.
                    items:
                      description: |-
                        A label selector requirement is a selector that contains values, a key, and an operator that
                        relates the key and values.
                      properties:
                        key:
                          description: key is the label key that the selector applies
                            to.
                          type: string
                        operator:
                          description: |-
                            operator represents a key's relationship to a set of values.
                            Valid operators are In, NotIn, Exists and DoesNotExist.
                          type: string
                        values:
                          description: |-
                            values is an array of string values. If the operator is In or NotIn,
                            the values array must be non-empty. If the operator is Exists or DoesNotExist,
                            the values array must be empty. This array is replaced during a strategic
                            merge patch.
                          items:
                            type: string
                          type: array
                          x-kubernetes-list-type: atomic
                      required:
                      - key
                      - operator
                      type: object
                    type: array
                    x-kubernetes-list-type: atomic
                  matchLabels:
                    additionalProperties:
                      type: string
                    description: |-
                      matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                      map is equivalent to an element of matchExpressions, whose key field is "key", the
                      operator is "In", and the values array contains only "value". The requirements are ANDed.
                    type: object
                type: object
                x-kubernetes-map-type: atomic
            type: object
          status:
            description: WorkloadInjectionStatus counts the chosen pods, and names
              those that are wrong.
            properties:
              annotations:
                additionalProperties:
                  type: string
                description: |-
                  Annotations is additional Status fields for the Resource to save some
                  additional State as well as convey more information to the user. This is
                  roughly akin to Annotations on any k8s resource, just the reconciler conveying
                  richer information outwards.
                type: object
              blockedWorkloads:
                description: BlockedWorkloads counts those among them for which waiting
                  may not be enough.
                format: int32
                type: integer
              conditions:
                description: Conditions the latest available observations of a resource's
                  current state.
                items:
                  description: |-
                    Condition defines a readiness condition for a Knative resource.
                    See: https://github.com/kubernetes/community/blob/master/contributors/devel/sig-architecture/api-conventions.md#typical-status-properties
                  properties:
                    lastTransitionTime:
                      description: |-
                        LastTransitionTime is the last time the condition transitioned from one status to another.
                        We use VolatileTime in place of metav1.Time to exclude this from creating equality.Semantic
                        differences (all other things held constant).
                      type: string
                    message:
                      description: A human readable message indicating details about
                        the transition.
                      type: string
                    reason:
                      description: The reason for the condition's last transition.
                      type: string
                    severity:
                      description: |-
                        Severity with which to treat failures of this type of condition.
                        When this is not specified, it defaults to Error.
                      type: string
                    status:
                      description: Status of the condition, one of True, False, Unknown.
                      type: string
                    type:
                      description: Type of condition.
                      type: string
                  required:
                  - status
                  - type
                  type: object
                type: array
              observedGeneration:
                description: |-
                  ObservedGeneration is the 'Generation' of the Service that
                  was last processed by the controller.
                format: int64
                type: integer
              pendingWorkloads:
                description: PendingWorkloads counts the workloads that have a wrong
                  pod.
                format: int32
                type: integer
              pods:
                description: PodCounts has each chosen pod once, unless it has finished
                  or is terminating.
                properties:
                  exempt:
                    description: Exempt pods have opted out, can never be injected,
                      or belong to another mesh.
                    format: int32
                    type: integer
                  meshed:
                    format: int32
                    type: integer
                  noProxy:
                    format: int32
                    type: integer
                  oldBundle:
                    description: OldBundle includes pods whose proxy is old as well.
                    format: int32
                    type: integer
                  oldProxy:
                    format: int32
                    type: integer
                required:
                - exempt
                - meshed
                - noProxy
                - oldBundle
                - oldProxy
                type: object
              workloads:
                description: Workloads names the first 20, the blocked ones first.
                items:
                  description: PendingWorkload is a workload with pods that are wrong.
                  properties:
                    kind:
                      type: string
                    message:
                      description: Message explains the reason, and gives the fix
                        if one is needed.
                      type: string
                    name:
                      type: string
                    namespace:
                      type: string
                    pods:
                      description: Pods names the first three.
                      items:
                        description: WrongPod is a pod that should be replaced.
                        properties:
                          name:
                            type: string
                          problem:
                            description: PodProblem says what is wrong with a pod.
                            type: string
                        required:
                        - name
                        - problem
                        type: object
                      type: array
                    reason:
                      description: WorkloadReason says why a workload still has pods
                        that should be replaced.
                      type: string
                  required:
                  - kind
                  - message
                  - name
                  - namespace
                  - pods
                  - reason
                  type: object
                type: array
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
