package v1alpha1

import (
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
)

// RoutePolicy protects and tunes the HTTP routes of Gateways, routes and
// Ingresses in its own namespace. While it cannot be built, the routes that
// it would apply to answer 503.
//
// +genclient
// +genreconciler:krshapedlogic=false
// +k8s:deepcopy-gen:interfaces=k8s.io/apimachinery/pkg/runtime.Object
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:categories=gateway-api;lintel
// +kubebuilder:metadata:labels="app.kubernetes.io/name=lintel"
// +kubebuilder:metadata:labels="lintel.dev/scope=cluster"
// +kubebuilder:metadata:labels="gateway.networking.k8s.io/policy=Inherited"
type RoutePolicy struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec RoutePolicySpec `json:"spec"`
	// Status has an entry for each target, which says whether the policy took
	// effect there and what overrides it.
	// +optional
	Status gatewayv1.PolicyStatus `json:"status,omitzero"`
}

// RoutePolicyList is a list of RoutePolicies.
//
// +k8s:deepcopy-gen:interfaces=k8s.io/apimachinery/pkg/runtime.Object
// +kubebuilder:object:root=true
type RoutePolicyList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []RoutePolicy `json:"items"`
}

// RoutePolicySpec has one field for each feature. Where several policies reach
// a route, each feature comes whole from the one with the narrowest target (a
// rule, a route, a listener, a Gateway), and among equals from the oldest.
// A request must pass every protection that holds.
type RoutePolicySpec struct {
	// TargetRefs name Gateways, HTTPRoutes, GRPCRoutes and Ingresses. A
	// sectionName narrows a Gateway to a listener, and a route to a named rule.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=16
	TargetRefs []gatewayv1.LocalPolicyTargetReferenceWithSectionName `json:"targetRefs"`

	// IPRules admit clients by address.
	IPRules *IPRules `json:"ipRules,omitempty"`
	// BasicAuth asks for a user and password.
	BasicAuth *BasicAuth `json:"basicAuth,omitempty"`
	// ExternalAuth asks a service about each request.
	ExternalAuth *ExternalAuth `json:"externalAuth,omitempty"`
	// APIKey asks for a key in a header.
	APIKey *APIKey `json:"apiKey,omitempty"`
	// JWT asks for a signed bearer token.
	JWT *JWT `json:"jwt,omitempty"`
	// OIDC sends browsers to an OpenID Connect provider to log in.
	OIDC *OIDC `json:"oidc,omitempty"`
	// WAF runs ModSecurity rules, with Coraza.
	WAF *WAF `json:"waf,omitempty"`
	// RateLimit bounds the rate of each client's requests.
	RateLimit *RateLimit `json:"rateLimit,omitempty"`
	// BodyLimit is the largest request body, such as 10Mi. A larger one gets 413.
	// +kubebuilder:validation:XIntOrString
	// +kubebuilder:validation:Pattern=`^[0-9]{1,12}(Ki|Mi|Gi|k|M|G)?$`
	BodyLimit *resource.Quantity `json:"bodyLimit,omitempty"`
	// Compression compresses responses for the clients that accept it.
	Compression *Compression `json:"compression,omitempty"`
	// CircuitBreaker stops calling a backend that keeps failing.
	CircuitBreaker *CircuitBreaker `json:"circuitBreaker,omitempty"`
	// HealthCheck probes each endpoint, and sends no traffic to those that fail.
	HealthCheck *HealthCheck `json:"healthCheck,omitempty"`
}

// Reference names an object in the policy's namespace.
type Reference struct {
	// Name is the object's name.
	// +kubebuilder:validation:MinLength=1
	Name string `json:"name"`
}
