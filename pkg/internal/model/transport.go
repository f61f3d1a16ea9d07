package model

import "time"

// BackendProtocol is how a backend is spoken to.
type BackendProtocol string

// The protocols of backends. The empty one is HTTP/1.1.
const (
	BackendHTTP11  BackendProtocol = ""
	BackendHTTP10  BackendProtocol = "HTTP/1.0"
	BackendHTTP2   BackendProtocol = "HTTP/2"
	BackendFastCGI BackendProtocol = "FastCGI"
)

// Transport says how a request is carried to a backend. A time-out of zero is
// its default: 5 s to connect, and 60 s of silence either way.
type Transport struct {
	Protocol BackendProtocol `json:"protocol,omitempty"`
	TLS      *BackendTLS     `json:"tls,omitempty"`
	FastCGI  *FastCGI        `json:"fastCGI,omitempty"`

	ConnectTimeout time.Duration `json:"connectTimeout,omitempty"`
	SendTimeout    time.Duration `json:"sendTimeout,omitempty"`
	ReadTimeout    time.Duration `json:"readTimeout,omitempty"`
	// TotalTimeout bounds all attempts together and AttemptTimeout each, to the
	// end of the response; zero is no bound.
	TotalTimeout   time.Duration `json:"totalTimeout,omitempty"`
	AttemptTimeout time.Duration `json:"attemptTimeout,omitempty"`
	Retry          Retry         `json:"retry,omitzero"`

	// StreamRequest sends the body as it arrives, which rules out a retry once
	// sending began. Otherwise it is collected first. HTTP/2 always streams.
	StreamRequest bool `json:"streamRequest,omitempty"`
	// RequestMemory is how much of a collected body stays off the disk. It is
	// a floor: the proxy keeps at least 64 KiB in memory.
	RequestMemory int64 `json:"requestMemory,omitempty"`
	// BufferResponse reads ahead of a slow client, into memory and then up to
	// ResponseDisk bytes of disk. X-Accel-Buffering overrides it.
	BufferResponse bool  `json:"bufferResponse,omitempty"`
	ResponseDisk   int64 `json:"responseDisk,omitempty"`
	// ResponseHeaderBytes raises the limit on a response's head above 64 KiB.
	ResponseHeaderBytes int `json:"responseHeaderBytes,omitempty"`
	// Keepalive overrides the fields of Settings.Keepalive that it sets.
	Keepalive Keepalive `json:"keepalive,omitzero"`
}

// BackendTLS says how a backend's TLS is opened and checked. Connections are
// shared only between routes on which all of it is equal.
type BackendTLS struct {
	// FollowClient uses TLS only for requests that came over TLS.
	FollowClient bool `json:"followClient,omitempty"`
	// Secret may hold a client certificate, and authorities for Verify. Without
	// one, the system's authorities are trusted.
	Secret string `json:"secret,omitempty"`
	// ClientSecret, if set, has the client certificate in place of Secret.
	ClientSecret string `json:"clientSecret,omitempty"`
	// AltNames and AltURIs, if there are any, are verified in place of Name: the
	// certificate must have one of them.
	AltNames []string `json:"altNames,omitempty"`
	AltURIs  []string `json:"altURIs,omitempty"`
	// Verify checks the chain, of at most VerifyDepth intermediates, and Name.
	Verify      bool `json:"verify,omitempty"`
	VerifyDepth int  `json:"verifyDepth,omitempty"`
	// Name is also sent as the server name if SendName is set. Empty is the
	// name that was dialled, if it was one.
	Name         string   `json:"name,omitempty"`
	SendName     bool     `json:"sendName,omitempty"`
	MinVersion   uint16   `json:"minVersion,omitempty"`
	MaxVersion   uint16   `json:"maxVersion,omitempty"`
	CipherSuites []uint16 `json:"cipherSuites,omitempty"`
}

// FastCGI adds to the standard CGI parameters.
type FastCGI struct {
	// Index completes the script name of a path that ends in a slash.
	Index  string       `json:"index,omitempty"`
	Params []NamedValue `json:"params,omitempty"`
}

// Retry says when a failed attempt is followed by another. The zero value
// never retries.
type Retry struct {
	OnError         bool  `json:"onError,omitempty"`
	OnTimeout       bool  `json:"onTimeout,omitempty"`
	OnInvalidHeader bool  `json:"onInvalidHeader,omitempty"`
	OnStatus        []int `json:"onStatus,omitempty"`
	// NonIdempotent lets POST, PATCH and LOCK be sent a second time.
	NonIdempotent bool `json:"nonIdempotent,omitempty"`
	// Tries counts the first attempt. Zero is one for each endpoint, and three
	// at least.
	Tries int `json:"tries,omitempty"`
	// Backoff is the wait between attempts.
	Backoff time.Duration `json:"backoff,omitempty"`
	// Window is the time after which no new attempt starts; zero is no limit.
	Window time.Duration `json:"window,omitempty"`
}

// Keepalive bounds the reuse of backend connections. Zero is no bound, but for
// Idle, whose default is 320, and Timeout, whose default is 60 s.
type Keepalive struct {
	Disabled bool `json:"disabled,omitempty"`
	// Idle is the number of unused connections kept for each endpoint.
	Idle     int           `json:"idle,omitempty"`
	Requests int           `json:"requests,omitempty"`
	Age      time.Duration `json:"age,omitempty"`
	Timeout  time.Duration `json:"timeout,omitempty"`
}
