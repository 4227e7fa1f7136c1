// Package cache is a layer that keeps chunks of a remote Store's files on a local disk.
//
// Chunks are kept by the version of their file, and each Open asks the Store for
// the current version, so nothing stale is served and two versions never mix.
package cache

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gofrs/flock"

	"github.com/seqdav/seqdav/fs"
)

// ErrInUse says that another process has the cache.
var ErrInUse = errors.New("another seqdav is using the cache")

// A Cache can serve several Stores. Its folder may be deleted at any time.
type Cache struct {
	dir     string
	owner   *flock.Flock
	policy  *policy
	writers chan struct{} // bounds the chunks that wait for the disk
	readers atomic.Uint64 // gives each open file a number

	hits, misses atomic.Int64

	mu       sync.Mutex
	fetching map[chunkID]chan struct{}
	resumeAt time.Time // after the disk has failed
}

// Open takes over a folder, in which it keeps at most limit bytes. One process
// has it at a time, since otherwise nobody could hold it to that.
func Open(dir, lockFile string, limit int64) (*Cache, error) {
	if err := os.MkdirAll(filepath.Dir(lockFile), 0o700); err != nil {
		return nil, err
	}
	c := &Cache{dir: dir, owner: flock.New(lockFile), writers: make(chan struct{}, 8), fetching: map[chunkID]chan struct{}{}}
	if free, err := c.owner.TryLock(); !free {
		return nil, cmp.Or(err, ErrInUse)
	}
	c.policy = newPolicy(limit, func(id chunkID) { _ = os.Remove(c.path(id)) })
	c.load()
	return c, nil
}

// Close gives the folder up.
func (c *Cache) Close() error { return c.owner.Close() }

// Usage says how a Cache has done since it was opened. An open file counts each
// chunk once: as a miss if it had that fetched, even ahead of time, and otherwise as a hit.
type Usage struct{ Hits, Misses, Bytes int64 }

// Usage returns the figures so far.
func (c *Cache) Usage() Usage { return Usage{c.hits.Load(), c.misses.Load(), c.policy.size()} }

// Wrap returns remote with its reads cached.
func (c *Cache) Wrap(remote fs.Store) fs.Store { return &store{remote, c} }

type store struct {
	fs.Store
	cache *Cache
}

func (s *store) Open(ctx context.Context, name string) (fs.File, error) {
	info, err := s.Stat(ctx, name)
	if err != nil {
		return nil, err
	}
	// A file that will have to be fetched is opened now, before it can be replaced.
	var remote fs.File
	if info.IsDir || !s.cache.policy.has(chunkID{info.Version, 0}) {
		if remote, err = s.Store.Open(ctx, name); err != nil {
			return nil, err
		}
		info = remote.Info()
	}
	f := &file{store: s, name: name, info: info, remote: remote, counted: map[int64]bool{}}
	if !fs.IsIncidental(ctx) {
		f.reader = s.cache.readers.Add(1)
	}
	f.lifetime, f.cancel = context.WithCancel(context.Background())
	return f, nil
}

// Pin keeps the chunks of files from being evicted, in place of those pinned before.
// It pins what it can, in order, and fails if that is not all.
func (c *Cache) Pin(files []fs.Info) (err error) {
	versions, room := map[string]bool{}, c.policy.limit/10*9
	for _, file := range files {
		if need := footprint(file.Size); need <= room {
			versions[file.Version], room = true, room-need
		} else {
			err = fmt.Errorf("%s is not pinned: pins may take up only nine tenths of the cache", file.Name)
		}
	}
	c.policy.pin(versions)
	return err
}

// Prefetch brings a file into the cache, if its Store has one.
func Prefetch(ctx context.Context, s fs.Store, name string) error {
	opened, err := s.Open(fs.Incidental(ctx), name)
	if err != nil {
		return err
	}
	defer opened.Close()
	f, cached := opened.(*file)
	for index := int64(0); cached && index*chunkSize < f.info.Size && err == nil; index++ {
		err = cmp.Or(ctx.Err(), f.fetch(index))
	}
	return err
}

// claim returns nil if a chunk is there, is on its way or cannot be kept.
// Otherwise the caller fetches it and calls done.
func (c *Cache) claim(id chunkID) (done func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.fetching[id] != nil || c.policy.has(id) || time.Now().Before(c.resumeAt) {
		return nil
	}
	c.fetching[id] = make(chan struct{})
	return func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		close(c.fetching[id])
		delete(c.fetching, id)
	}
}

// await returns when a chunk is not on its way.
func (c *Cache) await(id chunkID) {
	c.mu.Lock()
	arrived := c.fetching[id]
	c.mu.Unlock()
	if arrived != nil {
		<-arrived
	}
}

// pause lets reads pass by for a while, so that a full disk does not make each fetch in vain.
func (c *Cache) pause(err error) {
	slog.Warn("cannot write to the cache, so reads go to the store", "error", err)
	c.mu.Lock()
	defer c.mu.Unlock()
	c.resumeAt = time.Now().Add(10 * time.Second)
}
