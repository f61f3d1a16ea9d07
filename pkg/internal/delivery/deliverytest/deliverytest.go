// Package deliverytest runs the controller's end of the stream on loopback, with
// a signing key and a certificate of its own in place of a cluster's.
package deliverytest

import (
	"cmp"
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"encoding/json"
	"net"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/go-jose/go-jose/v4/jwt"
	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"

	"lintel.dev/lintel/pkg/internal/delivery/identity"
	"lintel.dev/lintel/pkg/internal/delivery/server"
	"lintel.dev/lintel/pkg/internal/delivery/streamcert"
	"lintel.dev/lintel/pkg/internal/delivery/wire"
)

// The ServiceAccount of the Ingress proxies.
const (
	Namespace = "lintel-system"
	Account   = "lintel-proxy"
)

// Cluster issues tokens and the stream's certificate.
type Cluster struct {
	// CAFile is the bundle for proxies.
	CAFile string

	key          jose.JSONWebKey
	certificates atomic.Pointer[streamcert.Data]
}

// NewCluster returns a cluster with new keys.
func NewCluster(t testing.TB) *Cluster {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	must(t, err)
	c := &Cluster{CAFile: filepath.Join(t.TempDir(), "ca.crt"), key: jose.JSONWebKey{Key: key, KeyID: rand.Text()}}
	data, _, err := streamcert.Advance(nil, nil, time.Now())
	must(t, err)
	c.SetCertificates(data)
	WriteFile(t, c.CAFile, data.Bundle())
	return c
}

// Certificates returns what the replicas' Secret would hold.
func (c *Cluster) Certificates() streamcert.Data { return *c.certificates.Load() }

// SetCertificates changes what replicas show, and leaves CAFile alone.
func (c *Cluster) SetCertificates(data streamcert.Data) { c.certificates.Store(&data) }

// Certificate returns the one that replicas show.
func (c *Cluster) Certificate() (*tls.Certificate, error) {
	current, err := c.Certificates().Current()
	return &current, err
}

// KeySet returns what the API server serves at /openid/v1/jwks.
func (c *Cluster) KeySet(context.Context) ([]byte, error) {
	return json.Marshal(jose.JSONWebKeySet{Keys: []jose.JSONWebKey{c.key.Public()}})
}

// Claims describe a token. What is left empty is as a proxy's token should have it.
type Claims struct {
	Namespace, Account, Audience string
	Pod, Node                    string
	NotBefore, Expiry            time.Time
}

// Token returns a signed token in the API server's format.
func (c *Cluster) Token(t testing.TB, claims Claims) string {
	signer, err := jose.NewSigner(jose.SigningKey{Algorithm: jose.ES256, Key: c.key}, nil)
	must(t, err)
	namespace, account := cmp.Or(claims.Namespace, Namespace), cmp.Or(claims.Account, Account)
	type named struct {
		Name string `json:"name"`
	}
	token, err := jwt.Signed(signer).Claims(jwt.Claims{
		Subject:   "system:serviceaccount:" + namespace + ":" + account,
		Audience:  jwt.Audience{cmp.Or(claims.Audience, wire.Audience)},
		NotBefore: jwt.NewNumericDate(cmp.Or(claims.NotBefore, time.Now())),
		Expiry:    jwt.NewNumericDate(cmp.Or(claims.Expiry, time.Now().Add(time.Hour))),
	}).Claims(map[string]any{"kubernetes.io": map[string]any{
		"namespace": namespace, "serviceaccount": named{account}, "pod": named{claims.Pod}, "node": named{claims.Node},
	}}).Serialize()
	must(t, err)
	return token
}

// Replica is a running server.
type Replica struct {
	*server.Server
	Address string
	Logs    *observer.ObservedLogs
	// Stop closes every stream. It is also called when the test ends.
	Stop func()
}

// Start runs a replica that has no configuration yet. The zone of a node is its name with "-zone" appended.
func (c *Cluster) Start(t testing.TB, name string) *Replica {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	core, logs := observer.New(zap.DebugLevel)
	replica := &Replica{Server: server.New(name), Address: listener.Addr().String(), Logs: logs}

	ctx, cancel := context.WithCancel(t.Context())
	var serving sync.WaitGroup
	serving.Go(func() {
		err := replica.Serve(ctx, listener, server.Options{
			Certificate: c.Certificate,
			Keys:        identity.NewKeys(c.KeySet),
			Account:     identity.Account{Namespace: Namespace, Name: Account},
			Zone:        func(_ context.Context, node string) string { return node + "-zone" },
			Logger:      zap.New(core).Sugar(),
		})
		if err != nil {
			t.Errorf("Serve() = %v", err)
		}
	})
	replica.Stop = func() {
		cancel()
		serving.Wait()
	}
	t.Cleanup(replica.Stop)
	return replica
}

// WriteFile replaces a file in one step, as the kubelet does.
func WriteFile(t testing.TB, path string, data []byte) {
	must(t, os.WriteFile(path+".new", data, 0o600))
	must(t, os.Rename(path+".new", path))
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
