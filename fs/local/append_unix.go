//go:build unix

package local

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/seqdav/seqdav/fs"
)

// An append writes in place. While it does, the file has an attribute that
// holds the size that it had before, and every reader in every process stops
// there. The attribute is removed once the new bytes are durable, so a crash
// leaves it, and with it the old content. The file also has the sticky bit for
// that time, which spares readers from asking each file for the attribute.
const appendAttribute = "user.seqdav.append"

// A pendingAppend is the value of appendAttribute.
type pendingAppend struct{ from, to int64 }

// justChanged covers the kernel's reading a file's mode a moment before its size.
const justChanged = 2 * time.Second

// Append implements fs.Store.
func (s *Store) Append(ctx context.Context, name string, content io.Reader, size int64) (fs.Info, error) {
	info, err := s.appendInPlace(ctx, name, content, size)
	if errors.Is(err, errors.ErrUnsupported) {
		return fs.AppendByRewrite(ctx, s, name, content, size)
	}
	if err != nil {
		return fs.Info{}, s.explain("append to", name, err)
	}
	return info, nil
}

func (s *Store) appendInPlace(ctx context.Context, name string, content io.Reader, size int64) (fs.Info, error) {
	f, stat, err := s.lockAndRepair(ctx, name)
	if err != nil {
		return fs.Info{}, err
	}
	defer f.Close()
	if err := appendTo(f, stat, content, size); err != nil {
		return fs.Info{}, err
	}
	return s.describeOpen(name, f)
}

func appendTo(f *os.File, stat os.FileInfo, content io.Reader, size int64) (err error) {
	value := binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(nil, uint64(stat.Size())), uint64(stat.Size()+size))
	if err := f.Chmod(stat.Mode() | os.ModeSticky); err != nil {
		return errors.ErrUnsupported // the file is another user's
	}
	if err := unix.Fsetxattr(int(f.Fd()), appendAttribute, value, 0); err != nil {
		_ = f.Chmod(stat.Mode())
		return err // which is ErrUnsupported where there are no attributes
	}
	if _, err = io.CopyN(io.NewOffsetWriter(f, stat.Size()), content, size); err == nil {
		err = f.Sync()
	}
	if err != nil {
		return errors.Join(err, rollBack(f, stat, stat.Size()))
	}
	return endAppend(f, stat)
}

// lockAndRepair opens a file as its only appender, and undoes any append that crashed.
func (s *Store) lockAndRepair(ctx context.Context, name string) (*os.File, os.FileInfo, error) {
	f, err := s.openLocked(ctx, name, os.O_WRONLY)
	if err != nil {
		return nil, nil, err
	}
	stat, err := repair(f)
	if err != nil {
		_ = f.Close()
		return nil, nil, err
	}
	return f, stat, nil
}

// holdOffAppends returns a release that does nothing if it fails.
func (s *Store) holdOffAppends(ctx context.Context, name string) (release func(), err error) {
	f, err := s.openLocked(ctx, name, os.O_RDONLY)
	return func() { _ = f.Close() }, err
}

// openLocked returns the file that has the name once the lock is had, which a pack may have changed.
func (s *Store) openLocked(ctx context.Context, name string, mode int) (*os.File, error) {
	if !valid(name) {
		return nil, fs.ErrInvalidName
	}
	for {
		f, err := s.root.OpenFile(name, mode|openWithoutWaiting, 0)
		if err != nil {
			return nil, err
		}
		if err = lockFile(ctx, f); err == nil {
			locked, lockedErr := f.Stat()
			named, namedErr := s.root.Stat(name)
			if err = cmp.Or(lockedErr, namedErr); err == nil && os.SameFile(locked, named) {
				return f, nil
			}
		}
		if _ = f.Close(); err != nil {
			return nil, err
		}
	}
}

func lockFile(ctx context.Context, f *os.File) error {
	for deadline := time.Now().Add(10 * time.Second); ctx.Err() == nil && time.Now().Before(deadline); time.Sleep(time.Millisecond) {
		if err := unix.Flock(int(f.Fd()), unix.LOCK_EX|unix.LOCK_NB); !errors.Is(err, unix.EWOULDBLOCK) {
			return err
		}
	}
	return fmt.Errorf("%w: another program has locked the file", fs.ErrUnavailable)
}

func repair(f *os.File) (os.FileInfo, error) {
	stat, err := f.Stat()
	switch {
	case err != nil:
		return nil, err
	case !stat.Mode().IsRegular():
		return nil, fs.ErrNotExist
	case stat.Mode()&os.ModeSticky == 0:
		return stat, nil
	}
	if pending, ok := readPending(f); ok {
		if err := rollBack(f, stat, pending.visibleSize(stat.Size())); err != nil {
			return nil, err
		}
	}
	return f.Stat()
}

func rollBack(f *os.File, stat os.FileInfo, size int64) error {
	if err := f.Truncate(size); err != nil {
		return err
	}
	return endAppend(f, stat)
}

func endAppend(f *os.File, stat os.FileInfo) error {
	if err := unix.Fremovexattr(int(f.Fd()), appendAttribute); err != nil {
		return err
	}
	return errors.Join(f.Chmod(stat.Mode()&^os.ModeSticky), f.Sync())
}

func readPending(f *os.File) (pendingAppend, bool) {
	var value [16]byte
	n, err := unix.Fgetxattr(int(f.Fd()), appendAttribute, value[:])
	return pendingAppend{int64(binary.BigEndian.Uint64(value[:])), int64(binary.BigEndian.Uint64(value[8:]))}, err == nil && n == len(value)
}

// visibleSize hides nothing of a file that another program has changed since a crash.
func (p pendingAppend) visibleSize(size int64) int64 {
	if p.from <= size && size <= p.to {
		return p.from
	}
	return size
}

// mayBeMidAppend reports whether a file's size must be found by settle.
func mayBeMidAppend(stat os.FileInfo) bool {
	sys := stat.Sys().(*syscall.Stat_t)
	return stat.Mode()&os.ModeSticky != 0 || time.Since(time.Unix(0, changeTime(sys))).Abs() < justChanged
}

// settle returns a state of f that is no older than stat, and how much of it is whole.
func settle(f *os.File, stat os.FileInfo) (_ os.FileInfo, size int64, err error) {
	for range 100 {
		pending, isPending := readPending(f)
		after, err := f.Stat()
		switch {
		case err != nil:
			return nil, 0, err
		case isPending && (after.Size() == stat.Size() || pending.visibleSize(after.Size()) == pending.from):
			return after, pending.visibleSize(after.Size()), nil
		case after.Size() == stat.Size():
			return after, after.Size(), nil // it had this size while no append was pending
		}
		stat = after
	}
	return stat, stat.Size(), nil // another program is writing to it without a pause
}

// repairCrashed undoes an append that crashed, for the sake of other programs that read the folder.
func (s *Store) repairCrashed(ctx context.Context, name string, entry os.DirEntry) {
	if stat, err := entry.Info(); err == nil && stat.Mode().IsRegular() && stat.Mode()&os.ModeSticky != 0 {
		if f, _, err := s.lockAndRepair(ctx, name); err == nil {
			_ = f.Close()
		}
	}
}
