package oidc

import (
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"crypto/hkdf"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"time"

	"lintel.dev/lintel/pkg/internal/exchange"
)

// maxCookieBytes is what browsers keep of a cookie's name and value.
const maxCookieBytes = 4096

// jar seals values into cookies that are good for one realm, host and name.
type jar struct {
	prefix string
	cipher cipher.AEAD
}

func newJar(c Config, credentials Credentials) (jar, error) {
	key, err := hkdf.Key(sha256.New, credentials.SessionKey, credentials.ClientSecret, fmt.Sprintf("%q", []string{c.Realm, c.Issuer, c.ClientID}), 32)
	if err != nil {
		return jar{}, err
	}
	block, err := aes.NewCipher(key)
	if err != nil {
		return jar{}, err
	}
	realm := sha256.Sum256([]byte(c.Realm))
	sealer, err := cipher.NewGCMWithRandomNonce(block)
	return jar{prefix: fmt.Sprintf("lintel-%x-", realm[:4]), cipher: sealer}, err
}

// cookie returns one with no value. Over HTTPS, its prefix keeps a sibling domain from planting it.
func (j jar) cookie(x *exchange.Exchange, name string) *http.Cookie {
	cookie := &http.Cookie{Name: j.prefix + name, Path: "/", HttpOnly: true, SameSite: http.SameSiteLaxMode}
	if exchange.EqualFold(x.Client.Scheme, "https") {
		cookie.Name, cookie.Secure = "__Host-"+cookie.Name, true
	}
	return cookie
}

// envelope carries the expiry, which a client cannot be trusted to heed.
type envelope[T any] struct {
	Expires time.Time `json:"expires"`
	Value   T         `json:"value"`
}

func binding(x *exchange.Exchange, name string) []byte {
	return fmt.Appendf(nil, "%s %s", x.Request.Host, name)
}

func seal[T any](j jar, x *exchange.Exchange, name string, value T, expires time.Time) error {
	plain, err := json.Marshal(envelope[T]{expires, value})
	if err != nil {
		return err
	}
	cookie := j.cookie(x, name) //nolint:gosec // Secure wherever the client uses HTTPS
	cookie.Value = base64.RawURLEncoding.EncodeToString(j.cipher.Seal(nil, nil, plain, binding(x, name)))
	cookie.MaxAge = 1 + int(time.Until(expires).Seconds())
	if len(cookie.Name)+len(cookie.Value) > maxCookieBytes {
		return fmt.Errorf("the claims need a cookie of %d bytes; ask for fewer", len(cookie.Value))
	}
	x.Response.Header.AddString("Set-Cookie", cookie.String())
	return nil
}

func open[T any](j jar, x *exchange.Exchange, name string) (value T, found bool) {
	text, _ := x.Request.Cookie(j.cookie(x, name).Name)
	sealed, _ := base64.RawURLEncoding.AppendDecode(nil, text)
	var opened envelope[T]
	plain, err := j.cipher.Open(nil, nil, sealed, binding(x, name))
	if err != nil || json.Unmarshal(plain, &opened) != nil || !x.Start.Before(opened.Expires) {
		return value, false
	}
	return opened.Value, true
}

func (j jar) remove(x *exchange.Exchange, name string) {
	cookie := j.cookie(x, name) //nolint:gosec // Secure wherever the client uses HTTPS
	cookie.MaxAge = -1
	x.Response.Header.AddString("Set-Cookie", cookie.String())
}

// withhold keeps the jar's cookies from the backend, which could otherwise act as the user on the host's other paths.
func (j jar) withhold(x *exchange.Exchange) {
	ours := j.cookie(x, "").Name
	var others [][]byte
	for pair := range bytes.SplitSeq(x.Request.Header.Joined("Cookie"), []byte{';'}) {
		if pair = bytes.TrimSpace(pair); len(pair) > 0 && !exchange.HasPrefixFold(pair, ours) {
			others = append(others, pair)
		}
	}
	x.Outbound.Header.Set("Cookie", bytes.Join(others, []byte("; ")))
}
