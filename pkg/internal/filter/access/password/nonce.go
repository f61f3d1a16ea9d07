package password

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"strconv"
	"sync"
	"time"
)

const (
	nonceLifetime = 5 * time.Minute
	// maxNonceCount is the number of requests for one nonce: the bits of a word.
	maxNonceCount = 64
	maxUsedNonces = 1 << 14
)

// nonce is when it was issued, a serial number, and the signature of both.
type nonce [32]byte

const signedBytes = 16

// nonces makes each digest answer good for one request. Issuing a nonce stores
// nothing, so only those who know a password can take up memory.
type nonces struct {
	mutex  sync.Mutex
	key    string
	serial uint64
	// used has a bit for each count that was spent.
	used map[nonce]uint64
}

func newNonces() *nonces { return &nonces{key: rand.Text(), used: map[nonce]uint64{}} }

func (n *nonces) issue(now time.Time) string {
	n.mutex.Lock()
	defer n.mutex.Unlock()
	n.serial++
	var issued nonce
	binary.BigEndian.PutUint64(issued[:], uint64(now.Unix()))
	binary.BigEndian.PutUint64(issued[8:], n.serial)
	copy(issued[signedBytes:], n.signature(issued))
	return hex.EncodeToString(issued[:])
}

// spend reports whether a nonce is ours and fresh, and its count unused so far.
func (n *nonces) spend(nonceText, countText string, now time.Time) bool {
	decoded, err := hex.DecodeString(nonceText)
	count, _ := strconv.ParseUint(countText, 16, 32)
	if err != nil || len(decoded) != len(nonce{}) || count < 1 || count > maxNonceCount {
		return false
	}
	sent, bit := nonce(decoded), uint64(1)<<(count-1)
	issued := time.Unix(int64(binary.BigEndian.Uint64(sent[:])), 0)

	n.mutex.Lock()
	defer n.mutex.Unlock()
	if !hmac.Equal(sent[signedBytes:], n.signature(sent)) || now.Sub(issued) > nonceLifetime || n.used[sent]&bit != 0 {
		return false
	}
	n.used[sent] |= bit
	if len(n.used) >= maxUsedNonces {
		// With a new key every nonce is stale, so none needs remembering.
		n.key = rand.Text()
		clear(n.used)
	}
	return true
}

func (n *nonces) signature(of nonce) []byte {
	mac := hmac.New(sha256.New, []byte(n.key))
	mac.Write(of[:signedBytes])
	return mac.Sum(nil)[:len(of)-signedBytes]
}
