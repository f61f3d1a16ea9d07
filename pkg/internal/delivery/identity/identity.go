// Package identity tells which proxy a ServiceAccount token belongs to. It
// checks signatures itself, and so needs no API server once it has the keys.
package identity

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/go-jose/go-jose/v4/jwt"

	"lintel.dev/lintel/pkg/internal/delivery/wire"
)

// clockSkew is how far the API server's clock may be ahead of ours.
const clockSkew = time.Minute

// algorithms are those that an API server signs with.
var algorithms = []jose.SignatureAlgorithm{jose.RS256, jose.ES256, jose.ES384, jose.ES512}

// Reason says in one word why a token was refused.
type Reason string

// The reasons for a refusal.
const (
	NoToken       Reason = "no_token"
	BadSignature  Reason = "signature"
	WrongAudience Reason = "audience"
	Expired       Reason = "expired"
	WrongAccount  Reason = "service_account"
)

// RefusalError is the error for a token that is not a proxy's. It quotes nothing that was not signed.
type RefusalError struct {
	Reason Reason
	detail string
}

func (e *RefusalError) Error() string { return e.detail }

func refuse(reason Reason, format string, args ...any) error {
	return &RefusalError{Reason: reason, detail: fmt.Sprintf(format, args...)}
}

// ErrNotAProxy is for Verifier.GroupOf to return.
var ErrNotAProxy = errors.New("not a proxy's ServiceAccount")

// Account names a ServiceAccount.
type Account struct{ Namespace, Name string }

// Proxy is what a token proves.
type Proxy struct {
	// Group is the part of the model that the proxy may read.
	Group string
	// Pod and Node are empty unless the token is bound to a pod.
	Pod, Node string
	Expiry    time.Time
}

// Verifier checks tokens.
type Verifier struct {
	Keys *Keys
	// GroupOf returns the group that a ServiceAccount's pods serve, ErrNotAProxy, or why it cannot tell yet.
	GroupOf func(Account) (string, error)
}

type claims struct {
	jwt.Claims
	Kubernetes struct {
		Namespace      string    `json:"namespace"`
		ServiceAccount reference `json:"serviceaccount"`
		Pod            reference `json:"pod"`
		Node           reference `json:"node"`
	} `json:"kubernetes.io"`
}

type reference struct {
	Name string `json:"name"`
}

// Verify returns the token's proxy, a *RefusalError, or why it cannot be judged yet.
//
// The issuer is not compared: the keys are the cluster's own, and a cluster
// that changes its issuer has valid tokens with both.
func (v *Verifier) Verify(ctx context.Context, token string) (Proxy, error) {
	signed, err := v.open(ctx, token)
	if err != nil {
		return Proxy{}, err
	}
	if !signed.Audience.Contains(wire.Audience) {
		return Proxy{}, refuse(WrongAudience, "the token's audience is %q; project one for %q", signed.Audience, wire.Audience)
	}
	// A token with no expiry reads as one that expired long ago.
	now, expiry := time.Now(), signed.Expiry.Time()
	if !now.Before(expiry) {
		return Proxy{}, refuse(Expired, "the token expired at %s", expiry.UTC().Format(time.RFC3339))
	}
	if start := signed.NotBefore.Time(); now.Add(clockSkew).Before(start) {
		return Proxy{}, refuse(Expired, "the token is not valid before %s; check the nodes' clocks", start.UTC().Format(time.RFC3339))
	}
	bound := signed.Kubernetes
	group, err := v.GroupOf(Account{bound.Namespace, bound.ServiceAccount.Name})
	if errors.Is(err, ErrNotAProxy) {
		return Proxy{}, refuse(WrongAccount, "%q is %v: neither --proxy-service-account nor that of a Gateway", signed.Subject, err)
	} else if err != nil {
		return Proxy{}, err
	}
	return Proxy{Group: group, Pod: bound.Pod.Name, Node: bound.Node.Name, Expiry: expiry}, nil
}

// open returns the claims of a token that the cluster signed.
func (v *Verifier) open(ctx context.Context, token string) (*claims, error) {
	if token == "" {
		return nil, refuse(NoToken, "no token was shown")
	}
	parsed, err := jwt.ParseSigned(token, algorithms)
	if err != nil {
		return nil, refuse(BadSignature, "the token is not a signed ServiceAccount token")
	}
	keys, err := v.Keys.named(ctx, parsed.Headers[0].KeyID)
	if err != nil {
		return nil, err
	}
	for _, key := range keys {
		var signed claims
		if parsed.Claims(key, &signed) == nil {
			return &signed, nil
		}
	}
	return nil, refuse(BadSignature, "the token was not signed by this cluster")
}
