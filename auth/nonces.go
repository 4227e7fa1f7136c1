package auth

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"sync"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"
)

const (
	nonceLife  = time.Hour
	mostNonces = 100_000
	// countWindow is how far out of order the requests with one nonce may come.
	countWindow = 256
)

// nonces makes sure that each Digest is used once. A nonce is a time and a signature,
// so nothing is remembered for a client that has not shown the right password.
type nonces struct {
	key   []byte
	began time.Time

	mu     sync.Mutex
	last   time.Duration // each nonce has a later time than the one before
	oldest time.Duration // that may still be used, since later ones have not been forgotten
	used   *simplelru.LRU[time.Duration, *counts]
}

// counts is the latest nonce counts that have been used, each at its remainder.
type counts struct {
	highest uint64
	seen    [countWindow / 64]uint64
}

func newNonces() *nonces {
	n := &nonces{key: []byte(rand.Text()), began: time.Now()}
	n.used, _ = simplelru.NewLRU(mostNonces, func(made time.Duration, _ *counts) { n.oldest = max(n.oldest, made+1) }) // the size is right
	return n
}

func (n *nonces) sign(made time.Duration) string {
	mac, stamp := hmac.New(sha256.New, n.key), binary.BigEndian.AppendUint64(nil, uint64(made))
	mac.Write(stamp)
	return hex.EncodeToString(mac.Sum(stamp)[:24])
}

func (n *nonces) challenge(stale bool) string {
	n.mu.Lock()
	n.last = max(n.last+1, time.Since(n.began))
	made := n.last
	n.mu.Unlock()
	return fmt.Sprintf(`Digest realm="%s", qop="auth", algorithm=MD5, nonce="%s"%s`, realm, n.sign(made), map[bool]string{true: ", stale=true"}[stale])
}

// use reports whether a nonce is ours and still good, and whether it comes with this count for the first time.
func (n *nonces) use(nonce string, count uint64) (live, first bool) {
	stamp, _ := hex.DecodeString(nonce) // the signature will not fit
	if len(stamp) < 8 {
		return false, false
	}
	made := time.Duration(binary.BigEndian.Uint64(stamp))
	if !hmac.Equal([]byte(nonce), []byte(n.sign(made))) || time.Since(n.began)-made > nonceLife {
		return false, false
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	c, known := n.used.Get(made)
	if !known {
		if made < n.oldest {
			return false, false
		}
		c = new(counts)
		n.used.Add(made, c)
	}
	if count+countWindow <= c.highest {
		return false, false
	}
	for passed := c.highest + 1; passed <= min(count, c.highest+countWindow); passed++ {
		c.seen[passed%countWindow/64] &^= 1 << (passed % 64)
	}
	word, bit := &c.seen[count%countWindow/64], uint64(1)<<(count%64)
	first, *word, c.highest = *word&bit == 0, *word|bit, max(c.highest, count)
	return true, first
}
