// Package chain downloads the intermediate certificates that a TLS Secret lacks.
package chain

import (
	"bytes"
	"context"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/cache"
	"k8s.io/client-go/util/cert"

	"lintel.dev/lintel/pkg/internal/tenant"
)

const (
	// timeout is for a whole chain, and short since the certificate's host waits for it.
	timeout      = 5 * time.Second
	maxDownloads = 4
	maxBytes     = 64 << 10

	// Many certificates share few issuers, so each is downloaded seldom, and a failure is remembered too.
	cachedIssuers   = 256
	issuerLifetime  = 24 * time.Hour
	failureLifetime = 30 * time.Second
)

// Completer follows the issuer URLs in certificates. It is safe for concurrent use.
type Completer struct {
	client *http.Client
	cache  *cache.LRUExpireCache
}

type download struct {
	issuer *x509.Certificate
	err    error
}

// New returns a Completer. A tenant writes the URLs, so they may lead to loopback and link-local addresses only if allowed.
func New(allowLocal bool) *Completer {
	var dialer net.Dialer
	if !allowLocal {
		dialer.Control = tenant.RefuseLocal
	}
	return &Completer{
		client: &http.Client{Transport: &http.Transport{DialContext: dialer.DialContext, DisableKeepAlives: true}},
		cache:  cache.NewLRUExpireCache(cachedIssuers),
	}
}

// Complete appends to tls.crt the issuers up to, but without, the root. After an error it has those that were found.
func (c *Completer) Complete(ctx context.Context, secret *corev1.Secret) error {
	held, err := cert.ParseCertsPEM(secret.Data[corev1.TLSCertKey])
	if err != nil {
		return nil // It is not a TLS Secret, or a broken one that translation reports.
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()

	last := held[len(held)-1]
	for range maxDownloads {
		if len(last.IssuingCertificateURL) == 0 || isRoot(last) || issuedByKnownRoot(last) {
			return nil
		}
		url := last.IssuingCertificateURL[0]
		issuer, err := c.issuer(ctx, url)
		if err == nil {
			err = last.CheckSignatureFrom(issuer)
		}
		if err != nil {
			return fmt.Errorf("completing the chain of tls.crt from %q: %w", url, err)
		}
		if isRoot(issuer) {
			return nil
		}
		encoded := pem.EncodeToMemory(&pem.Block{Type: cert.CertificateBlockType, Bytes: issuer.Raw})
		secret.Data[corev1.TLSCertKey] = slices.Concat(secret.Data[corev1.TLSCertKey], []byte("\n"), encoded)
		last = issuer
	}
	return nil
}

func isRoot(certificate *x509.Certificate) bool {
	return bytes.Equal(certificate.RawIssuer, certificate.RawSubject)
}

func issuedByKnownRoot(certificate *x509.Certificate) bool {
	_, err := certificate.Verify(x509.VerifyOptions{KeyUsages: []x509.ExtKeyUsage{x509.ExtKeyUsageAny}})
	return err == nil
}

func (c *Completer) issuer(ctx context.Context, url string) (*x509.Certificate, error) {
	if cached, found := c.cache.Get(url); found {
		return cached.(download).issuer, cached.(download).err
	}
	issuer, err := c.download(ctx, url)
	lifetime := issuerLifetime
	if err != nil {
		lifetime = failureLifetime
	}
	c.cache.Add(url, download{issuer, err}, lifetime)
	return issuer, err
}

func (c *Completer) download(ctx context.Context, url string) (*x509.Certificate, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return nil, err
	}
	response, err := c.client.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("status %d", response.StatusCode)
	}
	der, err := io.ReadAll(http.MaxBytesReader(nil, response.Body, maxBytes))
	if err != nil {
		return nil, err
	}
	return x509.ParseCertificate(der)
}
