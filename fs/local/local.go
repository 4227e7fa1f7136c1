// Package local is a Store in a folder of this machine.
//
// No name leads outside the folder. A symbolic link is followed if it is
// relative and stays inside; any other link, and anything that is not a regular
// file or a folder, is treated as absent. So is a name in another letter case,
// even where the system would find it, since locks and rules go by the name.
package local

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"syscall"
	"time"

	"github.com/gofrs/flock"

	"github.com/seqdav/seqdav/fs"
)

// Store implements fs.Store.
type Store struct {
	root       *os.Root
	errEscapes error // what os.Root says of a name that leaves it

	syncs syncGroup

	presence    *flock.Flock // shared by all who have the folder open
	sweepBefore time.Time
}

// Open opens an existing folder. The caller must close the Store.
func Open(dir string) (*Store, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, fmt.Errorf("it is not an existing folder: %w", err)
	}
	_, escapes := root.Stat("..")
	s := &Store{root: root, errEscapes: errors.Unwrap(escapes), syncs: syncGroup{folders: map[string]*folderSync{}}}
	s.announce()
	return s, nil
}

// Make is Open for a folder of our own, which it makes if need be, for its owner alone.
func Make(dir string) (*Store, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	return Open(dir)
}

// Close releases the folder.
func (s *Store) Close() error { return errors.Join(s.presence.Close(), s.root.Close()) }

// Reach fails if the folder has been removed, or another has taken its place.
func (s *Store) Reach() error {
	opened, openedErr := s.root.Stat(".")
	named, err := os.Stat(s.root.Name())
	if err = cmp.Or(err, openedErr); err == nil && !os.SameFile(opened, named) {
		return errors.New("the folder has been replaced since the start")
	}
	return err
}

// Stat implements fs.Store.
func (s *Store) Stat(_ context.Context, name string) (fs.Info, error) {
	info, err := s.stat(name)
	return info, s.explain("stat", name, err)
}

func (s *Store) stat(name string) (fs.Info, error) {
	if !valid(name) {
		return fs.Info{}, fs.ErrInvalidName
	}
	stat, err := s.root.Lstat(name)
	isLink := err == nil && stat.Mode()&os.ModeSymlink != 0
	if isLink {
		stat, err = s.root.Stat(name)
	}
	if err != nil {
		return fs.Info{}, err
	}
	if s.misspelled(name) {
		return fs.Info{}, fs.ErrNotExist
	}
	info, err := s.describe(name, stat, nil)
	info.IsLink = isLink && err == nil
	return info, err
}

// describe takes the file if it is open, or else nil.
func (s *Store) describe(name string, stat os.FileInfo, f *os.File) (_ fs.Info, err error) {
	if stat.IsDir() {
		return fs.Info{Name: path.Base(name), IsDir: true, ModTime: stat.ModTime()}, nil
	}
	if !stat.Mode().IsRegular() {
		return fs.Info{}, fs.ErrNotExist
	}
	size := stat.Size()
	if mayBeMidAppend(stat) {
		if f == nil {
			return s.openAndDescribe(name, stat)
		}
		if stat, size, err = settle(f, stat); err != nil {
			return fs.Info{}, err
		}
	}
	return s.fileInfo(name, stat, size)
}

func (s *Store) openAndDescribe(name string, stat os.FileInfo) (fs.Info, error) {
	f, err := s.open(name)
	if errors.Is(err, os.ErrPermission) {
		return s.fileInfo(name, stat, stat.Size()) // then nobody appends to it through us either
	}
	if err != nil {
		return fs.Info{}, err
	}
	defer f.Close()
	if stat, err = f.Stat(); err != nil {
		return fs.Info{}, err
	}
	return s.describe(name, stat, f)
}

func (s *Store) fileInfo(name string, stat os.FileInfo, size int64) (fs.Info, error) {
	id, changed, err := s.identity(name, stat)
	info := fs.Info{Name: path.Base(name), Size: size, ModTime: stat.ModTime(), ID: id}
	info.Version = version(id, changed, info)
	return info, err
}

func (s *Store) open(name string) (*os.File, error) {
	if !valid(name) {
		return nil, fs.ErrInvalidName
	}
	if s.misspelled(name) {
		return nil, fs.ErrNotExist
	}
	return s.root.OpenFile(name, os.O_RDONLY|openWithoutWaiting, 0)
}

// Lock implements fs.Store.
func (s *Store) Lock(ctx context.Context, dir string) (held context.Context, unlock func(), err error) {
	name := path.Join(dir, fs.LockName)
	// Making the file through the root shows that its path stays inside.
	f, err := s.root.OpenFile(name, os.O_CREATE|os.O_RDONLY, 0o666)
	if err != nil {
		return nil, nil, s.explain("lock", dir, err)
	}
	defer f.Close()
	lock := flock.New(filepath.Join(s.root.Name(), name))
	if _, err := lock.TryLockContext(ctx, 50*time.Millisecond); err != nil {
		return nil, nil, s.explain("lock", dir, err)
	}
	return ctx, func() { _ = lock.Close() }, nil
}

// Space implements fs.Store.
func (s *Store) Space(_ context.Context, dir string) (used, free int64, err error) {
	f, err := s.open(dir)
	if err == nil {
		defer f.Close()
		used, free, err = space(f)
	}
	return used, free, s.explain("measure", dir, err)
}

func valid(name string) bool {
	return filepath.IsLocal(name) && name == path.Clean(name) && !isAlias(name)
}

// explain gives an error its portable kind and the name as clients know it,
// in place of any path of this machine.
func (s *Store) explain(op, name string, err error) error {
	if err == nil {
		return nil
	}
	var errno syscall.Errno
	if errors.As(err, &errno) {
		err = errno
	}
	if kind, ok := errorKinds[errno]; ok {
		err = kind
	} else if errors.Is(err, s.errEscapes) {
		err = fs.ErrNotExist
	}
	return &os.PathError{Op: op, Path: name, Err: err}
}
