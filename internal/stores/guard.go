package stores

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"sync/atomic"
	"time"

	"github.com/seqdav/seqdav/fs"
)

// markFile tells a store from the empty folder that is there when its disk is not mounted.
const markFile = fs.ReservedPrefix + "share"

// markInterval is how long a mark that has been seen is taken to be there. A local one is looked for before each write too.
const markInterval = time.Second

// ErrUnmarked is the fs.ErrUnavailable of a store that has lost its mark.
var ErrUnmarked = fmt.Errorf("%w: it lacks the mark that it had, so its disk may not be mounted. "+
	"Mount it, or run seqdav restore. If it is meant to be as it is, run seqdav mark", fs.ErrUnavailable)

// A guard is a Store that is not available while it lacks a mark that it is known to have had.
type guard struct {
	place       Place
	expectsMark atomic.Bool
	seen        atomic.Int64 // when, in Unix nanoseconds
	current     atomic.Pointer[Store]

	mu     sync.Mutex
	opened []Store
}

func newGuard(place Place, s Store) *guard {
	g := &guard{place: place, opened: []Store{s}}
	g.current.Store(&s)
	return g
}

func (g *guard) toRead(ctx context.Context) (Store, error) {
	if !g.expectsMark.Load() || time.Since(time.Unix(0, g.seen.Load())).Abs() < markInterval {
		return *g.current.Load(), nil
	}
	return g.findMark(ctx)
}

func (g *guard) toWrite(ctx context.Context) (Store, error) {
	if !g.expectsMark.Load() || g.place.IsRemote() {
		return g.toRead(ctx)
	}
	return g.findMark(ctx)
}

func (g *guard) findMark(ctx context.Context) (Store, error) {
	s := *g.current.Load()
	_, err := s.Stat(ctx, markFile)
	if fs.Absent(err) && !g.place.IsRemote() {
		s, err = g.reopen(ctx)
	}
	if fs.Absent(err) {
		g.seen.Store(0)
		return nil, ErrUnmarked
	}
	if err == nil {
		g.seen.Store(time.Now().UnixNano())
	}
	return s, err
}

// reopen finds a disk that has been mounted over the folder that is open.
func (g *guard) reopen(ctx context.Context) (Store, error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	s := *g.current.Load()
	if _, err := s.Stat(ctx, markFile); err == nil {
		return s, nil // another call has just done it
	}
	s, err := g.place.Open(ctx)
	if err != nil {
		return nil, err
	}
	if _, err := s.Stat(ctx, markFile); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	g.opened = append(g.opened, s)
	g.current.Store(&s)
	return s, nil
}

func (g *guard) Close() (err error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	for _, s := range g.opened {
		err = errors.Join(err, s.Close())
	}
	return err
}

func with[T any](ctx context.Context, get func(context.Context) (Store, error), use func(Store) (T, error)) (none T, _ error) {
	s, err := get(ctx)
	if err != nil {
		return none, err
	}
	return use(s)
}

func (g *guard) write(ctx context.Context, change func(Store) error) error {
	_, err := with(ctx, g.toWrite, func(s Store) (struct{}, error) { return struct{}{}, change(s) })
	return err
}

func (g *guard) Stat(ctx context.Context, name string) (fs.Info, error) {
	return with(ctx, g.toRead, func(s Store) (fs.Info, error) { return s.Stat(ctx, name) })
}

func (g *guard) List(ctx context.Context, dir string) ([]fs.Info, error) {
	return with(ctx, g.toRead, func(s Store) ([]fs.Info, error) { return s.List(ctx, dir) })
}

func (g *guard) Open(ctx context.Context, name string) (fs.File, error) {
	return with(ctx, g.toRead, func(s Store) (fs.File, error) { return s.Open(ctx, name) })
}

func (g *guard) Space(ctx context.Context, dir string) (used, free int64, err error) {
	s, err := g.toRead(ctx)
	if err != nil {
		return 0, 0, err
	}
	return s.Space(ctx, dir)
}

func (g *guard) Create(ctx context.Context, name string) (fs.Writer, error) {
	return with(ctx, g.toWrite, func(s Store) (fs.Writer, error) { return s.Create(ctx, name) })
}

func (g *guard) Append(ctx context.Context, name string, content io.Reader, size int64) (fs.Info, error) {
	return with(ctx, g.toWrite, func(s Store) (fs.Info, error) { return s.Append(ctx, name, content, size) })
}

func (g *guard) SetModTime(ctx context.Context, name string, t time.Time) error {
	return g.write(ctx, func(s Store) error { return s.SetModTime(ctx, name, t) })
}

func (g *guard) Mkdir(ctx context.Context, name string) error {
	return g.write(ctx, func(s Store) error { return s.Mkdir(ctx, name) })
}

func (g *guard) Remove(ctx context.Context, name string) error {
	return g.write(ctx, func(s Store) error { return s.Remove(ctx, name) })
}

func (g *guard) RemoveVersion(ctx context.Context, name, version string) error {
	return g.write(ctx, func(s Store) error { return s.RemoveVersion(ctx, name, version) })
}

func (g *guard) Rename(ctx context.Context, from, to string) error {
	return g.write(ctx, func(s Store) error { return s.Rename(ctx, from, to) })
}

func (g *guard) Lock(ctx context.Context, dir string) (held context.Context, unlock func(), err error) {
	s, err := g.toWrite(ctx)
	if err != nil {
		return nil, nil, err
	}
	return s.Lock(ctx, dir)
}
