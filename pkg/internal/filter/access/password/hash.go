package password

import (
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/tg123/go-htpasswd"
)

// Any client can make the proxy compute a hash, so its cost is bounded: to a
// few seconds, far above what anyone would wait for on every login.
const (
	maxBcryptCost  = 15
	maxCryptRounds = 1_000_000
)

var (
	errUnknownHash = errors.New("its hash is not a well-formed bcrypt, apr1, MD5-crypt, SHA-crypt, DES-crypt, {SHA}, {SSHA} or {PLAIN} one")
	errCostlyHash  = fmt.Errorf("its hash costs more than bcrypt at %d or SHA-crypt at %d rounds", maxBcryptCost, maxCryptRounds)
)

// formats spell out each kind of hash, because the library checks little and
// panics on some of what it lets through.
var formats = []struct {
	// The shape's group, if any, is the cost.
	shape   *regexp.Regexp
	maxCost int
	parse   htpasswd.PasswdParser
}{
	{regexp.MustCompile(`^\$2[abxy]\$(0[4-9]|[1-3]\d)\$[./A-Za-z0-9]{53}$`), maxBcryptCost, htpasswd.AcceptBcrypt},
	{regexp.MustCompile(`^\$[56]\$(?:rounds=([1-9]\d{3,8})\$)?[^$=]{1,16}\$[./A-Za-z0-9]{43,86}$`), maxCryptRounds, htpasswd.AcceptCryptSha},
	{regexp.MustCompile(`^\$(?:1|apr1)\$[^$]{0,8}\$[./A-Za-z0-9]{22}$`), 0, htpasswd.AcceptMd5},
	{regexp.MustCompile(`^\{SHA\}`), 0, htpasswd.AcceptSha},
	{regexp.MustCompile(`^\{SSHA\}`), 0, htpasswd.AcceptSsha},
	{regexp.MustCompile(`^\{PLAIN\}`), 0, acceptPlain},
	{regexp.MustCompile(`^[./A-Za-z0-9]{12}[.26AEIMQUYcgkosw]$`), 0, acceptDES},
}

func parseHash(text string) (htpasswd.EncodedPasswd, error) {
	for _, format := range formats {
		groups := format.shape.FindStringSubmatch(text)
		if groups == nil {
			continue
		}
		if cost, _ := strconv.Atoi(strings.Join(groups[1:], "")); cost > format.maxCost {
			return nil, errCostlyHash
		}
		// The library's errors quote the hash.
		if hash, err := format.parse(text); err == nil {
			return hash, nil
		}
	}
	return nil, errUnknownHash
}

// plain is kept as a digest, so that comparing takes the same time for any length.
type plain [sha256.Size]byte

func acceptPlain(text string) (htpasswd.EncodedPasswd, error) {
	return plain(sha256.Sum256([]byte(strings.TrimPrefix(text, "{PLAIN}")))), nil
}

func (p plain) MatchesPassword(password string) bool {
	sum := sha256.Sum256([]byte(password))
	return subtle.ConstantTimeCompare(p[:], sum[:]) == 1
}
