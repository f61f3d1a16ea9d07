package identity

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/sha256"
	"crypto/x509"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/go-jose/go-jose/v4"
	"k8s.io/client-go/util/keyutil"
)

var errKeyType = errors.New("the key is not ECDSA on P-256")

// Key is a site's private key. It never leaves the site.
type Key struct {
	private *ecdsa.PrivateKey
	public  PublicKey
	pem     []byte
}

// PublicKey is in PKIX DER, as a Site records it.
type PublicKey []byte

// NewKey returns a random key.
func NewKey() (*Key, error) {
	pem, err := keyutil.MakeEllipticPrivateKeyPEM()
	if err != nil {
		return nil, err
	}
	return parseKey(pem)
}

func parseKey(pem []byte) (*Key, error) {
	parsed, err := keyutil.ParsePrivateKeyPEM(pem)
	if err != nil {
		return nil, err
	}
	private, ok := parsed.(*ecdsa.PrivateKey)
	if !ok || private.Curve != elliptic.P256() {
		return nil, errKeyType
	}
	public, err := x509.MarshalPKIXPublicKey(private.Public())
	return &Key{private: private, public: public, pem: pem}, err
}

// String keeps the key out of logs.
func (k *Key) String() string { return "key " + k.public.Fingerprint() }

// Public returns the public half.
func (k *Key) Public() PublicKey { return k.public }

// Sign returns a signature for Verify.
func (k *Key) Sign(message []byte) ([]byte, error) {
	digest := sha256.Sum256(message)
	return ecdsa.SignASN1(rand.Reader, k.private, digest[:])
}

// Fingerprint names a key. That of no key is "".
func (p PublicKey) Fingerprint() string {
	if len(p) == 0 {
		return ""
	}
	digest := sha256.Sum256(p)
	return hex.EncodeToString(digest[:16])
}

func (p PublicKey) parse() (*ecdsa.PublicKey, error) {
	parsed, err := x509.ParsePKIXPublicKey(p)
	if err != nil {
		return nil, err
	}
	if public, ok := parsed.(*ecdsa.PublicKey); ok && public.Curve == elliptic.P256() {
		return public, nil
	}
	return nil, errKeyType
}

// Verify reports whether the private half signed message.
func (p PublicKey) Verify(message, signature []byte) bool {
	public, err := p.parse()
	digest := sha256.Sum256(message)
	return err == nil && ecdsa.VerifyASN1(public, digest[:], signature)
}

// Token is a ServiceAccount's.
type Token struct {
	Value   string    `json:"token"`
	Expires time.Time `json:"expires"`
}

// Seal encrypts a token as a JWE, so that only the holder of the private half can use it.
func (p PublicKey) Seal(token Token) (string, error) {
	public, err := p.parse()
	if err != nil {
		return "", err
	}
	encrypter, err := jose.NewEncrypter(jose.A256GCM, jose.Recipient{Algorithm: jose.ECDH_ES, Key: public}, nil)
	if err != nil {
		return "", err
	}
	plain, err := json.Marshal(token)
	if err != nil {
		return "", err
	}
	sealed, err := encrypter.Encrypt(plain)
	if err != nil {
		return "", err
	}
	return sealed.CompactSerialize()
}

// Open undoes Seal.
func (k *Key) Open(sealed string) (Token, error) {
	var token Token
	parsed, err := jose.ParseEncryptedCompact(sealed, []jose.KeyAlgorithm{jose.ECDH_ES}, []jose.ContentEncryption{jose.A256GCM})
	if err != nil {
		return token, fmt.Errorf("reading a sealed token: %w", err)
	}
	plain, err := parsed.Decrypt(k.private)
	if err != nil {
		return token, fmt.Errorf("opening a sealed token: %w", err)
	}
	return token, json.Unmarshal(plain, &token)
}
