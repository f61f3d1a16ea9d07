// Package linkerd knows Linkerd's names, and reads from a pod what it really has of the mesh.
package linkerd

// The objects that the control plane reads, and their keys.
const (
	TrustRootsConfigMap = "linkerd-identity-trust-roots"
	BundleKey           = "ca-bundle.crt"
	IssuerSecret        = "linkerd-identity-issuer"
	ConfigConfigMap     = "linkerd-config"
	ValuesKey           = "values"
	AnchorsValue        = "identityTrustAnchorsPEM"
)

// The components of the control plane, as ComponentLabel names them.
const (
	Identity    = "identity"
	Injector    = "proxy-injector"
	Destination = "destination"
)

// The marks on namespaces and pods.
const (
	InjectAnnotation          = "linkerd.io/inject"
	ProxyVersionAnnotation    = "linkerd.io/proxy-version"
	VersionOverrideAnnotation = "config.linkerd.io/proxy-version"

	ComponentLabel    = "linkerd.io/control-plane-component"
	ControlPlaneLabel = "linkerd.io/control-plane-ns"
	CNILabel          = "linkerd.io/cni-resource"
	WebhooksLabel     = "config.linkerd.io/admission-webhooks"
)

// The values of InjectAnnotation. WebhooksLabel takes Disabled too.
const (
	Enabled  = "enabled"
	Ingress  = "ingress"
	Disabled = "disabled"
)

// The proxy's container, and the variable that gives it its anchors.
const (
	ProxyContainer  = "linkerd-proxy"
	AnchorsVariable = "LINKERD2_PROXY_IDENTITY_TRUST_ANCHORS"
)
