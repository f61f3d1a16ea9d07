// Package streamcert makes and rotates the certificate of the delivery stream.
//
// Each certificate is self-signed and is its own authority, so no signing key
// is kept. It passes through three slots of one Secret, a period in each: next,
// current and previous. Proxies trust all three. They have thus had a period to
// learn a certificate before it is served, and a replica that is slow to see a
// rotation still shows one that they know.
package streamcert

import (
	"bytes"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"slices"
	"time"

	"lintel.dev/lintel/pkg/internal/delivery/wire"
)

const (
	// Period is the time between rotations.
	Period = 30 * 24 * time.Hour
	// lifetime leaves the current certificate valid for another period if its rotation is missed.
	lifetime = 3 * Period
	// backdating allows for clocks that are behind.
	backdating = time.Hour
)

// The ConfigMap, in the system namespace, in which the bundle is published.
const (
	BundleName = "lintel-stream-ca"
	BundleKey  = "ca.crt"
)

// The keys of the Secret.
const (
	currentCertificate  = "tls.crt"
	currentKey          = "tls.key"
	nextCertificate     = "next.crt"
	nextKey             = "next.key"
	previousCertificate = "previous.crt"
)

// Data is the content of the Secret.
type Data map[string][]byte

// Current returns the certificate to serve.
func (d Data) Current() (tls.Certificate, error) {
	return tls.X509KeyPair(d[currentCertificate], d[currentKey])
}

// Bundle returns the certificates that proxies must trust, as PEM.
func (d Data) Bundle() []byte {
	return slices.Concat(d[previousCertificate], d[currentCertificate], d[nextCertificate])
}

// pair is one slot.
type pair struct {
	certificate, key []byte
	// issued is zero unless the pair can be served now.
	issued time.Time
}

func (p pair) usable() bool { return !p.issued.IsZero() }

// Advance returns the data as it should be now, and when the next rotation is due. It replaces
// whatever is missing, broken or expired. published is the bundle that proxies are being given.
func Advance(data Data, published []byte, now time.Time) (Data, time.Time, error) {
	previous := data[previousCertificate]
	current := parse(data[currentCertificate], data[currentKey], now)
	next := parse(data[nextCertificate], data[nextKey], now)

	due := next.usable() && !now.Before(rotation(current, next)) && bytes.Contains(published, next.certificate)
	switch {
	case !current.usable():
		previous, current, next = nil, next, pair{}
	case due:
		previous, current, next = current.certificate, next, pair{}
	}
	for _, slot := range []*pair{&current, &next} {
		if !slot.usable() {
			var err error
			if *slot, err = issue(now); err != nil {
				return nil, time.Time{}, err
			}
		}
	}

	advanced := Data{currentCertificate: current.certificate, currentKey: current.key, nextCertificate: next.certificate, nextKey: next.key}
	if len(previous) > 0 {
		advanced[previousCertificate] = previous
	}
	return advanced, rotation(current, next), nil
}

// rotation returns when next takes over. After missed rotations current has less than a period left,
// and then gives way halfway through what remains.
func rotation(current, next pair) time.Time {
	overlap := current.issued.Add(lifetime).Sub(next.issued)
	return next.issued.Add(min(Period, overlap/2))
}

func parse(certificate, key []byte, now time.Time) pair {
	parsed, err := tls.X509KeyPair(certificate, key)
	if err != nil || parsed.Leaf.VerifyHostname(wire.ServerName) != nil {
		return pair{}
	}
	// One from the future was made under a wrong clock, and no proxy accepts it.
	if now.Before(parsed.Leaf.NotBefore) || !now.Before(parsed.Leaf.NotAfter) {
		return pair{}
	}
	return pair{certificate: certificate, key: key, issued: parsed.Leaf.NotBefore.Add(backdating)}
}

func issue(now time.Time) (pair, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return pair{}, err
	}
	template := &x509.Certificate{
		Subject:               pkix.Name{CommonName: "Lintel stream " + now.UTC().Format(time.RFC3339)},
		DNSNames:              []string{wire.ServerName},
		NotBefore:             now.Add(-backdating),
		NotAfter:              now.Add(lifetime),
		KeyUsage:              x509.KeyUsageDigitalSignature | x509.KeyUsageCertSign,
		ExtKeyUsage:           []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
		BasicConstraintsValid: true,
		IsCA:                  true,
		MaxPathLenZero:        true,
	}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	if err != nil {
		return pair{}, err
	}
	private, err := x509.MarshalPKCS8PrivateKey(key)
	if err != nil {
		return pair{}, err
	}
	return pair{
		certificate: pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate}),
		key:         pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: private}),
		issued:      now,
	}, nil
}
