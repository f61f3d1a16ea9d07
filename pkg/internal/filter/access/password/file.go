package password

import (
	"crypto/md5" //nolint:gosec // the hash of the digest scheme
	"encoding/hex"
	"errors"
	"strings"

	"github.com/tg123/go-htpasswd"
)

// Problem is a line of a password file that admits nobody. It quotes nothing
// from the file, which may hold a password in any place.
type Problem struct {
	Line int
	Err  error
}

var (
	errNotBasic     = errors.New("it is not of the form user:hash")
	errNotDigest    = errors.New("it is not of the form user:realm:hash, with an MD5 hash in hex")
	errOtherRealm   = errors.New("it is for another realm")
	errRepeatedUser = errors.New("an earlier line has the same user")
)

// Inspect counts the users that a password file admits, and lists the lines
// that admit nobody.
func (c Config) Inspect(file []byte) (users int, problems []Problem) {
	if c.Scheme == Digest {
		found, problems := readDigestFile(file, c.Realm)
		return len(found), problems
	}
	found, problems := readBasicFile(file)
	return len(found), problems
}

func readBasicFile(file []byte) (map[string]htpasswd.EncodedPasswd, []Problem) {
	return readFile(file, func(fields []string) (htpasswd.EncodedPasswd, error) {
		if len(fields) == 0 {
			return nil, errNotBasic
		}
		return parseHash(fields[0])
	})
}

func readDigestFile(file []byte, realm string) (map[string]string, []Problem) {
	return readFile(file, func(fields []string) (string, error) {
		last := len(fields) - 1
		if last < 1 {
			return "", errNotDigest
		}
		hash, err := hex.DecodeString(fields[last])
		switch {
		case err != nil || len(hash) != md5.Size:
			return "", errNotDigest
		case strings.Join(fields[:last], ":") != realm:
			return "", errOtherRealm
		}
		return hex.EncodeToString(hash), nil
	})
}

// readFile hands parse the fields that follow each user's name.
func readFile[H any](file []byte, parse func(fields []string) (H, error)) (users map[string]H, problems []Problem) {
	users = map[string]H{}
	// A first line that is broken still hides later ones, which is one way to lock a user out.
	seen := map[string]bool{}
	for i, line := range strings.Split(string(file), "\n") {
		if line = strings.TrimSuffix(line, "\r"); line == "" || line[0] == '#' {
			continue
		}
		fields := strings.Split(line, ":")
		user := fields[0]
		hash, err := parse(fields[1:])
		if !errors.Is(err, errOtherRealm) && len(fields) > 1 {
			if seen[user] {
				err = errRepeatedUser
			}
			seen[user] = true
		}
		if err != nil {
			problems = append(problems, Problem{Line: i + 1, Err: err})
			continue
		}
		users[user] = hash
	}
	return users, problems
}
