package dataplane

import (
	"bytes"
	"context"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"io"
	"net/http"
	"sync"
	"time"

	"go.uber.org/zap"
	"golang.org/x/crypto/ocsp"

	"lintel.dev/lintel/pkg/internal/exchange"
	"lintel.dev/lintel/pkg/internal/model"
)

const (
	ocspTimeout = 10 * time.Second
	ocspRetry   = time.Minute
	// ocspLifetime is assumed for an answer that states none.
	ocspLifetime = time.Hour
	maxOCSPReply = 64 << 10
)

// stapler keeps a certificate's revocation status fresh. Handshakes drive it and
// never wait for it.
type stapler struct {
	mu                   sync.Mutex
	stapled              *tls.Certificate
	validUntil, askAfter time.Time
}

func (s *stapler) staple(p *Proxy, pair *tls.Certificate) *tls.Certificate {
	if len(pair.Leaf.OCSPServer) == 0 || len(pair.Certificate) < 2 {
		return pair
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	now := time.Now()
	if now.After(s.askAfter) {
		s.askAfter = now.Add(ocspRetry)
		go s.refresh(p, pair)
	}
	if now.Before(s.validUntil) {
		return s.stapled
	}
	return pair
}

func (s *stapler) refresh(p *Proxy, pair *tls.Certificate) {
	status, err := p.askOCSP(pair)
	if err != nil {
		p.complaints.Warn("Cannot staple a revocation status", zap.Stringer("certificate", pair.Leaf.Subject), zap.Error(err))
		return
	}
	stapled := *pair
	stapled.OCSPStaple = status.Raw
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.stapled, s.validUntil = &stapled, status.NextUpdate; status.NextUpdate.IsZero() {
		s.validUntil = time.Now().Add(ocspLifetime)
	}
	s.askAfter = time.Now().Add(max(time.Until(s.validUntil)/2, ocspRetry))
}

// askOCSP goes through the guard on tenants' targets, since whoever supplies a
// certificate also names its responder.
func (p *Proxy) askOCSP(pair *tls.Certificate) (*ocsp.Response, error) {
	issuer, err := x509.ParseCertificate(pair.Certificate[1])
	if err != nil {
		return nil, err
	}
	question, err := ocsp.CreateRequest(pair.Leaf, issuer, nil)
	if err != nil {
		return nil, err
	}
	transport, err := p.upstream.NewTransport(model.Transport{ReadTimeout: ocspTimeout, TLS: &model.BackendTLS{SendName: true}}, nil)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(context.Background(), ocspTimeout)
	defer cancel()
	x := exchange.New(ctx, &exchange.Conn{}, nil)
	defer x.Release()
	x.Request.Method, x.Request.Target = http.MethodPost, []byte("/")
	x.Request.Body, x.Request.ContentLength = bytes.NewReader(question), int64(len(question))
	x.Request.Header.AddString("Content-Type", "application/ocsp-request")
	if err := x.Outbound.SetURL([]byte(pair.Leaf.OCSPServer[0])); err != nil {
		return nil, err
	}
	if transport.Direct(true).Serve(x); x.Err != nil {
		return nil, x.Err
	}
	if x.Response.Status != http.StatusOK || x.Response.Body == nil {
		return nil, fmt.Errorf("the responder answered %d", x.Response.Status)
	}
	answer, err := io.ReadAll(io.LimitReader(x.Response.Body, maxOCSPReply))
	if err != nil {
		return nil, err
	}
	return ocsp.ParseResponseForCert(answer, pair.Leaf, issuer)
}
