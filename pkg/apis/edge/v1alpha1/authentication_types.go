package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// IPRules hold addresses and CIDR ranges. A refused client gets 403.
type IPRules struct {
	// Deny refuses these clients, even if Allow has them.
	Deny []string `json:"deny,omitempty"`
	// Allow, if set, refuses all other clients.
	Allow []string `json:"allow,omitempty"`
}

// BasicAuth is HTTP basic authentication. The backend does not get the password.
type BasicAuth struct {
	// SecretRef names a Secret whose key "auth" is an htpasswd file.
	SecretRef Reference `json:"secretRef"`
	// Realm is shown in the challenge. The default is "Restricted".
	Realm string `json:"realm,omitempty"`
}

// ExternalAuth sends a service a GET with the request's headers, X-Original-URL
// and X-Original-Method. 2xx admits, 401 and 403 go to the client, and all else is a 500.
type ExternalAuth struct {
	// URL is the service's. The certificate of an https one is checked.
	URL string `json:"url"`
	// CARef names a ConfigMap whose key "ca.crt" replaces the system's authorities.
	CARef *Reference `json:"caRef,omitempty"`
	// ResponseHeaders reach the backend from the service's reply, and never from the client.
	ResponseHeaders []string `json:"responseHeaders,omitempty"`
	// Timeout is the longest wait for the service. The default is 5s.
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:Pattern=`^([0-9]{1,5}(\.[0-9]{1,9})?(ns|us|ms|s|m|h)){1,4}$`
	Timeout *metav1.Duration `json:"timeout,omitempty"`
}

// APIKey admits the holders of keys. The backend does not get the key.
type APIKey struct {
	// SecretRef names a Secret with an entry for each client: its name, and a
	// key of 16 characters or more. The name is the claim "sub".
	SecretRef Reference `json:"secretRef"`
	// Header carries the key. The default is X-API-Key.
	Header string `json:"header,omitempty"`
	// ClientHeader, if set, tells the backend the client's name.
	ClientHeader string `json:"clientHeader,omitempty"`
}

// JWT admits a request whose Authorization header has a bearer token that is
// signed by one of the keys and has not expired. Others get 401.
type JWT struct {
	// Issuer must be the token's "iss".
	Issuer string `json:"issuer"`
	// Audiences must include one of the token's "aud".
	// +kubebuilder:validation:MinItems=1
	Audiences []string `json:"audiences"`
	// JWKS says where the public keys are.
	JWKS JWKS `json:"jwks"`
	// Algorithms are those accepted, of RS, PS and ES at 256, 384 and 512, and
	// EdDSA. The default is RS256 and ES256.
	Algorithms []string `json:"algorithms,omitempty"`
	// ClaimHeaders tell the backend some of the token's claims.
	ClaimHeaders []ClaimHeader `json:"claimHeaders,omitempty"`
}

// JWKS is a JSON Web Key Set: either a URL or a ConfigMap.
type JWKS struct {
	// URL is fetched every five minutes, and when a token names an unknown key.
	// While no keys have been fetched, requests get 503.
	URL string `json:"url,omitempty"`
	// CARef names a ConfigMap whose key "ca.crt" replaces the system's authorities.
	CARef *Reference `json:"caRef,omitempty"`
	// ConfigMapRef names a ConfigMap whose key "jwks" is the set.
	ConfigMapRef *Reference `json:"configMapRef,omitempty"`
}

// ClaimHeader sends a claim to the backend. A client's own header of that name is removed.
type ClaimHeader struct {
	// Claim is a name, or a path with dots into nested claims. A list is sent with commas.
	Claim string `json:"claim"`
	// Header is the name that the backend gets it under.
	Header string `json:"header"`
}

// OIDC logs users in by the authorization code flow with PKCE. The session is
// an encrypted cookie, good on every proxy until the ID token expires.
type OIDC struct {
	// Issuer is the provider's URL, under which its configuration is discovered.
	Issuer string `json:"issuer"`
	// CARef names a ConfigMap whose key "ca.crt" replaces the system's authorities.
	CARef *Reference `json:"caRef,omitempty"`
	// ClientID is the application's name at the provider.
	ClientID string `json:"clientID"`
	// SecretRef names a Secret with the keys "client-secret", and "session-key"
	// of 32 random bytes or more. Changing either ends all sessions.
	SecretRef Reference `json:"secretRef"`
	// Scopes are asked for beside openid. The default is profile and email.
	Scopes []string `json:"scopes,omitempty"`
	// CallbackPath is where the provider sends users back to. A route under this
	// policy must match it. The default is /oauth2/callback.
	CallbackPath string `json:"callbackPath,omitempty"`
	// LogoutPath ends the session. The default is /oauth2/logout.
	LogoutPath string `json:"logoutPath,omitempty"`
	// ClaimHeaders tell the backend some of the ID token's claims.
	ClaimHeaders []ClaimHeader `json:"claimHeaders,omitempty"`
}
