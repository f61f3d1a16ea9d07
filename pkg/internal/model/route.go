package model

// Route says what happens to the requests that it matches.
type Route struct {
	Match  Match  `json:"match"`
	Origin Origin `json:"origin,omitzero"`
	// Nested routes are tried once this one has matched, and replace it.
	Nested []Route `json:"nested,omitempty"`
	// Internal routes answer 404 unless the proxy itself rerouted to them.
	Internal bool `json:"internal,omitempty"`
	// Closed, if set, is why the route answers 503. Nothing of it runs.
	Closed string `json:"closed,omitempty"`

	Filters []Filter `json:"filters,omitempty"`
	// Backends share the requests by weight, unless a filter picks one. If no
	// weight is set the first takes all. With none, a request that no filter
	// answered gets 404.
	Backends  []RouteBackend `json:"backends,omitempty"`
	Transport Transport      `json:"transport,omitzero"`
}

// RouteBackend is a route's use of a Backend.
type RouteBackend struct {
	Name    string   `json:"name"`
	Weight  uint32   `json:"weight,omitempty"`
	Filters []Filter `json:"filters,omitempty"`
	// Transport replaces that of the route.
	Transport *Transport `json:"transport,omitempty"`
	// Status, if set, answers this backend's share in its place.
	Status int `json:"status,omitempty"`
	// IssueCookie lets this route set the backend's affinity cookie. Every
	// route honours it.
	IssueCookie bool `json:"issueCookie,omitempty"`
}

// Origin names the rule that a route came from, for logs, metrics, variables
// and explanations. It plays no part in routing.
type Origin struct {
	Kind      string `json:"kind,omitempty"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name,omitempty"`
	// Field is the rule's place in its object, and Path its path as written.
	Field       string `json:"field,omitempty"`
	Path        string `json:"path,omitempty"`
	Service     string `json:"service,omitempty"`
	ServicePort string `json:"servicePort,omitempty"`
}

// Match holds if all of its parts do.
type Match struct {
	Path    PathMatch    `json:"path"`
	Method  string       `json:"method,omitempty"`
	Headers []ValueMatch `json:"headers,omitempty"`
	Query   []ValueMatch `json:"query,omitempty"`
}

// PathType says how a PathMatch compares.
type PathType string

// The ways to compare a path.
const (
	// PathExact takes the very path.
	PathExact PathType = "Exact"
	// PathSegments takes whole segments: /a matches /a and /a/b, not /ab.
	// With a final slash, /a/ matches only what starts with it.
	PathSegments PathType = "Segments"
	// PathPrefix takes characters: /a matches /ab too.
	PathPrefix PathType = "Prefix"
	// PathPattern searches for a Pattern, which brings its own anchors. Its
	// groups become the variables $1 to $9.
	PathPattern PathType = "Pattern"
	// PathNamed matches no path. A filter reroutes to it by its value.
	PathNamed PathType = "Named"
)

// PathMatch is compared with the decoded and normalised path.
type PathMatch struct {
	Type  PathType `json:"type"`
	Value string   `json:"value"`
	// IgnoreCase applies to patterns alone.
	IgnoreCase bool `json:"ignoreCase,omitempty"`
}

// ValueMatch requires a header or query parameter to equal Value or, if
// Pattern is set, to match it as a pattern.
type ValueMatch struct {
	Name    string `json:"name"`
	Value   string `json:"value"`
	Pattern bool   `json:"pattern,omitempty"`
}
