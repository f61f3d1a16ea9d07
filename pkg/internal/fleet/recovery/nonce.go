package recovery

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/binary"
	"time"
)

const (
	nonceLifetime = time.Minute
	// A nonce is the time of its making, random bytes, and a MAC of both. So any replica can check it, and none stores it.
	timeSize  = 8
	nonceBody = timeSize + 16
)

var nonceEncoding = base64.RawURLEncoding.Strict()

func makeNonce(secret []byte, now time.Time) string {
	body := make([]byte, nonceBody)
	binary.BigEndian.PutUint64(body, uint64(now.Unix()))
	rand.Read(body[timeSize:])
	return authenticate(secret, body)
}

func authenticate(secret, body []byte) string {
	mac := hmac.New(sha256.New, secret)
	mac.Write([]byte("lintel fleet nonce"))
	mac.Write(body)
	return nonceEncoding.EncodeToString(mac.Sum(body[:nonceBody:nonceBody]))
}

func isFresh(secret []byte, nonce string, now time.Time) bool {
	raw, err := nonceEncoding.DecodeString(nonce)
	if err != nil || len(raw) < nonceBody || !hmac.Equal([]byte(authenticate(secret, raw[:nonceBody])), []byte(nonce)) {
		return false
	}
	return now.Sub(time.Unix(int64(binary.BigEndian.Uint64(raw)), 0)).Abs() < nonceLifetime
}
