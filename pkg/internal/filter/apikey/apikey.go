// Package apikey admits the clients that hold one of some keys.
package apikey

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"

	"lintel.dev/lintel/pkg/internal/exchange"
	"lintel.dev/lintel/pkg/internal/filter"
	"lintel.dev/lintel/pkg/internal/filter/claims"
)

// Config says where the key is sent, and who holds which.
type Config struct {
	Header string `json:"header"`
	// Secret has Holders, in JSON, as its opaque value.
	Secret string `json:"secret"`
	// Claims may name "sub", which is the holder.
	Claims []claims.Header `json:"claims,omitempty"`
}

// Holders has the name of each key's holder, by its Digest. The proxy never has
// the keys, and the time of a look-up tells nothing about them.
type Holders map[string]string

// Digest stands for a key.
func Digest(key []byte) string {
	sum := sha256.Sum256(key)
	return hex.EncodeToString(sum[:])
}

// Kind implements filter.Config.
func (Config) Kind() string { return "apikey" }

var errUnknownKey = errors.New("the API key is missing or unknown")

// Build implements filter.Config.
func (c Config) Build(env filter.Env, next exchange.Handler) (exchange.Handler, error) {
	secret, err := env.Secret(c.Secret)
	if err != nil {
		return nil, err
	}
	type sharedKey struct{ content string }
	holders, err := filter.Shared(env, sharedKey{Digest(secret.Opaque)}, func() (holders Holders, err error) {
		err = json.Unmarshal(secret.Opaque, &holders)
		return holders, err
	})
	challenge := fmt.Sprintf("APIKey header=%q", c.Header)
	return exchange.HandlerFunc(func(x *exchange.Exchange) {
		holder, known := holders[Digest(x.Request.Header.Joined(c.Header))]
		if !known {
			x.Fail(http.StatusUnauthorized, errUnknownKey)
			x.Response.Header.AddString("WWW-Authenticate", challenge)
			return
		}
		x.Outbound.Header.Set(c.Header, nil)
		name, _ := json.Marshal(holder)
		claims.Set{"sub": name}.Admit(x, c.Claims)
		next.Serve(x)
	}), err
}
