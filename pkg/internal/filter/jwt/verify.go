package jwt

import (
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/go-jose/go-jose/v4"
	josejson "github.com/go-jose/go-jose/v4/json"
	"github.com/go-jose/go-jose/v4/jwt"

	"lintel.dev/lintel/pkg/internal/filter/claims"
)

// leeway allows for clocks that differ.
const leeway = 30 * time.Second

// ErrNoKeys means that no token can be judged for now.
var ErrNoKeys = errors.New("the issuer's keys are not available")

// These stand in for the library's errors, which may quote the token.
var (
	errMalformed = errors.New("the token is malformed, or its algorithm is not allowed")
	errSignature = errors.New("no known key signed the token")
	errEndless   = errors.New("the token has no expiry")
)

// Rules are what a token must satisfy beside its signature.
type Rules struct {
	Issuer     string                    `json:"issuer"`
	Audiences  []string                  `json:"audiences"`
	Algorithms []jose.SignatureAlgorithm `json:"algorithms"`
}

// Token is a token that was verified.
type Token struct {
	Claims claims.Set
	Expiry time.Time
}

// Verify checks a token in compact form.
func (r Rules) Verify(compact string, source KeySource) (Token, error) {
	signed, err := jose.ParseSignedCompact(compact, r.Algorithms)
	if err != nil {
		return Token{}, errMalformed
	}
	keys, err := source.current()
	if err != nil {
		return Token{}, fmt.Errorf("%w: %w", ErrNoKeys, err)
	}
	payload, good := keys.payload(signed)
	if !good {
		if newer := source.renewed(); newer != keys {
			payload, good = newer.payload(signed)
		}
	}
	if !good {
		return Token{}, errSignature
	}
	var (
		token      Token
		registered jwt.Claims
	)
	// go-jose's decoder heeds letter case and refuses a repeated claim.
	if josejson.Unmarshal(payload, &registered) != nil || json.Unmarshal(payload, &token.Claims) != nil {
		return Token{}, errMalformed
	}
	if registered.Expiry == nil {
		return Token{}, errEndless
	}
	token.Expiry = registered.Expiry.Time()
	return token, registered.ValidateWithLeeway(jwt.Expected{Issuer: r.Issuer, AnyAudience: r.Audiences}, leeway)
}
