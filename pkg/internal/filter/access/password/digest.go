package password

import (
	"crypto/md5" //nolint:gosec // the hash of the digest scheme
	"crypto/rand"
	"crypto/subtle"
	"encoding/hex"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"time"

	"lintel.dev/lintel/pkg/internal/exchange"
)

// digest is the scheme of RFC 7616 with MD5 and qop=auth, which is all that an
// htdigest file can serve.
type digest struct {
	realm  string
	hashes map[string]string
	// decoy stands in for the hash of an unknown user.
	decoy  string
	nonces *nonces
}

// spentVariable marks a request that has spent its count, and may come by again
// if it is rerouted. No configuration can spell the name.
const spentVariable = "digest count"

func newDigest(realm string, file []byte) *digest {
	hashes, _ := readDigestFile(file, realm)
	return &digest{realm: realm, hashes: hashes, decoy: md5Hex(rand.Text()), nonces: newNonces()}
}

func (d *digest) Check(x *exchange.Exchange) Result {
	sent, ok := parseDigest(x.Request.Header.Get("Authorization"))
	if !ok {
		return d.challenge(false, nil)
	}
	hash, known := d.hashes[sent.username]
	if !known {
		hash = d.decoy
	}
	// The answer is worked out for the real target, so it is good for no other.
	answer := func(method string) string {
		return md5Hex(hash, sent.nonce, sent.nc, sent.cnonce, "auth", md5Hex(method, string(x.Request.Target)))
	}
	if subtle.ConstantTimeCompare([]byte(answer(x.Request.Method)), []byte(sent.response)) != 1 || !known {
		return d.challenge(false, errWrongPassword)
	}
	if !d.nonces.spend(sent.nonce, sent.nc, time.Now()) && x.Variable(spentVariable) == nil {
		return d.challenge(true, nil)
	}
	x.Vars.Set(spentVariable, []byte(sent.nc))
	proof := fmt.Sprintf(`qop="auth", rspauth="%s", cnonce=%s, nc=%s`, answer(""), quoted(sent.cnonce), sent.nc)
	return Result{Status: http.StatusOK, Proof: proof}
}

// challenge with stale set makes a client try again without asking its user.
func (d *digest) challenge(stale bool, cause error) Result {
	text := fmt.Sprintf(`Digest algorithm="MD5", qop="auth", realm=%s, nonce="%s"`, quoted(d.realm), d.nonces.issue(time.Now()))
	if stale {
		text += `, stale="true"`
	}
	return Result{Status: http.StatusUnauthorized, Challenge: text, Err: cause}
}

func md5Hex(parts ...string) string {
	sum := md5.Sum([]byte(strings.Join(parts, ":"))) //nolint:gosec // the hash of the digest scheme
	return hex.EncodeToString(sum[:])
}

type digestCredentials struct {
	username, nonce, nc, cnonce, response string
}

var (
	digestParameter = regexp.MustCompile(`([\w*-]+)\s*=\s*(?:"((?:[^"\\]|\\.)*)"|([^\s,"]*))`)
	quotedPair      = regexp.MustCompile(`\\(.)`)
)

// parseDigest takes only what goes into the answer. A client that used another
// realm, target, algorithm or qop has a wrong answer.
func parseDigest(header []byte) (sent digestCredentials, ok bool) {
	const (
		scheme        = "Digest "
		maxParameters = 16
	)
	if !exchange.HasPrefixFold(header, scheme) {
		return sent, false
	}
	for _, groups := range digestParameter.FindAllStringSubmatch(string(header[len(scheme):]), maxParameters) {
		value := quotedPair.ReplaceAllString(groups[2], "$1") + groups[3]
		switch strings.ToLower(groups[1]) {
		case "username":
			sent.username = value
		case "nonce":
			sent.nonce = value
		case "nc":
			sent.nc = value
		case "cnonce":
			sent.cnonce = value
		case "response":
			sent.response = strings.ToLower(value)
		}
	}
	return sent, sent.username != "" && sent.response != ""
}
