package model

import "time"

// Backend is a set of interchangeable endpoints. One that is referred to and
// does not exist has none.
type Backend struct {
	Group string `json:"group,omitempty"`
	// Name is unique, and Label is what logs and metrics show for it.
	Name  string `json:"name"`
	Label string `json:"label,omitempty"`
	// Service, as "name.namespace:port", is where a mesh would send the same requests.
	Service string `json:"service,omitempty"`
	// Endpoints are host:port pairs, sorted. A host that is a name is resolved
	// when dialled, and is subject to Settings.AllowLocalTargets.
	Endpoints []string `json:"endpoints,omitempty"`
	// Zones lists the endpoints that are meant for each zone. A proxy whose zone
	// is here uses only those.
	Zones map[string][]string `json:"zones,omitempty"`
	// Tenant subjects endpoints that are addresses to that setting too.
	Tenant      bool         `json:"tenant,omitempty"`
	Balancing   Balancing    `json:"balancing,omitzero"`
	HealthCheck *HealthCheck `json:"healthCheck,omitempty"`
}

// HealthCheck asks each endpoint for a path. One that fails is passed over, as
// long as another is left. Zero is the default in brackets.
type HealthCheck struct {
	// Path is asked for with GET; if it is empty, connecting is enough.
	Path string `json:"path,omitempty"`
	Host string `json:"host,omitempty"`
	// Protocol and TLS are as in a Transport; no certificate is shown or checked.
	Protocol BackendProtocol `json:"protocol,omitempty"`
	TLS      bool            `json:"tls,omitempty"`
	// Statuses are those of a healthy answer [any 2xx].
	Statuses []int `json:"statuses,omitempty"`
	// Interval is between checks [10 s], and Timeout bounds each [2 s].
	Interval time.Duration `json:"interval,omitempty"`
	Timeout  time.Duration `json:"timeout,omitempty"`
	// Failures in a row make an endpoint unhealthy [3], and Successes healthy [1].
	Failures  int `json:"failures,omitempty"`
	Successes int `json:"successes,omitempty"`
}

// Key implements Resource.
func (b *Backend) Key() Key { return Key{Kind: KindBackend, Group: b.Group, Name: b.Name} }

// Balancing picks an endpoint: by Cookie, else by Hash, else by EWMA, else in
// turn.
type Balancing struct {
	Cookie *CookieAffinity `json:"cookie,omitempty"`
	Hash   *HashBalancing  `json:"hash,omitempty"`
	// EWMA prefers the endpoints that have lately answered faster.
	EWMA bool `json:"ewma,omitempty"`
}

// HashBalancing sends equal keys to one endpoint, on a consistent ring.
type HashBalancing struct {
	Key Template `json:"key"`
	// SubsetSize, if set, makes the key pick a group of that many endpoints.
	SubsetSize int `json:"subsetSize,omitempty"`
}

// CookieAffinity pins a client to an endpoint by a cookie whose value is
// "key|Tag", as ingress-nginx writes it, so that sessions survive a migration.
type CookieAffinity struct {
	Name string `json:"name"`
	Tag  string `json:"tag"`
	// Persistent keys name one endpoint: they are the MD5 of the backend's
	// label and the endpoint. Other keys are looked up on a consistent ring.
	Persistent      bool `json:"persistent,omitempty"`
	ChangeOnFailure bool `json:"changeOnFailure,omitempty"`

	// Path defaults to that of the route's origin.
	Path     string         `json:"path,omitempty"`
	Domain   string         `json:"domain,omitempty"`
	Expires  *time.Duration `json:"expires,omitempty"`
	MaxAge   *time.Duration `json:"maxAge,omitempty"`
	SameSite string         `json:"sameSite,omitempty"`
	// ConditionalSameSite withholds SameSite=None from browsers that reject it.
	ConditionalSameSite bool `json:"conditionalSameSite,omitempty"`
	// Secure is implied on a TLS connection.
	Secure bool `json:"secure,omitempty"`
}
