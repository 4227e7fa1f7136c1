package auth

import (
	"context"
	"net/netip"
	"slices"
	"sync"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
)

const (
	freeFailures = 3
	firstPause   = 125 * time.Millisecond
	longestPause = 2 * time.Second
	forgetAfter  = 15 * time.Minute
	longestWait  = 30 * time.Second
)

// A throttle lets each address try one password at a time, with a pause after a wrong one.
// It knows nothing of users, so nobody can lock one out. The newest attempt goes first, or
// a user would wait behind all the guesses of someone who shares their address.
type throttle struct {
	mu       sync.Mutex
	lines    map[netip.Prefix][]chan struct{} // there is one while an attempt or a pause is on
	failures *lru.Cache[netip.Prefix, failures]
}

type failures struct {
	count int
	last  time.Time
}

func newThrottle() *throttle {
	t := &throttle{lines: map[netip.Prefix][]chan struct{}{}}
	t.failures, _ = lru.New[netip.Prefix, failures](100_000) // fails only for a size below one
	return t
}

// inTurn calls try when it is the client's turn.
func (t *throttle) inTurn(ctx context.Context, client netip.Addr, try func() (isWrong bool)) error {
	network, _ := client.Prefix(min(client.BitLen(), 64)) // one IPv6 machine has that many addresses
	if err := t.wait(ctx, network); err != nil {
		return err
	}
	var pause time.Duration
	defer func() { time.AfterFunc(pause, func() { t.passOn(network) }) }()
	if try() {
		f, _ := t.failures.Get(network)
		if time.Since(f.last) > forgetAfter {
			f.count = 0
		}
		if t.failures.Add(network, failures{f.count + 1, time.Now()}); f.count >= freeFailures {
			pause = min(firstPause<<min(f.count-freeFailures, 10), longestPause)
		}
	}
	return nil
}

func (t *throttle) wait(ctx context.Context, network netip.Prefix) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	line, isBusy := t.lines[network]
	if !isBusy {
		t.lines[network] = nil
		return nil
	}
	turn := make(chan struct{})
	t.lines[network] = append(line, turn)
	t.mu.Unlock()
	select {
	case <-turn:
	case <-ctx.Done():
	case <-time.After(longestWait):
	}
	t.mu.Lock()
	if at := slices.Index(t.lines[network], turn); at >= 0 {
		t.lines[network] = slices.Delete(t.lines[network], at, at+1)
		return ErrBusy
	}
	return nil
}

func (t *throttle) passOn(network netip.Prefix) {
	t.mu.Lock()
	defer t.mu.Unlock()
	line := t.lines[network]
	if len(line) == 0 {
		delete(t.lines, network)
		return
	}
	close(line[len(line)-1])
	t.lines[network] = line[:len(line)-1]
}
