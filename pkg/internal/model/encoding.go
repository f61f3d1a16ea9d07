package model

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
)

// Version numbers the encoding on the wire, on disk and in dumps.
//
// Readers pass over fields that they do not know, so adding a field needs no
// new version. A new protection must therefore be a new kind of filter: an
// older proxy closes a route whose filter it does not know.
const Version = 1

// ErrUnknownKind is returned for a resource that only a newer release knows.
var ErrUnknownKind = errors.New("unknown kind of resource")

// Hash identifies the content of a resource.
type Hash string

// Entry is an encoded resource. The body of a Secret holds its keys, so show
// an entry only through Redacted.
type Entry struct {
	Key  Key             `json:"key"`
	Hash Hash            `json:"hash"`
	Body json.RawMessage `json:"body"`
}

// Encode returns the entry of a resource. Equal resources have equal entries.
func Encode(resource Resource) Entry {
	var body []byte
	if secret, ok := resource.(*Secret); ok {
		body = marshal(secret.revealed())
	} else {
		body = marshal(resource)
	}
	return Entry{Key: resource.Key(), Hash: HashOf(body), Body: body}
}

// HashOf returns the hash of an entry's body.
func HashOf(body []byte) Hash {
	sum := sha256.Sum256(body)
	return Hash(hex.EncodeToString(sum[:16]))
}

// Decode returns the resource that the entry holds.
func (e Entry) Decode() (Resource, error) {
	var resource Resource
	switch e.Key.Kind {
	case KindSettings:
		resource = &Settings{}
	case KindListener:
		resource = &Listener{}
	case KindHost:
		resource = &Host{}
	case KindBackend:
		resource = &Backend{}
	case KindSecret:
		resource = &Secret{}
	default:
		return nil, fmt.Errorf("%w %q", ErrUnknownKind, e.Key.Kind)
	}
	if err := json.Unmarshal(e.Body, resource); err != nil {
		return nil, fmt.Errorf("decoding %s: %w", e.Key, err)
	}
	if key := resource.Key(); key != e.Key {
		return nil, fmt.Errorf("the entry for %s holds %s", e.Key, key)
	}
	return resource, nil
}

// Redacted returns the entry without its sensitive values. What cannot be
// decoded may hold anything, and is withheld whole.
func (e Entry) Redacted() Entry {
	if resource, err := e.Decode(); err == nil {
		e.Body = marshal(resource)
	} else {
		e.Body = marshal(redacted)
	}
	return e
}

// String keeps the body out of logs.
func (e Entry) String() string { return e.Key.String() + " " + string(e.Hash) }

// marshal encodes plain data, which fails only through a mistake in its type.
func marshal[T any](value T) []byte {
	body, err := json.Marshal(value)
	if err != nil {
		panic(fmt.Sprintf("model: %T cannot be encoded: %v", value, err))
	}
	return body
}
