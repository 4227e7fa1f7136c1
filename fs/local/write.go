package local

import (
	"context"
	"errors"
	"os"
	"path"
	"time"

	"github.com/seqdav/seqdav/fs"
)

type writer struct {
	store      *Store
	name, temp string
	os         *os.File // nil once the writer is finished
	err        error
}

// Create implements fs.Store.
func (s *Store) Create(ctx context.Context, name string) (fs.Writer, error) {
	// This refuses before the content is sent what Commit would refuse after.
	if info, err := s.stat(name); info.IsDir {
		return nil, s.explain("create", name, fs.ErrIsDir)
	} else if err = s.explain("create", name, err); errors.Is(err, fs.ErrInvalidName) {
		return nil, err
	}
	temp := fs.TempName(name)
	f, err := s.root.OpenFile(temp, os.O_WRONLY|os.O_CREATE|os.O_EXCL, fs.Mode(ctx, 0o666))
	if err != nil {
		return nil, s.explain("create", name, err)
	}
	return &writer{store: s, name: name, temp: temp, os: f}, nil
}

func (w *writer) Write(p []byte) (n int, err error) {
	if w.err == nil {
		n, err = w.os.Write(p)
		w.err = w.store.explain("write", w.name, err)
	}
	return n, w.err
}

func (w *writer) Commit() (fs.Info, error) {
	defer w.Abort()
	if w.err != nil {
		return fs.Info{}, w.err
	}
	info, err := w.commit()
	return info, w.store.explain("write", w.name, err)
}

func (w *writer) commit() (fs.Info, error) {
	// Closing comes first because a network file system reports errors there.
	if err := errors.Join(w.os.Sync(), w.os.Close()); err != nil {
		return fs.Info{}, err
	}
	if err := w.store.replace(w.temp, w.name); err != nil {
		return fs.Info{}, err
	}
	w.os, w.err = nil, os.ErrClosed
	if err := w.store.syncParent(w.name); err != nil {
		return fs.Info{}, err
	}
	return w.store.stat(w.name)
}

func (w *writer) Abort() {
	if w.os != nil {
		_ = w.os.Close()
		_ = w.store.removeFile(w.temp) // or else Sweep will
		w.os, w.err = nil, os.ErrClosed
	}
}

// Mkdir implements fs.Store.
func (s *Store) Mkdir(_ context.Context, name string) error {
	err := fs.ErrInvalidName
	if valid(name) {
		err = s.root.Mkdir(name, 0o777)
	}
	if err == nil {
		err = s.syncParent(name)
	}
	return s.explain("make folder", name, err)
}

// SetModTime implements fs.Store.
func (s *Store) SetModTime(_ context.Context, name string, t time.Time) error {
	err := fs.ErrInvalidName
	if valid(name) {
		err = s.root.Chtimes(name, time.Time{}, t)
	}
	return s.explain("set the date of", name, err)
}

// Remove implements fs.Store.
func (s *Store) Remove(_ context.Context, name string) error {
	return s.explain("remove", name, s.remove(name))
}

func (s *Store) remove(name string) error {
	info, err := s.stat(name)
	switch {
	case err != nil:
		return err
	case name == ".":
		return fs.ErrPermission
	case info.IsDir:
		// A job's folder that lost its parts one by one would be served short meanwhile.
		aside := fs.TempName(name)
		defer s.discard(aside)
		err = s.root.Rename(name, aside)
	default:
		err = s.removeFile(name)
	}
	if err != nil {
		return err
	}
	return s.syncParent(name)
}

// RemoveVersion implements fs.Store.
func (s *Store) RemoveVersion(ctx context.Context, name, version string) error {
	return s.explain("remove", name, s.removeVersion(ctx, name, version))
}

func (s *Store) removeVersion(ctx context.Context, name, version string) error {
	release, err := s.holdOffAppends(ctx, name)
	if err != nil {
		return err
	}
	defer release()
	info, err := s.stat(name)
	if err != nil {
		return err
	}
	if info.Version != version {
		return fs.ErrChanged
	}
	isSame := func(aside string) bool {
		moved, err := s.stat(aside)
		return err == nil && moved.ID == info.ID && moved.Size == info.Size
	}
	if err := fs.RemoveIfSame(name, s.root.Rename, isSame, s.removeFile); err != nil {
		return err
	}
	return s.syncParent(name)
}

// Rename implements fs.Store.
func (s *Store) Rename(_ context.Context, from, to string) error {
	return s.explain("move", from, s.rename(from, to))
}

func (s *Store) rename(from, to string) error {
	source, err := s.stat(from)
	if err != nil {
		return err
	}
	if !valid(to) || fs.Within(to, from) || fs.Within(from, to) {
		return fs.ErrInvalidName
	}
	if target, statErr := s.stat(to); statErr == nil && (source.IsDir || target.IsDir) {
		err = fs.ReplaceInSteps(from, to, s.root.Rename, s.discard)
	} else {
		err = s.replace(from, to)
	}
	if err == nil {
		err = s.syncParent(to)
	}
	if err == nil && path.Dir(from) != path.Dir(to) {
		err = s.syncParent(from)
	}
	return err
}

// replace renames, but not in the middle of a RemoveVersion of to, which would
// have the new file aside for a moment, and lose it to a crash or an append.
func (s *Store) replace(from, to string) error {
	// It fails where there is no file, or none that RemoveVersion could have locked.
	release, _ := s.holdOffAppends(context.Background(), to)
	defer release()
	return s.root.Rename(from, to)
}

// syncParent makes a change to a name durable.
func (s *Store) syncParent(name string) error {
	if fs.IsReserved(path.Base(name)) {
		return nil // a crash is the end of it anyway
	}
	dir := path.Dir(name)
	return s.syncs.do(dir, func() error { return s.syncFolder(dir) })
}

// discard removes a temporary name. What it cannot remove is left to Sweep.
func (s *Store) discard(temp string) { _ = s.root.RemoveAll(temp) }
