package jwt

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/go-jose/go-jose/v4"
	"go.uber.org/zap"

	"lintel.dev/lintel/pkg/internal/fetch"
)

// maxKeys bounds the signatures that one token can make the proxy try.
const maxKeys = 64

// KeySource has an issuer's public keys.
type KeySource interface {
	current() (*Keys, error)
	// renewed is asked after a signature failed, since the issuer may have a new key.
	renewed() *Keys
}

// Keys is a fixed KeySource.
type Keys struct{ public []jose.JSONWebKey }

func (k *Keys) current() (*Keys, error) { return k, nil }

func (k *Keys) renewed() *Keys { return k }

// ParseKeys reads a JSON Web Key Set. As RFC 7517 asks, it passes over the keys that it cannot use.
func ParseKeys(document []byte) (*Keys, error) {
	var set struct {
		Keys []json.RawMessage `json:"keys"`
	}
	if json.Unmarshal(document, &set) != nil {
		return nil, errors.New("it is not a JSON Web Key Set")
	}
	keys := &Keys{}
	for _, raw := range set.Keys {
		var key jose.JSONWebKey
		if key.UnmarshalJSON(raw) == nil && key.IsPublic() && key.Use != "enc" && len(keys.public) < maxKeys {
			keys.public = append(keys.public, key)
		}
	}
	if len(keys.public) == 0 {
		return nil, errors.New("the key set has no public key for signatures")
	}
	return keys, nil
}

// MarshalJSON writes the set with its public keys alone.
func (k *Keys) MarshalJSON() ([]byte, error) { return json.Marshal(jose.JSONWebKeySet{Keys: k.public}) }

// payload returns what a token says, if one of the keys signed it.
func (k *Keys) payload(token *jose.JSONWebSignature) ([]byte, bool) {
	header := token.Signatures[0].Header
	for _, key := range k.public {
		if key.KeyID != "" && header.KeyID != "" && key.KeyID != header.KeyID || key.Algorithm != "" && key.Algorithm != header.Algorithm {
			continue
		}
		if payload, err := token.Verify(key); err == nil {
			return payload, true
		}
	}
	return nil, false
}

// RemoteKeys is the KeySource at a URL.
type RemoteKeys struct {
	Client fetch.Client
	URL    string
	Cache  *fetch.Cached[Keys]
	Logger *zap.Logger
}

func (r RemoteKeys) current() (*Keys, error) { return r.Cache.Get(r.load) }

func (r RemoteKeys) renewed() *Keys { return r.Cache.Doubt(r.load) }

func (r RemoteKeys) load() (keys *Keys, err error) {
	document, err := r.Client.Get(context.Background(), r.URL)
	if err == nil {
		keys, err = ParseKeys(document)
	}
	if err != nil {
		r.Logger.Warn("Cannot fetch a key set", zap.Error(err))
	}
	return keys, err
}
