---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.21.0
  labels:
    app.kubernetes.io/name: lintel
  name: assignments.fleet.lintel.dev
spec:
  group: fleet.lintel.dev
  names:
    categories:
    - lintel
    kind: Assignment
    listKind: AssignmentList
    plural: assignments
    singular: assignment
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.action
      name: Action
      type: string
    - jsonPath: .spec.revision
      name: Revision
      type: integer
    - jsonPath: .status.revision
      name: Running
      type: integer
    - jsonPath: .status.phase
      name: Phase
      type: string
    - jsonPath: .status.reason
      name: Reason
      type: string
    - jsonPath: .status.message
      name: Message
      priority: 1
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: |-
          Assignment is what one site should run of the Bundle of the same name, and
          how that went. The hub writes the spec, and the site's agent the status. A
          missing Assignment means nothing to a site: only the action Remove takes a
          Bundle's objects away.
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
            description: AssignmentSpec is one request to a site.
            properties:
              action:
                description: Action is what the hub asks of a site.
                enum:
                - Apply
                - Revert
                - Remove
                type: string
              check:
                description: |-
                  Check is how the site judges the change. Without one, as on the way back
                  to a good revision, the site takes the manifests as good.
                properties:
                  deadline:
                    description: Deadline is how long the site may take to serve the
                      change.
                    pattern: ^([0-9]{1,5}(\.[0-9]{1,9})?(ns|us|µs|ms|s|m|h)){1,4}$
                    type: string
                  maxErrorIncrease:
                    description: MaxErrorIncrease is how far the error rate may rise,
                      in percentage points.
                    format: int32
                    type: integer
                  minRequests:
                    description: MinRequests is the fewest requests that prove anything.
                    format: int64
                    type: integer
                  soak:
                    description: Soak is how long the site watches its traffic once
                      it serves the change.
                    pattern: ^([0-9]{1,5}(\.[0-9]{1,9})?(ns|us|µs|ms|s|m|h)){1,4}$
                    type: string
                required:
                - deadline
                - maxErrorIncrease
                - minRequests
                - soak
                type: object
              id:
                description: |-
                  ID names the request. A site never applies an ID again that failed there;
                  to ask again, the hub sends another. Only Check changes under one ID.
                maxLength: 64
                minLength: 1
                type: string
              issued:
                description: |-
                  Issued rises with each ID. A site passes over a request that is older than
                  the one it holds, so that a hub restored from a backup cannot take it back.
                format: date-time
                type: string
              manifests:
                description: Manifests are whole objects, with the site's values filled
                  in.
                items:
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                minItems: 1
                type: array
                x-kubernetes-list-type: atomic
              revision:
                description: Revision is the number of the revision to apply or to
                  revert. It may fall as well as rise.
                format: int64
                type: integer
              undo:
                description: Undo is the ID that Revert undoes. A site that does not
                  run it changes nothing.
                type: string
            required:
            - action
            - id
            - issued
            type: object
            x-kubernetes-validations:
            - message: Apply needs manifests; to take objects away, use Remove
              rule: self.action != 'Apply' || has(self.manifests)
          status:
            description: AssignmentStatus is a site's answer to the request that ID
              names.
            properties:
              id:
                description: ID is the spec's ID that the rest is about.
                maxLength: 64
                type: string
              message:
                maxLength: 1024
                type: string
              phase:
                description: AssignmentPhase is how far a site has come with a request.
                maxLength: 32
                type: string
              reason:
                description: Reason is one word for why the request failed or is held
                  up.
                maxLength: 64
                type: string
              revision:
                description: Revision is the one whose objects the site has now, or
                  0 for none.
                format: int64
                type: integer
              traffic:
                description: Traffic is absent if the change touches no host, so that
                  there is nothing to prove.
                properties:
                  after:
                    description: After is from the time since the site served the
                      change.
                    properties:
                      notFound:
                        description: NotFound counts responses with the status 404.
                        format: int64
                        minimum: 0
                        type: integer
                      requests:
                        description: Requests counts responses and failed TLS handshakes.
                        format: int64
                        minimum: 0
                        type: integer
                      serverErrors:
                        description: ServerErrors counts responses with a status of
                          500 or more.
                        format: int64
                        minimum: 0
                        type: integer
                      tlsFailures:
                        description: TLSFailures counts failed handshakes.
                        format: int64
                        minimum: 0
                        type: integer
                    type: object
                  before:
                    description: Before is from the time before the change.
                    properties:
                      notFound:
                        description: NotFound counts responses with the status 404.
                        format: int64
                        minimum: 0
                        type: integer
                      requests:
                        description: Requests counts responses and failed TLS handshakes.
                        format: int64
                        minimum: 0
                        type: integer
                      serverErrors:
                        description: ServerErrors counts responses with a status of
                          500 or more.
                        format: int64
                        minimum: 0
                        type: integer
                      tlsFailures:
                        description: TLSFailures counts failed handshakes.
                        format: int64
                        minimum: 0
                        type: integer
                    type: object
                  hosts:
                    description: Hosts names the first of those hosts. The counts
                      cover all.
                    items:
                      maxLength: 253
                      type: string
                    maxItems: 10
                    type: array
                    x-kubernetes-list-type: atomic
                type: object
            type: object
        required:
        - spec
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
  name: bundles.fleet.lintel.dev
spec:
  group: fleet.lintel.dev
  names:
    categories:
    - lintel
    kind: Bundle
    listKind: BundleList
    plural: bundles
    singular: bundle
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.revision
      name: Revision
      type: integer
    - jsonPath: .status.goodRevision
      name: Good
      type: integer
    - jsonPath: .status.waves[?(@.state=="Open")].name
      name: Wave
      type: string
    - jsonPath: .status.sites.selected
      name: Sites
      type: integer
    - jsonPath: .status.sites.updated
      name: Updated
      type: integer
    - jsonPath: .status.sites.offline
      name: Offline
      type: integer
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Reason
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: |-
          Bundle is a set of manifests for the sites that it selects. Each change of
          its content becomes a BundleRevision, which goes out in waves and comes back
          if it harms traffic. Deleting a Bundle deletes its objects at every site.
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
            description: BundleSpec is the content, and the way that it goes out.
            properties:
              historyLimit:
                description: HistoryLimit is how many revisions are kept besides those
                  in use. The default is 10.
                format: int32
                maximum: 100
                minimum: 1
                type: integer
              manifests:
                description: |-
                  Manifests are whole objects. Within their strings, $(site.name),
                  $(site.labels.KEY) and $(values.NAME) stand for a site's own text.
                items:
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                maxItems: 500
                minItems: 1
                type: array
                x-kubernetes-list-type: atomic
              overrides:
                description: Overrides give some sites other values. A later one wins.
                items:
                  description: Override has values for one site, or for those that
                    a selector chooses.
                  properties:
                    selector:
                      description: Selector chooses Sites by their labels.
                      properties:
                        matchExpressions:
                          description: matchExpressions is a list of label selector
                            requirements. The requirements are ANDed.
                          items:
                            description: |-
                              A label selector requirement is a selector that contains values, a key, and an operator that
                              relates the key and values.
                            properties:
                              key:
                                description: key is the label key that the selector
                                  applies to.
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
                    site:
                      description: Site is a Site's name.
                      type: string
                    values:
                      additionalProperties:
                        type: string
                      type: object
                  required:
                  - values
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              paused:
                description: Paused keeps the newest revision from reaching more sites.
                  A failure is still rolled back.
                type: boolean
              request:
                description: Request is a step that an operator asks for. The hub
                  clears it once it has acted.
                properties:
                  revision:
                    description: Revision is the Bundle's newest.
                    format: int64
                    minimum: 1
                    type: integer
                  step:
                    description: Step is what an operator can ask of a rollout.
                    enum:
                    - Advance
                    - Retry
                    - RollBack
                    type: string
                  to:
                    description: To is the revision to roll back to. It may be left
                      out during a rollout, for the last good one.
                    format: int64
                    minimum: 0
                    type: integer
                  wave:
                    description: Wave is the name of the wave to advance from.
                    type: string
                required:
                - revision
                - step
                type: object
              rollout:
                description: 'Rollout is not part of a revision: a change to it applies
                  to the rollout in progress.'
                properties:
                  deadline:
                    description: Deadline is how long a site may take to serve a change
                      before it has failed. The default is 5m.
                    pattern: ^([0-9]{1,5}(\.[0-9]{1,9})?(ns|us|µs|ms|s|m|h)){1,4}$
                    type: string
                  maxErrorIncrease:
                    description: MaxErrorIncrease is how far the error rate may rise,
                      in percentage points. The default is 2; 100 allows anything.
                    format: int32
                    maximum: 100
                    minimum: 0
                    type: integer
                  minRequests:
                    description: MinRequests is the fewest requests to a wave's changed
                      hosts that prove anything. The default is 50.
                    format: int64
                    minimum: 1
                    type: integer
                  soak:
                    description: Soak is how long each site watches its traffic after
                      a change. The default is 1m.
                    pattern: ^([0-9]{1,5}(\.[0-9]{1,9})?(ns|us|µs|ms|s|m|h)){1,4}$
                    type: string
                  waves:
                    description: |-
                      Waves go in order. A site belongs to the first that takes it, and the
                      sites that none takes form a last wave, named "rest".
                    items:
                      description: Wave is a group of sites, chosen by label or by
                        share.
                      properties:
                        name:
                          description: Name is the wave's name in status. The default
                            is "wave-" and its number.
                          maxLength: 63
                          type: string
                        percent:
                          description: Percent takes sites until this share of the
                            Bundle's, rounded up, is in this wave or an earlier one.
                          format: int32
                          maximum: 100
                          minimum: 1
                          type: integer
                        selector:
                          description: Selector takes the sites with these labels.
                          properties:
                            matchExpressions:
                              description: matchExpressions is a list of label selector
                                requirements. The requirements are ANDed.
                              items:
                                description: |-
                                  A label selector requirement is a selector that contains values, a key, and an operator that
                                  relates the key and values.
                                properties:
                                  key:
                                    description: key is the label key that the selector
                                      applies to.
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
                        soak:
                          description: Soak replaces the rollout's for this wave.
                          pattern: ^([0-9]{1,5}(\.[0-9]{1,9})?(ns|us|µs|ms|s|m|h)){1,4}$
                          type: string
                      type: object
                    maxItems: 20
                    type: array
                    x-kubernetes-list-type: atomic
                  withoutProof:
                    description: 'WithoutProof is what follows a wave with too few
                      requests: Wait, the default, or Proceed.'
                    enum:
                    - Wait
                    - Proceed
                    type: string
                type: object
              siteSelector:
                description: SiteSelector chooses Sites by their labels. {} chooses
                  all.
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
              values:
                additionalProperties:
                  type: string
                description: Values are the same for all sites, unless overridden.
                type: object
            required:
            - manifests
            - siteSelector
            type: object
          status:
            description: BundleStatus is the whole state of a rollout. The hub writes
              it before it acts on it.
            properties:
              conditions:
                description: Conditions are Ready and Proven.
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
              failure:
                description: Failure says why the revision was rolled back.
                type: string
              goodRevision:
                description: GoodRevision is the last that passed every wave, or that
                  an operator went back to.
                format: int64
                type: integer
              observedGeneration:
                format: int64
                type: integer
              phase:
                description: RolloutPhase is the state of a Bundle's newest revision.
                enum:
                - Progressing
                - Complete
                - RolledBack
                type: string
              problems:
                description: Problems names the first sites that failed, or for which
                  the manifests are invalid.
                items:
                  description: SiteProblem is why a site does not run a revision.
                  properties:
                    message:
                      type: string
                    site:
                      type: string
                  required:
                  - message
                  - site
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              revision:
                description: Revision is the newest.
                format: int64
                type: integer
              sites:
                description: Sites counts against the newest revision, or after a
                  rollback against the good one.
                properties:
                  failed:
                    description: Failed sites refused or undid it, or its manifests
                      are invalid for them.
                    format: int32
                    type: integer
                  offline:
                    format: int32
                    type: integer
                  selected:
                    format: int32
                    type: integer
                  updated:
                    description: Updated sites serve the revision.
                    format: int32
                    type: integer
                required:
                - failed
                - offline
                - selected
                - updated
                type: object
              waves:
                items:
                  description: WaveStatus is the progress of one wave. It stands still
                    once the wave has proof, or has failed.
                  properties:
                    after:
                      description: After is the sum of their traffic since.
                      properties:
                        notFound:
                          description: NotFound counts responses with the status 404.
                          format: int64
                          minimum: 0
                          type: integer
                        requests:
                          description: Requests counts responses and failed TLS handshakes.
                          format: int64
                          minimum: 0
                          type: integer
                        serverErrors:
                          description: ServerErrors counts responses with a status
                            of 500 or more.
                          format: int64
                          minimum: 0
                          type: integer
                        tlsFailures:
                          description: TLSFailures counts failed handshakes.
                          format: int64
                          minimum: 0
                          type: integer
                      type: object
                    before:
                      description: Before is the traffic on the changed hosts before
                        the change, with each site weighted as in After.
                      properties:
                        notFound:
                          description: NotFound counts responses with the status 404.
                          format: int64
                          minimum: 0
                          type: integer
                        requests:
                          description: Requests counts responses and failed TLS handshakes.
                          format: int64
                          minimum: 0
                          type: integer
                        serverErrors:
                          description: ServerErrors counts responses with a status
                            of 500 or more.
                          format: int64
                          minimum: 0
                          type: integer
                        tlsFailures:
                          description: TLSFailures counts failed handshakes.
                          format: int64
                          minimum: 0
                          type: integer
                      type: object
                    name:
                      type: string
                    openedAt:
                      description: OpenedAt is when the wave's sites were given the
                        revision.
                      format: date-time
                      type: string
                    servedAt:
                      description: ServedAt is when all of them that answer first
                        served it.
                      format: date-time
                      type: string
                    sites:
                      description: SiteCounts counts sites. An offline site may also
                        be among the others.
                      properties:
                        failed:
                          description: Failed sites refused or undid it, or its manifests
                            are invalid for them.
                          format: int32
                          type: integer
                        offline:
                          format: int32
                          type: integer
                        selected:
                          format: int32
                          type: integer
                        updated:
                          description: Updated sites serve the revision.
                          format: int32
                          type: integer
                      required:
                      - failed
                      - offline
                      - selected
                      - updated
                      type: object
                    state:
                      description: WaveState is how far a wave has come.
                      type: string
                    verdict:
                      description: Verdict is what the wave's traffic says, once its
                        soak is over or it has failed.
                      type: string
                  required:
                  - name
                  - sites
                  - state
                  type: object
                type: array
                x-kubernetes-list-type: atomic
            type: object
        required:
        - spec
        type: object
        x-kubernetes-validations:
        - message: the name of a Bundle has at most 63 characters
          rule: size(self.metadata.name) <= 63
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
  name: bundlerevisions.fleet.lintel.dev
spec:
  group: fleet.lintel.dev
  names:
    categories:
    - lintel
    kind: BundleRevision
    listKind: BundleRevisionList
    plural: bundlerevisions
    singular: bundlerevision
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.bundle
      name: Bundle
      type: string
    - jsonPath: .spec.number
      name: Revision
      type: integer
    - jsonPath: .metadata.labels.fleet\.lintel\.dev/outcome
      name: Outcome
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: BundleRevision is a Bundle's content at one time. The hub makes
          it, and nobody can change it.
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
            description: BundleRevisionSpec is numbered content.
            properties:
              bundle:
                description: Bundle is the Bundle's name.
                type: string
              manifests:
                description: |-
                  Manifests are whole objects. Within their strings, $(site.name),
                  $(site.labels.KEY) and $(values.NAME) stand for a site's own text.
                items:
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                maxItems: 500
                minItems: 1
                type: array
                x-kubernetes-list-type: atomic
              number:
                description: Number counts from 1.
                format: int64
                minimum: 1
                type: integer
              overrides:
                description: Overrides give some sites other values. A later one wins.
                items:
                  description: Override has values for one site, or for those that
                    a selector chooses.
                  properties:
                    selector:
                      description: Selector chooses Sites by their labels.
                      properties:
                        matchExpressions:
                          description: matchExpressions is a list of label selector
                            requirements. The requirements are ANDed.
                          items:
                            description: |-
                              A label selector requirement is a selector that contains values, a key, and an operator that
                              relates the key and values.
                            properties:
                              key:
                                description: key is the label key that the selector
                                  applies to.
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
                    site:
                      description: Site is a Site's name.
                      type: string
                    values:
                      additionalProperties:
                        type: string
                      type: object
                  required:
                  - values
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              siteSelector:
                description: SiteSelector chooses Sites by their labels. {} chooses
                  all.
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
              values:
                additionalProperties:
                  type: string
                description: Values are the same for all sites, unless overridden.
                type: object
            required:
            - bundle
            - manifests
            - number
            - siteSelector
            type: object
            x-kubernetes-validations:
            - message: a revision cannot be changed; change its Bundle
              rule: self == oldSelf
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources: {}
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
    - jsonPath: .status.report.state
      name: Edge
      type: string
    - jsonPath: .status.report.proxiesTotal
      name: Proxies
      type: integer
    - jsonPath: .status.report.agentVersion
      name: Version
      type: string
    - jsonPath: .status.report.kubernetesVersion
      name: Kubernetes
      type: string
    - jsonPath: .status.report.certificate.notAfter
      name: Certificate expiry
      priority: 1
      type: string
    - jsonPath: .status.report.meshes[0].state
      name: Mesh
      priority: 1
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
              credentialLifetime:
                description: |-
                  CredentialLifetime is the longest that a credential lasts, from 10m to 8760h.
                  The hub's cluster may cut it short. The default is the hub's --credential-lifetime.
                type: string
                x-kubernetes-validations:
                - message: give a duration from 10m to 8760h
                  rule: duration(self) >= duration('10m') && duration(self) <= duration('8760h')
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
                  agentVersion:
                    maxLength: 256
                    type: string
                  certificate:
                    description: Certificate is the first to expire of those that
                      the proxies show.
                    properties:
                      notAfter:
                        format: date-time
                        pattern: ^[1-9][0-9-]{9}T[0-9:]{8}Z$
                        type: string
                      secret:
                        description: Secret holds it, as namespace/name.
                        maxLength: 256
                        type: string
                    required:
                    - notAfter
                    - secret
                    type: object
                  controllers:
                    items:
                      description: ControllerReport is one replica of a site's controller.
                      properties:
                        leader:
                          type: boolean
                        name:
                          maxLength: 256
                          type: string
                        synced:
                          description: Synced says that the replica has translated
                            the whole cluster.
                          type: boolean
                        version:
                          maxLength: 256
                          type: string
                      required:
                      - name
                      - synced
                      type: object
                    maxItems: 16
                    type: array
                    x-kubernetes-list-type: atomic
                  featureGates:
                    description: FeatureGates is the leading controller's --feature-gates,
                      with every gate in it.
                    maxLength: 256
                    type: string
                  kubernetesVersion:
                    description: KubernetesVersion is that of the site's API server.
                    maxLength: 256
                    type: string
                  meshes:
                    description: Meshes has the site's Meshes of trust.lintel.dev.
                    items:
                      description: MeshReport is a Mesh's status in brief.
                      properties:
                        anchorNotAfter:
                          format: date-time
                          pattern: ^[1-9][0-9-]{9}T[0-9:]{8}Z$
                          type: string
                        issuerNotAfter:
                          format: date-time
                          pattern: ^[1-9][0-9-]{9}T[0-9:]{8}Z$
                          type: string
                        message:
                          description: Message says why the Mesh is not ready.
                          maxLength: 256
                          type: string
                        name:
                          maxLength: 256
                          type: string
                        rotationStep:
                          description: RotationStep is set while a rotation is in
                            progress.
                          maxLength: 256
                          type: string
                        state:
                          maxLength: 256
                          type: string
                      required:
                      - name
                      type: object
                    maxItems: 4
                    type: array
                    x-kubernetes-list-type: atomic
                  objects:
                    description: Objects counts the routing objects that Lintel serves,
                      whoever wrote them.
                    items:
                      description: ObjectCount is how many objects of a kind a site
                        serves.
                      properties:
                        count:
                          format: int32
                          maximum: 2147483647
                          minimum: 0
                          type: integer
                        kind:
                          maxLength: 256
                          type: string
                      required:
                      - count
                      - kind
                      type: object
                    maxItems: 32
                    type: array
                    x-kubernetes-list-type: atomic
                  objectsWithFindings:
                    description: ObjectsWithFindings counts those that `lintel status`
                      at the site has something to say about.
                    format: int32
                    maximum: 2147483647
                    minimum: 0
                    type: integer
                  proxies:
                    description: Proxies has those that are not in sync first. The
                      totals cover all.
                    items:
                      description: ProxyReport is one proxy of a site.
                      properties:
                        gateway:
                          description: Gateway is the one that the proxy belongs to,
                            as namespace/name. An Ingress proxy has none.
                          maxLength: 256
                          type: string
                        name:
                          maxLength: 256
                          type: string
                        rejected:
                          description: Rejected counts the resources that the proxy
                            cannot serve.
                          format: int32
                          maximum: 2147483647
                          minimum: 0
                          type: integer
                        state:
                          description: State is InSync, Behind, Unready or Disconnected.
                          maxLength: 256
                          type: string
                        version:
                          maxLength: 256
                          type: string
                      required:
                      - name
                      - state
                      type: object
                    maxItems: 32
                    type: array
                    x-kubernetes-list-type: atomic
                  proxiesInSync:
                    format: int32
                    maximum: 2147483647
                    minimum: 0
                    type: integer
                  proxiesTotal:
                    format: int32
                    maximum: 2147483647
                    minimum: 0
                    type: integer
                  state:
                    description: 'State sums up the site''s controllers and proxies:
                      InSync, Degraded, Silent or Absent.'
                    maxLength: 32
                    type: string
                type: object
            type: object
        type: object
    served: true
    storage: true
    subresources:
      status: {}
