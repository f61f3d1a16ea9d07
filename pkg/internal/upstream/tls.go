package upstream

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/url"
	"slices"

	"lintel.dev/lintel/pkg/internal/model"
	"lintel.dev/lintel/pkg/internal/revocation"
)

// tlsIdentity is equal for connections that can stand in for each other. It is
// empty for plain ones.
type tlsIdentity model.Hash

// tlsClient opens and checks TLS as one route asks.
type tlsClient struct {
	model.BackendTLS
	identity tlsIdentity
	base     *tls.Config
	roots    *x509.CertPool
	revoked  revocation.Lists
}

func newTLSClient(config model.BackendTLS, secrets Secrets, protocol model.BackendProtocol) (*tlsClient, error) {
	secret, err := optionalSecret(secrets, config.Secret)
	if err != nil {
		return nil, err
	}
	own, err := optionalSecret(secrets, cmp.Or(config.ClientSecret, config.Secret))
	if err != nil {
		return nil, err
	}
	client := &tlsClient{BackendTLS: config, base: &tls.Config{
		InsecureSkipVerify: true, //nolint:gosec // verify does it, since the name to check need not be the one sent
		MinVersion:         config.MinVersion,
		MaxVersion:         config.MaxVersion,
		CipherSuites:       config.CipherSuites,
	}}
	if protocol == model.BackendHTTP2 {
		client.base.NextProtos = []string{"h2"}
	}
	client.identity = tlsIdentity(model.HashOf(fmt.Appendf(nil, "%#v %q %q", config, model.Encode(secret).Hash, model.Encode(own).Hash)))
	if len(own.PrivateKey) > 0 {
		pair, err := tls.X509KeyPair(own.Certificate, own.PrivateKey)
		if err != nil {
			return nil, fmt.Errorf("the client certificate in %s: %w", own.Name, err)
		}
		client.base.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return &pair, nil }
	}
	if !config.Verify || config.Secret == "" {
		return client, nil
	}
	if client.roots = x509.NewCertPool(); !client.roots.AppendCertsFromPEM(secret.Authorities) {
		return nil, fmt.Errorf("%s has no authority to verify the backend with", secret.Name)
	}
	client.revoked, err = revocation.Parse(secret.Revocations)
	return client, err
}

func optionalSecret(secrets Secrets, name string) (*model.Secret, error) {
	if name == "" {
		return &model.Secret{}, nil
	}
	return secrets(name)
}

func (c *tlsClient) id() tlsIdentity {
	if c == nil {
		return ""
	}
	return c.identity
}

func (c *tlsClient) configFor(address string) *tls.Config {
	name := c.Name
	if name == "" {
		name, _, _ = net.SplitHostPort(address)
	}
	config := c.base.Clone()
	if c.SendName {
		config.ServerName = name
	}
	if c.Verify {
		config.VerifyConnection = func(state tls.ConnectionState) error { return c.verify(state.PeerCertificates, name) }
	}
	return config
}

func (c *tlsClient) verify(presented []*x509.Certificate, name string) error {
	options := x509.VerifyOptions{Roots: c.roots, Intermediates: x509.NewCertPool(), DNSName: name}
	for _, intermediate := range presented[1:] {
		options.Intermediates.AddCert(intermediate)
	}
	switch leaf := presented[0]; {
	case len(c.AltNames)+len(c.AltURIs) > 0:
		if options.DNSName = ""; !c.hasAltName(leaf) {
			return errors.New("the backend's certificate has none of the expected alternative names")
		}
	case len(leaf.DNSNames) == 0 && leaf.Subject.CommonName == name:
		options.DNSName = "" // like nginx, fall back on the common name
	}
	chains, err := presented[0].Verify(options)
	if err != nil {
		return err
	}
	const leafAndRoot = 2
	if !slices.ContainsFunc(chains, func(chain []*x509.Certificate) bool {
		return (c.VerifyDepth == 0 || len(chain)-leafAndRoot <= c.VerifyDepth) && c.revoked.Check(chain) == nil
	}) {
		return errors.New("the backend's certificate is revoked, or its chain is too long")
	}
	return nil
}

func (c *tlsClient) hasAltName(leaf *x509.Certificate) bool {
	return slices.ContainsFunc(c.AltNames, func(name string) bool { return leaf.VerifyHostname(name) == nil }) ||
		slices.ContainsFunc(leaf.URIs, func(uri *url.URL) bool { return slices.Contains(c.AltURIs, uri.String()) })
}
