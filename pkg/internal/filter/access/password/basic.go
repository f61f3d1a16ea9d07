package password

import (
	"bytes"
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/base64"
	"encoding/binary"
	"net/http"
	"runtime"
	"sync/atomic"

	"github.com/tg123/go-htpasswd"

	"lintel.dev/lintel/pkg/internal/exchange"
)

// maxPasswordBytes bounds the work of SHA-crypt, which grows with the square of it.
const maxPasswordBytes = 256

type basic struct {
	challenge string
	accounts  map[string]*account
	// decoys are the hashes of the accounts. An unknown user is checked against
	// one, so that the time of a refusal does not tell who exists.
	decoys []htpasswd.EncodedPasswd
	salt   string
	// hashing has a slot for each hash being computed. It leaves processors for
	// other routes while someone guesses passwords here.
	hashing chan struct{}
}

type account struct {
	hash htpasswd.EncodedPasswd
	// accepted is the fingerprint of the last good password, which spares a
	// slow hash on each request of a session.
	accepted atomic.Pointer[fingerprint]
}

type fingerprint [sha256.Size]byte

func newBasic(realm string, file []byte) *basic {
	b := &basic{
		challenge: "Basic realm=" + quoted(realm),
		accounts:  map[string]*account{},
		salt:      rand.Text(),
		hashing:   make(chan struct{}, max(1, runtime.GOMAXPROCS(0)/2)),
	}
	hashes, _ := readBasicFile(file)
	for user, hash := range hashes {
		b.accounts[user] = &account{hash: hash}
		b.decoys = append(b.decoys, hash)
	}
	return b
}

func (b *basic) Check(x *exchange.Exchange) Result {
	user, password, sent := basicCredentials(x)
	switch {
	case !sent:
		return Result{Status: http.StatusUnauthorized, Challenge: b.challenge}
	case len(password) > maxPasswordBytes || !b.matches(x, user, password):
		return Result{Status: http.StatusUnauthorized, Challenge: b.challenge, Err: errWrongPassword}
	}
	return Result{Status: http.StatusOK}
}

func (b *basic) matches(x *exchange.Exchange, user, password []byte) bool {
	offered, decoy := b.fingerprint(password), b.fingerprint(user)
	known := b.accounts[string(user)]
	if known == nil {
		if count := uint64(len(b.decoys)); count > 0 {
			b.compute(x, b.decoys[binary.BigEndian.Uint64(decoy[:])%count], password)
		}
		return false
	}
	if accepted := known.accepted.Load(); accepted != nil && subtle.ConstantTimeCompare(accepted[:], offered[:]) == 1 {
		return true
	}
	if !b.compute(x, known.hash, password) {
		return false
	}
	known.accepted.Store(new(offered))
	return true
}

func (b *basic) compute(x *exchange.Exchange, hash htpasswd.EncodedPasswd, password []byte) bool {
	select {
	case b.hashing <- struct{}{}:
		defer func() { <-b.hashing }()
		return !x.ClientGone() && hash.MatchesPassword(string(password))
	case <-x.Context().Done():
		return false
	}
}

func (b *basic) fingerprint(text []byte) fingerprint {
	var buffer [128]byte
	return sha256.Sum256(append(append(buffer[:0], b.salt...), text...))
}

func basicCredentials(x *exchange.Exchange) (user, password []byte, sent bool) {
	const scheme = "Basic "
	header := x.Request.Header.Get("Authorization")
	if !exchange.HasPrefixFold(header, scheme) {
		return nil, nil, false
	}
	var err error
	decoded := x.Build(func(dst []byte) []byte {
		dst, err = base64.RawStdEncoding.AppendDecode(dst, bytes.Trim(header[len(scheme):], " ="))
		return dst
	})
	user, password, sent = bytes.Cut(decoded, []byte{':'})
	return user, password, sent && err == nil && len(user) > 0
}
