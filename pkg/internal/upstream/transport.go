package upstream

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"lintel.dev/lintel/pkg/internal/exchange"
	"lintel.dev/lintel/pkg/internal/model"
	"lintel.dev/lintel/pkg/internal/silence"
)

const (
	defaultConnectTimeout = 5 * time.Second
	defaultSilence        = time.Minute
	// responseHeadBytes is the least that a response's head may take.
	responseHeadBytes = 64 << 10
)

// Transport is a compiled model.Transport.
type Transport struct {
	model.Transport
	manager *Manager
	tls     *tlsClient
	carrier carrier
}

// carrier makes one attempt in one protocol. On success the exchange has the
// backend's response.
type carrier interface {
	carry(call call) error
}

// call is one attempt at one endpoint.
type call struct {
	*Transport
	x      *exchange.Exchange
	target *endpoint
	client *tlsClient
	// index is that of the attempt in x.Upstream.Attempts.
	index int
	reuse reusePolicy
	// deadline, by silence.Now, ends the attempt and its response; zero is none.
	deadline time.Duration
}

// within cuts a time-out to what is left of the attempt.
func (c *call) within(timeout time.Duration) time.Duration {
	if c.deadline == 0 {
		return timeout
	}
	return max(min(timeout, c.deadline-silence.Now()), time.Nanosecond)
}

// timeOut gives a connection the attempt's time-outs.
func (c *call) timeOut(socket *silence.Conn, watcher silence.Watcher) {
	socket.ReadTimeout, socket.ReadBy, socket.WriteTimeout, socket.Watcher = c.ReadTimeout, c.deadline, c.within(c.SendTimeout), watcher
}

func (c *call) attempt() *exchange.Attempt { return &c.x.Upstream.Attempts[c.index] }

// reusePolicy says how far an idle connection, which the backend may just have
// closed, is trusted.
type reusePolicy int

const (
	reuseChecked reusePolicy = iota
	// reuseOptimistic saves the check, for a request that can be sent again.
	reuseOptimistic
	reuseNever
)

// Secrets finds a secret of the model.
type Secrets func(name string) (*model.Secret, error)

// NewTransport compiles a transport.
func (m *Manager) NewTransport(config model.Transport, secrets Secrets) (*Transport, error) {
	config.ConnectTimeout = cmp.Or(config.ConnectTimeout, defaultConnectTimeout)
	config.SendTimeout = cmp.Or(config.SendTimeout, defaultSilence)
	config.ReadTimeout = cmp.Or(config.ReadTimeout, defaultSilence)
	config.ResponseHeaderBytes = max(config.ResponseHeaderBytes, responseHeadBytes)
	t := &Transport{Transport: config, manager: m}
	switch config.Protocol {
	case model.BackendHTTP11, model.BackendHTTP10:
		t.carrier = http1Carrier{}
	case model.BackendHTTP2:
		t.carrier = http2Carrier{}
	case model.BackendFastCGI:
		t.carrier = newFastCGICarrier(config.FastCGI)
	default:
		return nil, fmt.Errorf("this proxy does not know the backend protocol %q; upgrade it", config.Protocol)
	}
	if config.TLS == nil {
		return t, nil
	}
	var err error
	t.tls, err = newTLSClient(*config.TLS, secrets, config.Protocol)
	return t, err
}

// streams reports whether the request's body is sent as it arrives.
func (t *Transport) streams(request *exchange.Request) bool {
	switch t.Protocol {
	case model.BackendHTTP2:
		return !strings.HasPrefix(request.Proto, "HTTP/1.")
	case model.BackendHTTP11:
		return t.StreamRequest
	default: // these must state the length first
		return t.StreamRequest && request.ContentLength >= 0
	}
}
