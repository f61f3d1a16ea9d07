package clientcert

import (
	"errors"
	"fmt"
	"time"

	"lintel.dev/lintel/pkg/internal/exchange"
	"lintel.dev/lintel/pkg/internal/vars"
)

// recheckInterval is how long an outcome holds for a connection, which may
// outlive a certificate or a revocation list.
const recheckInterval = time.Minute

// identity is what one handler made of a connection's certificate.
type identity struct {
	by    *handler
	until time.Time
	// refusal is nil for a client that is admitted.
	refusal error
	// These are the values of the headers.
	outcome, subject, issuer, certificate []byte
}

type identityKey struct{}

var (
	anonymous = &identity{}
	none      = []byte("NONE")
	unasked   = &identity{outcome: none}
	missing   = &identity{outcome: none, refusal: errNoCertificate}

	subjectOf     = vars.Lookup("ssl_client_s_dn")
	issuerOf      = vars.Lookup("ssl_client_i_dn")
	certificateOf = vars.Lookup("ssl_client_escaped_cert")
)

func (h *handler) identify(x *exchange.Exchange) *identity {
	switch sent := len(x.Conn.TLS.PeerCertificates) > 0; {
	case !sent && h.Mode == Required:
		return missing
	case !sent, h.Mode == Off:
		return unasked
	}
	memo, _ := x.Conn.Memo.Load(identityKey{})
	if id, known := memo.(*identity); known && id.by == h && x.Start.Before(id.until) {
		x.Vars.Set(vars.ClientVerify, id.outcome)
		return id
	}
	id := h.verify(x)
	x.Conn.Memo.Store(identityKey{}, id)
	return id
}

func (h *handler) verify(x *exchange.Exchange) *identity {
	id := &identity{by: h, until: x.Start.Add(recheckInterval), outcome: []byte("SUCCESS")}
	if err := h.trust.verify(x.Conn.TLS.PeerCertificates, h.Intermediates, x.Start); err != nil {
		id.outcome = []byte("FAILED:" + err.Error())
		if untrusted := errors.Is(err, errUnknownIssuer) || errors.Is(err, errSelfSigned); !untrusted || h.Mode != AnyIssuer {
			id.refusal = fmt.Errorf("client certificate: %w", err)
		}
	}
	x.Vars.Set(vars.ClientVerify, id.outcome)
	// An error page must not take a refused certificate's word for who the client is.
	if id.refusal == nil {
		id.subject, id.issuer = subjectOf(nil, x), issuerOf(nil, x)
		if h.PassCertificate {
			id.certificate = certificateOf(nil, x)
		}
	}
	return id
}
