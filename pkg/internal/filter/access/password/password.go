// Package password checks HTTP basic and digest credentials against a
// password file.
package password

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"strings"

	"lintel.dev/lintel/pkg/internal/exchange"
	"lintel.dev/lintel/pkg/internal/filter"
)

// Scheme is a way to send a password.
type Scheme string

// The schemes, each with its own format of file.
const (
	// Basic reads the "user:hash" lines of htpasswd.
	Basic Scheme = "basic"
	// Digest reads the "user:realm:hash" lines of htdigest.
	Digest Scheme = "digest"
)

// Config names the users of a route.
type Config struct {
	Scheme Scheme `json:"scheme"`
	Realm  string `json:"realm,omitempty"`
	// Secret holds the password file as its opaque value.
	Secret string `json:"secret"`
}

// Guard checks the credentials of a request.
type Guard interface {
	Check(x *exchange.Exchange) Result
}

// Result is a guard's answer.
type Result struct {
	// Status is 200 to admit. With 401, Challenge is for WWW-Authenticate.
	Status    int
	Challenge string
	// Proof, if set, is for the response's Authentication-Info.
	Proof string
	// Err is nil for a client that sent no credentials.
	Err error
}

var errWrongPassword = errors.New("unknown user or wrong password")

// sharedKey lets the routes that use one file share its parsed form.
type sharedKey struct {
	Config
	file [sha256.Size]byte
}

// Build reads the password file. A line that cannot be read admits nobody.
func (c Config) Build(env filter.Env) (Guard, error) {
	secret, err := env.Secret(c.Secret)
	if err != nil {
		return nil, fmt.Errorf("password file: %w", err)
	}
	return filter.Shared(env, sharedKey{c, sha256.Sum256(secret.Opaque)}, func() (Guard, error) {
		switch c.Scheme {
		case Basic:
			return newBasic(c.Realm, secret.Opaque), nil
		case Digest:
			return newDigest(c.Realm, secret.Opaque), nil
		default:
			return nil, fmt.Errorf("unknown password scheme %q", c.Scheme)
		}
	})
}

var quoteEscaper = strings.NewReplacer(`\`, `\\`, `"`, `\"`)

func quoted(text string) string { return `"` + quoteEscaper.Replace(text) + `"` }
