// Package clientcert checks a client's certificate on every request, against
// the authorities of the host that the request is for. The handshake only asks
// for the certificate, so which host it was made for decides nothing.
package clientcert

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"lintel.dev/lintel/pkg/internal/exchange"
	"lintel.dev/lintel/pkg/internal/filter"
	"lintel.dev/lintel/pkg/internal/model"
	"lintel.dev/lintel/pkg/internal/pattern"
)

// Mode says which clients are admitted.
type Mode string

// The modes. Only Nobody concerns requests that came without TLS.
const (
	// Required admits a client with a good certificate.
	Required Mode = "required"
	// Optional also admits one with no certificate.
	Optional Mode = "optional"
	// AnyIssuer also admits one whose issuer is not trusted.
	AnyIssuer Mode = "anyIssuer"
	// Off admits all, and tells the backend that there was no certificate.
	Off Mode = "off"
	// Nobody is for a host whose authorities are missing.
	Nobody Mode = "nobody"
)

// Config is a host's policy. Backends learn the outcome in ssl-client-* headers.
type Config struct {
	Mode Mode `json:"mode"`
	// Secret holds the authorities, and their revocation lists if any.
	Secret string `json:"secret,omitempty"`
	// Intermediates is the most that may stand between a certificate and its root.
	Intermediates int `json:"intermediates,omitempty"`
	// Subject, if set, must be found in the subject's name, with or without TLS.
	Subject *model.Pattern `json:"subject,omitempty"`
	// ErrorPage replaces the 400 for a missing or bad certificate: a path or a
	// route's @name is served in place of the request, and a URL is redirected to.
	ErrorPage string `json:"errorPage,omitempty"`
	// PassCertificate sends the backend the whole certificate too.
	PassCertificate bool `json:"passCertificate,omitempty"`
}

// Kind implements filter.Config.
func (Config) Kind() string { return "clientcert" }

var (
	errNoAuthorities = errors.New("the host's client certificate authorities are missing")
	errMisdirected   = errors.New("the TLS handshake was made for another host")
	errNoCertificate = errors.New("the client sent no certificate")
	errSubject       = errors.New("the client certificate's subject does not match")
)

// trustKey lets hosts with the same authorities share their parsed form.
type trustKey struct{ authorities, revocations [sha256.Size]byte }

// Build implements filter.Config.
func (c Config) Build(env filter.Env, next exchange.Handler) (exchange.Handler, error) {
	if c.Mode == Nobody {
		return exchange.HandlerFunc(func(x *exchange.Exchange) { x.Fail(http.StatusForbidden, errNoAuthorities) }), nil
	}
	if !slices.Contains([]Mode{Required, Optional, AnyIssuer, Off}, c.Mode) {
		return nil, fmt.Errorf("unknown mode %q", c.Mode)
	}
	secret, err := env.Secret(c.Secret)
	if err != nil {
		return nil, err
	}
	h := &handler{Config: c, next: next}
	h.trust, err = filter.Shared(env, trustKey{sha256.Sum256(secret.Authorities), sha256.Sum256(secret.Revocations)},
		func() (*Trust, error) { return ParseTrust(secret.Authorities, secret.Revocations) })
	if err == nil && c.Subject != nil {
		h.subject, err = pattern.Compile(*c.Subject)
	}
	return h, err
}

type handler struct {
	Config
	trust   *Trust
	subject *pattern.Pattern
	next    exchange.Handler
}

func (h *handler) Serve(x *exchange.Exchange) {
	id := anonymous
	if state := x.Conn.TLS; state != nil {
		if h.Mode != Off && state.ServerName != "" && !exchange.EqualFold(state.ServerName, x.Request.Host) {
			x.Fail(http.StatusMisdirectedRequest, errMisdirected)
			return
		}
		id = h.identify(x)
	}
	if id.refusal != nil && !h.divert(x, id.refusal) {
		return
	}
	if !h.matchesSubject(id) {
		x.Fail(http.StatusForbidden, errSubject)
		return
	}
	vouch(x, "ssl-client-verify", id.outcome)
	vouch(x, "ssl-client-subject-dn", id.subject)
	vouch(x, "ssl-client-issuer-dn", id.issuer)
	vouch(x, "ssl-client-cert", id.certificate)
	h.next.Serve(x)
}

func (h *handler) matchesSubject(id *identity) bool {
	if h.subject == nil {
		return true
	}
	found, _ := h.subject.Match(id.subject)
	return found
}

// divert refuses a request. It reports whether the request lives on as one for
// the error page. For a path it keeps nothing of what the client asked for.
func (h *handler) divert(x *exchange.Exchange, cause error) bool {
	x.Err = cause
	switch {
	case h.ErrorPage == "":
		x.Refuse(http.StatusBadRequest)
	case strings.HasPrefix(h.ErrorPage, "@"):
		x.RerouteTo(h.ErrorPage)
		return true
	case !strings.HasPrefix(h.ErrorPage, "/"):
		x.Redirect(http.StatusFound, []byte(h.ErrorPage))
	case x.SetURI([]byte(h.ErrorPage)) != nil:
		x.Refuse(http.StatusBadRequest)
	default:
		if x.Request.Method != http.MethodHead {
			x.Request.Method = http.MethodGet
		}
		x.Request.DropBody()
		x.Request.Header.Del("Upgrade")
		x.Internal = true
		return true
	}
	return false
}

// vouch sets a header that no client may set. It goes into the request too, for
// the calls that copy that, such as a mirror's.
func vouch(x *exchange.Exchange, name string, value []byte) {
	x.Request.Header.DelLookalikes(name)
	x.Request.Header.Del(name)
	if len(value) > 0 {
		x.Request.Header.Add(name, value)
	}
	x.Outbound.Header.Set(name, value)
}
