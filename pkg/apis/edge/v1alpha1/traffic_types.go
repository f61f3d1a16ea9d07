package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// WAF starts from ModSecurity's recommended settings.
type WAF struct {
	// Mode is Block, the default, or Detect, which only logs.
	Mode WAFMode `json:"mode,omitempty"`
	// CoreRules adds the OWASP core rule set. The default is true.
	CoreRules *bool `json:"coreRules,omitempty"`
	// Rules are ModSecurity directives, which run before the core rules. They
	// get no files, programs or network.
	Rules string `json:"rules,omitempty"`
}

// WAFMode says what a matching rule does.
// +kubebuilder:validation:Enum=Block;Detect
type WAFMode string

// The modes of a WAF.
const (
	WAFBlock  WAFMode = "Block"
	WAFDetect WAFMode = "Detect"
)

// RateLimit counts the requests to all of the policy's routes together. One
// that is over a limit gets 429, and is not counted.
type RateLimit struct {
	// Limits must all be kept.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=8
	Limits []Limit `json:"limits"`
	// Redis makes all proxies share the counts. Without it each counts for itself.
	Redis *Redis `json:"redis,omitempty"`
}

// Limit is a steady rate for each client. Clients are told apart by address,
// unless Header or Claim is set. Requests that lack that share one allowance.
type Limit struct {
	// Requests are admitted in each Per.
	// +kubebuilder:validation:Minimum=1
	Requests int32 `json:"requests"`
	// Per is from 1s to 24h. The default is 1s.
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:Pattern=`^([0-9]{1,5}(\.[0-9]{1,9})?(ns|us|ms|s|m|h)){1,4}$`
	Per *metav1.Duration `json:"per,omitempty"`
	// Burst is how many are admitted at once. The default is Requests.
	// +kubebuilder:validation:Minimum=1
	Burst *int32 `json:"burst,omitempty"`
	// Header tells clients apart by a header, which they are free to choose.
	Header string `json:"header,omitempty"`
	// Claim tells clients apart by a claim from jwt, oidc or apiKey. Such a limit
	// counts only requests that were authenticated.
	Claim string `json:"claim,omitempty"`
}

// Redis is a server, of version 5 or later, that holds the counts.
type Redis struct {
	// Address is host:port.
	Address string `json:"address"`
	// SecretRef names a Secret with the key "password", and "username" if needed.
	SecretRef *Reference `json:"secretRef,omitempty"`
	// TLS encrypts the connection, and checks the server's certificate.
	TLS bool `json:"tls,omitempty"`
	// CARef names a ConfigMap whose key "ca.crt" replaces the system's authorities.
	CARef *Reference `json:"caRef,omitempty"`
	// Timeout is the longest that a request waits for Redis. The default is 250ms.
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:Pattern=`^([0-9]{1,5}(\.[0-9]{1,9})?(ns|us|ms|s|m|h)){1,4}$`
	Timeout *metav1.Duration `json:"timeout,omitempty"`
	// OnFailure is what happens while Redis is down: Local, the default, has each
	// proxy count for itself, Allow admits all, and Deny answers 503.
	OnFailure RedisFailureMode `json:"onFailure,omitempty"`
}

// RedisFailureMode is what happens while Redis is down.
// +kubebuilder:validation:Enum=Local;Allow;Deny
type RedisFailureMode string

// The choices for when Redis is down.
const (
	RedisFailureLocal RedisFailureMode = "Local"
	RedisFailureAllow RedisFailureMode = "Allow"
	RedisFailureDeny  RedisFailureMode = "Deny"
)

// Compression offers Brotli and gzip.
type Compression struct {
	// Types are the media types to compress. The default is HTML, CSS,
	// JavaScript, JSON, XML, SVG and plain text.
	Types []string `json:"types,omitempty"`
	// MinBytes is the shortest response to compress. The default is 256.
	// +kubebuilder:validation:Minimum=0
	MinBytes *int32 `json:"minBytes,omitempty"`
}

// CircuitBreaker answers 503 in place of a backend, on each proxy by itself.
type CircuitBreaker struct {
	// Failures is how many answers of 500 or above, in a row, open the circuit. The default is 5.
	// +kubebuilder:validation:Minimum=1
	Failures *int32 `json:"failures,omitempty"`
	// OpenFor is the wait before one request may try again. The default is 10s.
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:Pattern=`^([0-9]{1,5}(\.[0-9]{1,9})?(ns|us|ms|s|m|h)){1,4}$`
	OpenFor *metav1.Duration `json:"openFor,omitempty"`
	// MaxPending, if set, bounds the requests that wait for the backend's answer.
	// +kubebuilder:validation:Minimum=0
	MaxPending int32 `json:"maxPending,omitempty"`
}

// HealthCheck has each proxy send each endpoint a GET, which must get a 2xx.
// If all endpoints fail, all are used.
type HealthCheck struct {
	// Path is what is asked for.
	Path string `json:"path"`
	// Interval is the time between probes, 1s or more. The default is 10s.
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:Pattern=`^([0-9]{1,5}(\.[0-9]{1,9})?(ns|us|ms|s|m|h)){1,4}$`
	Interval *metav1.Duration `json:"interval,omitempty"`
	// Timeout is the longest wait for an answer. The default is 2s.
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:Pattern=`^([0-9]{1,5}(\.[0-9]{1,9})?(ns|us|ms|s|m|h)){1,4}$`
	Timeout *metav1.Duration `json:"timeout,omitempty"`
	// Failures in a row take an endpoint out. The default is 3.
	// +kubebuilder:validation:Minimum=1
	Failures *int32 `json:"failures,omitempty"`
	// Successes in a row bring it back. The default is 1.
	// +kubebuilder:validation:Minimum=1
	Successes *int32 `json:"successes,omitempty"`
}
