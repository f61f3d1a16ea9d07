package telemetry

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
)

const caKey = "ca.crt"

// credentials holds the last good TLS settings from one Secret. Polling it needs no right to list Secrets.
type credentials struct {
	name, version string
	config        *tls.Config
}

// load returns the Secret's settings. With an error it returns the last good ones from that Secret, or nil.
func (c *credentials) load(ctx context.Context, secrets corev1client.SecretInterface, name string) (*tls.Config, error) {
	if name != c.name {
		*c = credentials{name: name}
	}
	if name == "" {
		return nil, nil
	}
	ctx, cancel := context.WithTimeout(ctx, flushTimeout)
	defer cancel()
	secret, err := secrets.Get(ctx, name, metav1.GetOptions{})
	if err != nil || c.config != nil && secret.ResourceVersion == c.version {
		return c.config, err
	}
	config, err := clientTLS(secret)
	if err == nil {
		c.version, c.config = secret.ResourceVersion, config
	}
	return c.config, err
}

func clientTLS(secret *corev1.Secret) (*tls.Config, error) {
	config := &tls.Config{MinVersion: tls.VersionTLS12}
	if ca := secret.Data[caKey]; len(ca) > 0 {
		config.RootCAs = x509.NewCertPool()
		if !config.RootCAs.AppendCertsFromPEM(ca) {
			return nil, errors.New("ca.crt holds no PEM certificate")
		}
	}
	if certificate, key := secret.Data[corev1.TLSCertKey], secret.Data[corev1.TLSPrivateKeyKey]; len(certificate)+len(key) > 0 {
		pair, err := tls.X509KeyPair(certificate, key)
		if err != nil {
			return nil, fmt.Errorf("tls.crt and tls.key: %w", err)
		}
		config.Certificates = []tls.Certificate{pair}
	}
	if config.RootCAs == nil && config.Certificates == nil {
		return nil, errors.New("it needs ca.crt, or tls.crt and tls.key, or all three")
	}
	return config, nil
}
