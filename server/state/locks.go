package state

import (
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"sync"
	"time"

	"go.etcd.io/bbolt"

	"github.com/seqdav/seqdav/fs"
)

// The most locks that can be held at once, in all and by one user.
const (
	MaxLocks     = 10_000
	MaxUserLocks = 2_000
)

// ErrTooManyLocks refuses a lock past those limits.
var ErrTooManyLocks = errors.New("too many locks are held")

// A Lock is a write lock.
type Lock struct {
	Token   string    `json:"token"`
	Root    string    `json:"root"`
	IsDir   bool      `json:"is_dir"`
	Deep    bool      `json:"deep"`
	Shared  bool      `json:"shared"`
	Owner   string    `json:"owner"` // XML
	User    string    `json:"user"`  // who may use the token
	Expires time.Time `json:"expires"`
}

// Covers reports whether name is locked by l.
func (l *Lock) Covers(name string) bool { return l.Root == name || l.Deep && fs.Within(name, l.Root) }

// Locks is the table of locks. It does not judge conflicts between them.
type Locks struct {
	bolt    *bbolt.DB
	writing sync.Mutex // held across the wait for the disk, which readers are spared
	mu      sync.RWMutex
	held    map[string]Lock // by token, with some that have expired
}

func (t *Locks) load() error {
	return t.bolt.View(func(tx *bbolt.Tx) error {
		return tx.Bucket(locksBucket).ForEach(func(token, value []byte) error {
			var l Lock
			err := json.Unmarshal(value, &l)
			t.held[string(token)] = l
			return err
		})
	})
}

// Near returns the locks on name, on the folders above it and on all below it.
func (t *Locks) Near(name string) []Lock {
	now := time.Now()
	return t.find(func(l *Lock) bool {
		return l.Expires.After(now) && (fs.Within(name, l.Root) || fs.Within(l.Root, name))
	})
}

func (t *Locks) find(wanted func(*Lock) bool) (found []Lock) {
	t.mu.RLock()
	defer t.mu.RUnlock()
	for _, l := range t.held {
		if wanted(&l) {
			found = append(found, l)
		}
	}
	slices.SortFunc(found, func(a, b Lock) int { return strings.Compare(a.Token, b.Token) })
	return found
}

// Put adds or renews a lock, and forgets those that have expired.
func (t *Locks) Put(l Lock) error {
	now := time.Now()
	others := t.find(func(other *Lock) bool {
		return other.User == l.User && other.Token != l.Token && other.Expires.After(now)
	})
	if l.User != "" && len(others) >= MaxUserLocks {
		return ErrTooManyLocks
	}
	return t.change(func(other *Lock) bool { return other.Expires.Before(now) }, l)
}

// Remove ends the locks that match.
func (t *Locks) Remove(match func(*Lock) bool) error { return t.change(match) }

func (t *Locks) change(remove func(*Lock) bool, put ...Lock) error {
	t.writing.Lock()
	defer t.writing.Unlock()
	removed := t.find(remove)
	if len(removed)+len(put) == 0 {
		return nil
	}
	err := t.bolt.Update(func(tx *bbolt.Tx) (err error) {
		bucket := tx.Bucket(locksBucket)
		for _, l := range removed {
			err = errors.Join(err, bucket.Delete([]byte(l.Token)))
		}
		for _, l := range put {
			if _, renewed := t.held[l.Token]; !renewed && len(t.held)-len(removed) >= MaxLocks {
				return ErrTooManyLocks
			}
			value, jsonErr := json.Marshal(l)
			err = errors.Join(err, jsonErr, bucket.Put([]byte(l.Token), value))
		}
		return err
	})
	if err != nil {
		return err
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, l := range removed {
		delete(t.held, l.Token)
	}
	for _, l := range put {
		t.held[l.Token] = l
	}
	return nil
}
