package storetest

import (
	"bytes"
	"context"
	"io"
	"strings"
	"testing"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/seqdav/seqdav/codecs/compress"
	"github.com/seqdav/seqdav/codecs/seqfile"
	"github.com/seqdav/seqdav/codecs/writable"
	"github.com/seqdav/seqdav/fs"
	"github.com/seqdav/seqdav/fs/local"
	"github.com/seqdav/seqdav/fs/rules"
)

// Local returns a Store in dir that is closed when the test ends.
func Local(t testing.TB, dir string) *local.Store {
	t.Helper()
	s, err := local.Open(dir)
	Check(t, err)
	t.Cleanup(func() { Check(t, s.Close()) })
	return s
}

// Seq returns the lines of text as a SequenceFile with small blocks.
func Seq(t testing.TB, text string) string {
	t.Helper()
	var out bytes.Buffer
	w, err := seqfile.NewWriter(&out, seqfile.WriterOptions{Key: writable.Null, Value: writable.Text, BlockSize: 10_000})
	Check(t, err)
	for line := range strings.Lines(text) {
		Check(t, w.Append(nil, writable.AppendText(nil, []byte(strings.TrimSuffix(line, "\n")))))
	}
	Check(t, w.Close())
	return out.String()
}

// Rules returns the rules that text gives in YAML.
func Rules(t testing.TB, text string) (list rules.List) {
	t.Helper()
	Check(t, yaml.Unmarshal([]byte(text), &list))
	Check(t, list.Validate())
	return list
}

// Gzip returns text compressed.
func Gzip(t testing.TB, text string) string {
	t.Helper()
	stored, err := compress.Gzip.Encode(nil, []byte(text))
	Check(t, err)
	return string(stored)
}

// A Hooked Store calls Before ahead of each operation, which fails with any error that it returns.
type Hooked struct {
	fs.Store
	Before func(op, name string) error
}

func hook[T any](h Hooked, op, name string, act func() (T, error)) (none T, _ error) {
	if err := h.Before(op, name); err != nil {
		return none, err
	}
	return act()
}

func (h Hooked) do(op, name string, act func() error) error {
	if err := h.Before(op, name); err != nil {
		return err
	}
	return act()
}

// Stat implements fs.Store.
func (h Hooked) Stat(ctx context.Context, name string) (fs.Info, error) {
	return hook(h, "stat", name, func() (fs.Info, error) { return h.Store.Stat(ctx, name) })
}

// List implements fs.Store.
func (h Hooked) List(ctx context.Context, dir string) ([]fs.Info, error) {
	return hook(h, "list", dir, func() ([]fs.Info, error) { return h.Store.List(ctx, dir) })
}

// Open implements fs.Store.
func (h Hooked) Open(ctx context.Context, name string) (fs.File, error) {
	return hook(h, "open", name, func() (fs.File, error) { return h.Store.Open(ctx, name) })
}

// Create implements fs.Store. The Writer's operations are "write" and "commit".
func (h Hooked) Create(ctx context.Context, name string) (fs.Writer, error) {
	w, err := hook(h, "create", name, func() (fs.Writer, error) { return h.Store.Create(ctx, name) })
	if err != nil {
		return nil, err
	}
	return hookedWriter{w, h, name}, nil
}

// Append implements fs.Store.
func (h Hooked) Append(ctx context.Context, name string, content io.Reader, size int64) (fs.Info, error) {
	return hook(h, "append", name, func() (fs.Info, error) { return h.Store.Append(ctx, name, content, size) })
}

// Mkdir implements fs.Store.
func (h Hooked) Mkdir(ctx context.Context, name string) error {
	return h.do("mkdir", name, func() error { return h.Store.Mkdir(ctx, name) })
}

// Remove implements fs.Store.
func (h Hooked) Remove(ctx context.Context, name string) error {
	return h.do("remove", name, func() error { return h.Store.Remove(ctx, name) })
}

// RemoveVersion implements fs.Store.
func (h Hooked) RemoveVersion(ctx context.Context, name, version string) error {
	return h.do("remove", name, func() error { return h.Store.RemoveVersion(ctx, name, version) })
}

// SetModTime implements fs.Store.
func (h Hooked) SetModTime(ctx context.Context, name string, t time.Time) error {
	return h.do("date", name, func() error { return h.Store.SetModTime(ctx, name, t) })
}

// Lock implements fs.Store.
func (h Hooked) Lock(ctx context.Context, dir string) (held context.Context, unlock func(), err error) {
	if err := h.Before("lock", dir); err != nil {
		return nil, nil, err
	}
	return h.Store.Lock(ctx, dir)
}

// Rename implements fs.Store.
func (h Hooked) Rename(ctx context.Context, from, to string) error {
	return h.do("rename", from, func() error { return h.Store.Rename(ctx, from, to) })
}

type hookedWriter struct {
	fs.Writer
	store Hooked
	name  string
}

func (w hookedWriter) Write(p []byte) (int, error) {
	return hook(w.store, "write", w.name, func() (int, error) { return w.Writer.Write(p) })
}

func (w hookedWriter) Commit() (fs.Info, error) {
	return hook(w.store, "commit", w.name, w.Writer.Commit)
}
