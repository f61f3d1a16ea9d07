---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.21.0
  labels:
    app.kubernetes.io/name: lintel
    gateway.networking.k8s.io/policy: Inherited
    lintel.dev/scope: cluster
  name: routepolicies.edge.lintel.dev
spec:
  group: edge.lintel.dev
  names:
    categories:
    - gateway-api
    - lintel
    kind: RoutePolicy
    listKind: RoutePolicyList
    plural: routepolicies
    singular: routepolicy
  scope: Namespaced
  versions:
  - name: v1alpha1
    schema:
      openAPIV3Schema:
        description: |-
          RoutePolicy protects and tunes the HTTP routes of Gateways, routes and
          Ingresses in its own namespace. While it cannot be built, the routes that
          it would apply to answer 503.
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
            description: |-
              RoutePolicySpec has one field for each feature. Where several policies reach
              a route, each feature comes whole from the one with the narrowest target (a
              rule, a route, a listener, a Gateway), and among equals from the oldest.
              A request must pass every protection that holds.
            properties:
              apiKey:
                description: APIKey asks for a key in a header.
                properties:
                  clientHeader:
                    description: ClientHeader, if set, tells the backend the client's
                      name.
                    type: string
                  header:
                    description: Header carries the key. The default is X-API-Key.
                    type: string
                  secretRef:
                    description: |-
                      SecretRef names a Secret with an entry for each client: its name, and a
                      key of 16 characters or more. The name is the claim "sub".
                    properties:
                      name:
                        description: Name is the object's name.
                        minLength: 1
                        type: string
                    required:
                    - name
                    type: object
                required:
                - secretRef
                type: object
              basicAuth:
                description: BasicAuth asks for a user and password.
                properties:
                  realm:
                    description: Realm is shown in the challenge. The default is "Restricted".
                    type: string
                  secretRef:
                    description: SecretRef names a Secret whose key "auth" is an htpasswd
                      file.
                    properties:
                      name:
                        description: Name is the object's name.
                        minLength: 1
                        type: string
                    required:
                    - name
                    type: object
                required:
                - secretRef
                type: object
              bodyLimit:
                allOf:
                - pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                - pattern: ^[0-9]{1,12}(Ki|Mi|Gi|k|M|G)?$
                anyOf:
                - type: integer
                - type: string
                description: BodyLimit is the largest request body, such as 10Mi.
                  A larger one gets 413.
                x-kubernetes-int-or-string: true
              circuitBreaker:
                description: CircuitBreaker stops calling a backend that keeps failing.
                properties:
                  failures:
                    description: Failures is how many answers of 500 or above, in
                      a row, open the circuit. The default is 5.
                    format: int32
                    minimum: 1
                    type: integer
                  maxPending:
                    description: MaxPending, if set, bounds the requests that wait
                      for the backend's answer.
                    format: int32
                    minimum: 0
                    type: integer
                  openFor:
                    description: OpenFor is the wait before one request may try again.
                      The default is 10s.
                    pattern: ^([0-9]{1,5}(\.[0-9]{1,9})?(ns|us|ms|s|m|h)){1,4}$
                    type: string
                type: object
              compression:
                description: Compression compresses responses for the clients that
                  accept it.
                properties:
                  minBytes:
                    description: MinBytes is the shortest response to compress. The
                      default is 256.
                    format: int32
                    minimum: 0
                    type: integer
                  types:
                    description: |-
                      Types are the media types to compress. The default is HTML, CSS,
                      JavaScript, JSON, XML, SVG and plain text.
                    items:
                      type: string
                    type: array
                type: object
              externalAuth:
                description: ExternalAuth asks a service about each request.
                properties:
                  caRef:
                    description: CARef names a ConfigMap whose key "ca.crt" replaces
                      the system's authorities.
                    properties:
                      name:
                        description: Name is the object's name.
                        minLength: 1
                        type: string
                    required:
                    - name
                    type: object
                  responseHeaders:
                    description: ResponseHeaders reach the backend from the service's
                      reply, and never from the client.
                    items:
                      type: string
                    type: array
                  timeout:
                    description: Timeout is the longest wait for the service. The
                      default is 5s.
                    pattern: ^([0-9]{1,5}(\.[0-9]{1,9})?(ns|us|ms|s|m|h)){1,4}$
                    type: string
                  url:
                    description: URL is the service's. The certificate of an https
                      one is checked.
                    type: string
                required:
                - url
                type: object
              healthCheck:
                description: HealthCheck probes each endpoint, and sends no traffic
                  to those that fail.
                properties:
                  failures:
                    description: Failures in a row take an endpoint out. The default
                      is 3.
                    format: int32
                    minimum: 1
                    type: integer
                  interval:
                    description: Interval is the time between probes, 1s or more.
                      The default is 10s.
                    pattern: ^([0-9]{1,5}(\.[0-9]{1,9})?(ns|us|ms|s|m|h)){1,4}$
                    type: string
                  path:
                    description: Path is what is asked for.
                    type: string
                  successes:
                    description: Successes in a row bring it back. The default is
                      1.
                    format: int32
                    minimum: 1
                    type: integer
                  timeout:
                    description: Timeout is the longest wait for an answer. The default
                      is 2s.
                    pattern: ^([0-9]{1,5}(\.[0-9]{1,9})?(ns|us|ms|s|m|h)){1,4}$
                    type: string
                required:
                - path
                type: object
              ipRules:
                description: IPRules admit clients by address.
                properties:
                  allow:
                    description: Allow, if set, refuses all other clients.
                    items:
                      type: string
                    type: array
                  deny:
                    description: Deny refuses these clients, even if Allow has them.
                    items:
                      type: string
                    type: array
                type: object
              jwt:
                description: JWT asks for a signed bearer token.
                properties:
                  algorithms:
                    description: |-
                      Algorithms are those accepted, of RS, PS and ES at 256, 384 and 512, and
                      EdDSA. The default is RS256 and ES256.
                    items:
                      type: string
                    type: array
                  audiences:
                    description: Audiences must include one of the token's "aud".
                    items:
                      type: string
                    minItems: 1
                    type: array
                  claimHeaders:
                    description: ClaimHeaders tell the backend some of the token's
                      claims.
                    items:
                      description: ClaimHeader sends a claim to the backend. A client's
                        own header of that name is removed.
                      properties:
                        claim:
                          description: Claim is a name, or a path with dots into nested
                            claims. A list is sent with commas.
                          type: string
                        header:
                          description: Header is the name that the backend gets it
                            under.
                          type: string
                      required:
                      - claim
                      - header
                      type: object
                    type: array
                  issuer:
                    description: Issuer must be the token's "iss".
                    type: string
                  jwks:
                    description: JWKS says where the public keys are.
                    properties:
                      caRef:
                        description: CARef names a ConfigMap whose key "ca.crt" replaces
                          the system's authorities.
                        properties:
                          name:
                            description: Name is the object's name.
                            minLength: 1
                            type: string
                        required:
                        - name
                        type: object
                      configMapRef:
                        description: ConfigMapRef names a ConfigMap whose key "jwks"
                          is the set.
                        properties:
                          name:
                            description: Name is the object's name.
                            minLength: 1
                            type: string
                        required:
                        - name
                        type: object
                      url:
                        description: |-
                          URL is fetched every five minutes, and when a token names an unknown key.
                          While no keys have been fetched, requests get 503.
                        type: string
                    type: object
                required:
                - audiences
                - issuer
                - jwks
                type: object
              oidc:
                description: OIDC sends browsers to an OpenID Connect provider to
                  log in.
                properties:
                  caRef:
                    description: CARef names a ConfigMap whose key "ca.crt" replaces
                      the system's authorities.
                    properties:
                      name:
                        description: Name is the object's name.
                        minLength: 1
                        type: string
                    required:
                    - name
                    type: object
                  callbackPath:
                    description: |-
                      CallbackPath is where the provider sends users back to. A route under this
                      policy must match it. The default is /oauth2/callback.
                    type: string
                  claimHeaders:
                    description: ClaimHeaders tell the backend some of the ID token's
                      claims.
                    items:
                      description: ClaimHeader sends a claim to the backend. A client's
                        own header of that name is removed.
                      properties:
                        claim:
                          description: Claim is a name, or a path with dots into nested
                            claims. A list is sent with commas.
                          type: string
                        header:
                          description: Header is the name that the backend gets it
                            under.
                          type: string
                      required:
                      - claim
                      - header
                      type: object
                    type: array
                  clientID:
                    description: ClientID is the application's name at the provider.
                    type: string
                  issuer:
                    description: Issuer is the provider's URL, under which its configuration
                      is discovered.
                    type: string
                  logoutPath:
                    description: LogoutPath ends the session. The default is /oauth2/logout.
                    type: string
                  scopes:
                    description: Scopes are asked for beside openid. The default is
                      profile and email.
                    items:
                      type: string
                    type: array
                  secretRef:
                    description: |-
                      SecretRef names a Secret with the keys "client-secret", and "session-key"
                      of 32 random bytes or more. Changing either ends all sessions.
                    properties:
                      name:
                        description: Name is the object's name.
                        minLength: 1
                        type: string
                    required:
                    - name
                    type: object
                required:
                - clientID
                - issuer
                - secretRef
                type: object
              rateLimit:
                description: RateLimit bounds the rate of each client's requests.
                properties:
                  limits:
                    description: Limits must all be kept.
                    items:
                      description: |-
                        Limit is a steady rate for each client. Clients are told apart by address,
                        unless Header or Claim is set. Requests that lack that share one allowance.
                      properties:
                        burst:
                          description: Burst is how many are admitted at once. The
                            default is Requests.
                          format: int32
                          minimum: 1
                          type: integer
                        claim:
                          description: |-
                            Claim tells clients apart by a claim from jwt, oidc or apiKey. Such a limit
                            counts only requests that were authenticated.
                          type: string
                        header:
                          description: Header tells clients apart by a header, which
                            they are free to choose.
                          type: string
                        per:
                          description: Per is from 1s to 24h. The default is 1s.
                          pattern: ^([0-9]{1,5}(\.[0-9]{1,9})?(ns|us|ms|s|m|h)){1,4}$
                          type: string
                        requests:
                          description: Requests are admitted in each Per.
                          format: int32
                          minimum: 1
                          type: integer
                      required:
                      - requests
                      type: object
                    maxItems: 8
                    minItems: 1
                    type: array
                  redis:
                    description: Redis makes all proxies share the counts. Without
                      it each counts for itself.
                    properties:
                      address:
                        description: Address is host:port.
                        type: string
                      caRef:
                        description: CARef names a ConfigMap whose key "ca.crt" replaces
                          the system's authorities.
                        properties:
                          name:
                            description: Name is the object's name.
                            minLength: 1
                            type: string
                        required:
                        - name
                        type: object
                      onFailure:
                        description: |-
                          OnFailure is what happens while Redis is down: Local, the default, has each
                          proxy count for itself, Allow admits all, and Deny answers 503.
                        enum:
                        - Local
                        - Allow
                        - Deny
                        type: string
                      secretRef:
                        description: SecretRef names a Secret with the key "password",
                          and "username" if needed.
                        properties:
                          name:
                            description: Name is the object's name.
                            minLength: 1
                            type: string
                        required:
                        - name
                        type: object
                      timeout:
                        description: Timeout is the longest that a request waits for
                          Redis. The default is 250ms.
                        pattern: ^([0-9]{1,5}(\.[0-9]{1,9})?(ns|us|ms|s|m|h)){1,4}$
                        type: string
                      tls:
                        description: TLS encrypts the connection, and checks the server's
                          certificate.
                        type: boolean
                    required:
                    - address
                    type: object
                required:
                - limits
                type: object
              targetRefs:
                description: |-
                  TargetRefs name Gateways, HTTPRoutes, GRPCRoutes and Ingresses. A
                  sectionName narrows a Gateway to a listener, and a route to a named rule.
                items:
                  description: |-
                    LocalPolicyTargetReferenceWithSectionName identifies an API object to apply a
                    direct policy to. This should be used as part of Policy resources that can
                    target single resources. For more information on how this policy attachment
                    mode works, and a sample Policy resource, refer to the policy attachment
                    documentation for Gateway API.

                    Note: This should only be used for direct policy attachment when references
                    to SectionName are actually needed. In all other cases,
                    LocalPolicyTargetReference should be used.
                  properties:
                    group:
                      description: Group is the group of the target resource.
                      maxLength: 253
                      pattern: ^$|^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                      type: string
                    kind:
                      description: Kind is kind of the target resource.
                      maxLength: 63
                      minLength: 1
                      pattern: ^[a-zA-Z]([-a-zA-Z0-9]*[a-zA-Z0-9])?$
                      type: string
                    name:
                      description: Name is the name of the target resource.
                      maxLength: 253
                      minLength: 1
                      type: string
                    sectionName:
                      description: |-
                        SectionName is the name of a section within the target resource. When
                        unspecified, this targetRef targets the entire resource. In the following
                        resources, SectionName is interpreted as the following:

                        * Gateway: Listener name
                        * HTTPRoute: HTTPRouteRule name
                        * Service: Port name

                        If a SectionName is specified, but does not exist on the targeted object,
                        the Policy must fail to attach, and the policy implementation should record
                        a `ResolvedRefs` or similar Condition in the Policy's status.
                      maxLength: 253
                      minLength: 1
                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                      type: string
                  required:
                  - group
                  - kind
                  - name
                  type: object
                maxItems: 16
                minItems: 1
                type: array
              waf:
                description: WAF runs ModSecurity rules, with Coraza.
                properties:
                  coreRules:
                    description: CoreRules adds the OWASP core rule set. The default
                      is true.
                    type: boolean
                  mode:
                    description: Mode is Block, the default, or Detect, which only
                      logs.
                    enum:
                    - Block
                    - Detect
                    type: string
                  rules:
                    description: |-
                      Rules are ModSecurity directives, which run before the core rules. They
                      get no files, programs or network.
                    type: string
                type: object
            required:
            - targetRefs
            type: object
          status:
            description: |-
              Status has an entry for each target, which says whether the policy took
              effect there and what overrides it.
            properties:
              ancestors:
                description: |-
                  Ancestors is a list of ancestor resources (usually Gateways) that are
                  associated with the policy, and the status of the policy with respect to
                  each ancestor. When this policy attaches to a parent, the controller that
                  manages the parent and the ancestors MUST add an entry to this list when
                  the controller first sees the policy and SHOULD update the entry as
                  appropriate when the relevant ancestor is modified.

                  Note that choosing the relevant ancestor is left to the Policy designers;
                  an important part of Policy design is designing the right object level at
                  which to namespace this status.

                  Note also that implementations MUST ONLY populate ancestor status for
                  the Ancestor resources they are responsible for. Implementations MUST
                  use the ControllerName field to uniquely identify the entries in this list
                  that they are responsible for.

                  Note that to achieve this, the list of PolicyAncestorStatus structs
                  MUST be treated as a map with a composite key, made up of the AncestorRef
                  and ControllerName fields combined.

                  A maximum of 16 ancestors will be represented in this list. An empty list
                  means the Policy is not relevant for any ancestors.

                  If this slice is full, implementations MUST NOT add further entries.
                  Instead they MUST consider the policy unimplementable and signal that
                  on any related resources such as the ancestor that would be referenced
                  here. For example, if this list was full on BackendTLSPolicy, no
                  additional Gateways would be able to reference the Service targeted by
                  the BackendTLSPolicy.
                items:
                  description: |-
                    PolicyAncestorStatus describes the status of a route with respect to an
                    associated Ancestor.

                    Ancestors refer to objects that are either the Target of a policy or above it
                    in terms of object hierarchy. For example, if a policy targets a Service, the
                    Policy's Ancestors are, in order, the Service, the HTTPRoute, the Gateway, and
                    the GatewayClass. Almost always, in this hierarchy, the Gateway will be the most
                    useful object to place Policy status on, so we recommend that implementations
                    SHOULD use Gateway as the PolicyAncestorStatus object unless the designers
                    have a _very_ good reason otherwise.

                    In the context of policy attachment, the Ancestor is used to distinguish which
                    resource results in a distinct application of this policy. For example, if a policy
                    targets a Service, it may have a distinct result per attached Gateway.

                    Policies targeting the same resource may have different effects depending on the
                    ancestors of those resources. For example, different Gateways targeting the same
                    Service may have different capabilities, especially if they have different underlying
                    implementations.

                    For example, in BackendTLSPolicy, the Policy attaches to a Service that is
                    used as a backend in a HTTPRoute that is itself attached to a Gateway.
                    In this case, the relevant object for status is the Gateway, and that is the
                    ancestor object referred to in this status.

                    Note that a parent is also an ancestor, so for objects where the parent is the
                    relevant object for status, this struct SHOULD still be used.

                    This struct is intended to be used in a slice that's effectively a map,
                    with a composite key made up of the AncestorRef and the ControllerName.
                  properties:
                    ancestorRef:
                      description: |-
                        AncestorRef corresponds with a ParentRef in the spec that this
                        PolicyAncestorStatus struct describes the status of.
                      properties:
                        group:
                          default: gateway.networking.k8s.io
                          description: |-
                            Group is the group of the referent.
                            When unspecified, "gateway.networking.k8s.io" is inferred.
                            To set the core API group (such as for a "Service" kind referent),
                            Group must be explicitly set to "" (empty string).

                            Support: Core
                          maxLength: 253
                          pattern: ^$|^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                          type: string
                        kind:
                          default: Gateway
                          description: |-
                            Kind is kind of the referent.

                            There are two kinds of parent resources with "Core" support:

                            * Gateway (Gateway conformance profile)
                            * Service (Mesh conformance profile, ClusterIP Services only)

                            Support for other resources is Implementation-Specific.
                          maxLength: 63
                          minLength: 1
                          pattern: ^[a-zA-Z]([-a-zA-Z0-9]*[a-zA-Z0-9])?$
                          type: string
                        name:
                          description: |-
                            Name is the name of the referent.

                            Support: Core
                          maxLength: 253
                          minLength: 1
                          type: string
                        namespace:
                          description: |-
                            Namespace is the namespace of the referent. When unspecified, this refers
                            to the local namespace of the Route.

                            Note that there are specific rules for ParentRefs which cross namespace
                            boundaries. Cross-namespace references are only valid if they are explicitly
                            allowed by something in the namespace they are referring to. For example:
                            Gateway has the AllowedRoutes field, and ReferenceGrant provides a
                            generic way to enable any other kind of cross-namespace reference.

                            <gateway:experimental:description>
                            ParentRefs from a Route to a Service in the same namespace are "producer"
                            routes, which apply default routing rules to inbound connections from
                            any namespace to the Service.

                            ParentRefs from a Route to a Service in a different namespace are
                            "consumer" routes, and these routing rules are only applied to outbound
                            connections originating from the same namespace as the Route, for which
                            the intended destination of the connections are a Service targeted as a
                            ParentRef of the Route.
                            </gateway:experimental:description>

                            Support: Core
                          maxLength: 63
                          minLength: 1
                          pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                          type: string
                        port:
                          description: |-
                            Port is the network port this Route targets. It can be interpreted
                            differently based on the type of parent resource.

                            When the parent resource is a Gateway, this targets all listeners
                            listening on the specified port that also support this kind of Route(and
                            select this Route). It's not recommended to set `Port` unless the
                            networking behaviors specified in a Route must apply to a specific port
                            as opposed to a listener(s) whose port(s) may be changed. When both Port
                            and SectionName are specified, the name and port of the selected listener
                            must match both specified values.

                            <gateway:experimental:description>
                            When the parent resource is a Service, this targets a specific port in the
                            Service spec. When both Port (experimental) and SectionName are specified,
                            the name and port of the selected port must match both specified values.
                            </gateway:experimental:description>

                            Implementations MAY choose to support other parent resources.
                            Implementations supporting other types of parent resources MUST clearly
                            document how/if Port is interpreted.

                            For the purpose of status, an attachment is considered successful as
                            long as the parent resource accepts it partially. For example, Gateway
                            listeners can restrict which Routes can attach to them by Route kind,
                            namespace, or hostname. If 1 of 2 Gateway listeners accept attachment
                            from the referencing Route, the Route MUST be considered successfully
                            attached. If no Gateway listeners accept attachment from this Route,
                            the Route MUST be considered detached from the Gateway.

                            Support: Extended
                          format: int32
                          maximum: 65535
                          minimum: 1
                          type: integer
                        sectionName:
                          description: |-
                            SectionName is the name of a section within the target resource. In the
                            following resources, SectionName is interpreted as the following:

                            * Gateway: Listener name. When both Port (experimental) and SectionName
                            are specified, the name and port of the selected listener must match
                            both specified values.
                            * Service: Port name. When both Port (experimental) and SectionName
                            are specified, the name and port of the selected listener must match
                            both specified values.

                            Implementations MAY choose to support attaching Routes to other resources.
                            If that is the case, they MUST clearly document how SectionName is
                            interpreted.

                            When unspecified (empty string), this will reference the entire resource.
                            For the purpose of status, an attachment is considered successful if at
                            least one section in the parent resource accepts it. For example, Gateway
                            listeners can restrict which Routes can attach to them by Route kind,
                            namespace, or hostname. If 1 of 2 Gateway listeners accept attachment from
                            the referencing Route, the Route MUST be considered successfully
                            attached. If no Gateway listeners accept attachment from this Route, the
                            Route MUST be considered detached from the Gateway.

                            Support: Core
                          maxLength: 253
                          minLength: 1
                          pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                          type: string
                      required:
                      - name
                      type: object
                    conditions:
                      description: |-
                        Conditions describes the status of the Policy with respect to the given Ancestor.

                        <gateway:util:excludeFromCRD>

                        Notes for implementors:

                        Conditions are a listType `map`, which means that they function like a
                        map with a key of the `type` field _in the k8s apiserver_.

                        This means that implementations must obey some rules when updating this
                        section.

                        * Implementations MUST perform a read-modify-write cycle on this field
                          before modifying it. That is, when modifying this field, implementations
                          must be confident they have fetched the most recent version of this field,
                          and ensure that changes they make are on that recent version.
                        * Implementations MUST NOT remove or reorder Conditions that they are not
                          directly responsible for. For example, if an implementation sees a Condition
                          with type `special.io/SomeField`, it MUST NOT remove, change or update that
                          Condition.
                        * Implementations MUST always _merge_ changes into Conditions of the same Type,
                          rather than creating more than one Condition of the same Type.
                        * Implementations MUST always update the `observedGeneration` field of the
                          Condition to the `metadata.generation` of the Gateway at the time of update creation.
                        * If the `observedGeneration` of a Condition is _greater than_ the value the
                          implementation knows about, then it MUST NOT perform the update on that Condition,
                          but must wait for a future reconciliation and status update. (The assumption is that
                          the implementation's copy of the object is stale and an update will be re-triggered
                          if relevant.)

                        </gateway:util:excludeFromCRD>
                      items:
                        description: Condition contains details for one aspect of
                          the current state of this API Resource.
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
                            description: status of the condition, one of True, False,
                              Unknown.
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
                      maxItems: 8
                      minItems: 1
                      type: array
                      x-kubernetes-list-map-keys:
                      - type
                      x-kubernetes-list-type: map
                    controllerName:
                      description: |-
                        ControllerName is a domain/path string that indicates the name of the
                        controller that wrote this status. This corresponds with the
                        controllerName field on GatewayClass.

                        Example: "example.net/gateway-controller".

                        The format of this field is DOMAIN "/" PATH, where DOMAIN and PATH are
                        valid Kubernetes names
                        (https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#names).

                        Controllers MUST populate this field when writing status. Controllers should ensure that
                        entries to status populated with their ControllerName are cleaned up when they are no
                        longer necessary.
                      maxLength: 253
                      minLength: 1
                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*\/[A-Za-z0-9\/\-._~%!$&'()*+,;=:]+$
                      type: string
                  required:
                  - ancestorRef
                  - conditions
                  - controllerName
                  type: object
                maxItems: 16
                type: array
                x-kubernetes-list-type: atomic
            required:
            - ancestors
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
