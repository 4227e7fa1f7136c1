package fs

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"path"
	"time"
)

type incidentalKey struct{}

// Incidental marks the reads of files opened with it as ones that do not show
// that anybody wants the file, such as those for an index or a backup.
func Incidental(ctx context.Context) context.Context {
	return context.WithValue(ctx, incidentalKey{}, true)
}

// IsIncidental reports whether ctx comes from Incidental.
func IsIncidental(ctx context.Context) bool { return ctx.Value(incidentalKey{}) != nil }

type privateKey struct{}

// Private marks the files that are made with it as ones that only their owner may read, where the store has owners.
func Private(ctx context.Context) context.Context { return context.WithValue(ctx, privateKey{}, true) }

// Mode returns the permissions for a new file, given the store's usual ones.
func Mode(ctx context.Context, usual os.FileMode) os.FileMode {
	if ctx.Value(privateKey{}) != nil {
		return 0o600
	}
	return usual
}

// ReadFile returns a file's content.
func ReadFile(ctx context.Context, s Store, name string) ([]byte, error) {
	f, err := s.Open(ctx, name)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	content := bytes.NewBuffer(make([]byte, 0, f.Info().Size+bytes.MinRead))
	err = WriteAll(ctx, content, f)
	return content.Bytes(), err
}

// WriteAll writes the whole of f to w.
func WriteAll(ctx context.Context, w io.Writer, f File) error {
	return f.WriteRange(ctx, w, 0, f.Info().Size)
}

// Save makes a file of what fill writes or, if that fails, changes nothing.
func Save(ctx context.Context, s Store, name string, fill func(io.Writer) error) (Info, error) {
	w, err := s.Create(ctx, name)
	if err != nil {
		return Info{}, err
	}
	defer w.Abort()
	if err := fill(w); err != nil {
		return Info{}, err
	}
	return w.Commit()
}

// WriteFile makes a file of content, and any folders that it needs.
func WriteFile(ctx context.Context, s Store, name string, content []byte) error {
	if err := MkdirAll(ctx, s, path.Dir(name)); err != nil {
		return err
	}
	_, err := Save(ctx, s, name, func(w io.Writer) error {
		_, err := w.Write(content)
		return err
	})
	return err
}

// AppendByRewrite does what Append does by making the file anew. It also
// takes a name that is free, or one that s can only read, such as a view's.
func AppendByRewrite(ctx context.Context, s Store, name string, content io.Reader, size int64) (Info, error) {
	return Save(ctx, s, name, func(w io.Writer) error {
		old, err := s.Open(ctx, name)
		if err == nil {
			err = errors.Join(WriteAll(ctx, w, old), old.Close())
		} else if errors.Is(err, ErrNotExist) {
			err = nil
		}
		if err == nil {
			_, err = io.CopyN(w, content, size)
		}
		return err
	})
}

// MkdirAll makes a folder and any missing folders above it.
func MkdirAll(ctx context.Context, s Store, dir string) error {
	if dir == "." {
		return nil
	}
	err := s.Mkdir(ctx, dir)
	if errors.Is(err, ErrNotExist) {
		if err = MkdirAll(ctx, s, path.Dir(dir)); err == nil {
			err = s.Mkdir(ctx, dir)
		}
	}
	if errors.Is(err, ErrExist) {
		return nil
	}
	return err
}

// Copy copies a file or a folder, with all that s lists in it, to a name that
// is free. It takes many steps, so copy to a TempName and then rename that.
func Copy(ctx context.Context, s Store, from, to string) error {
	f, err := s.Open(ctx, from)
	if errors.Is(err, ErrIsDir) {
		return copyFolder(ctx, s, from, to)
	}
	if err != nil {
		return err
	}
	defer f.Close()
	_, err = Save(ctx, s, to, func(w io.Writer) error { return WriteAll(ctx, w, f) })
	return err
}

func copyFolder(ctx context.Context, s Store, from, to string) error {
	entries, err := s.List(ctx, from)
	if err != nil {
		return err
	}
	if err := s.Mkdir(ctx, to); err != nil {
		return err
	}
	for _, entry := range entries {
		if err := Copy(ctx, s, path.Join(from, entry.Name), path.Join(to, entry.Name)); err != nil {
			return err
		}
	}
	return ctx.Err()
}

// Latest returns the later of two dates.
func Latest(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}
