//go:build unix

package local_test

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/seqdav/seqdav/fs"
	"github.com/seqdav/seqdav/fs/local"
	"github.com/seqdav/seqdav/fs/storetest"
)

var check = storetest.Check

func TestConformance(t *testing.T) {
	storetest.Run(t, func(t *testing.T) fs.Store { return storetest.Local(t, t.TempDir()) })
}

func TestNothingEscapes(t *testing.T) {
	ctx, dir, outside := t.Context(), t.TempDir(), t.TempDir()
	secret := filepath.Join(outside, "secret")
	check(t, os.WriteFile(secret, []byte("secret"), 0o600))
	s := storetest.Local(t, dir)
	storetest.Put(t, s, "file", "inside")
	for name, target := range map[string]string{
		"absolute": outside, "relative": "../" + filepath.Base(outside), "tofile": secret, "loop": "loop", "link": "file",
	} {
		check(t, os.Symlink(target, filepath.Join(dir, name)))
	}
	check(t, syscall.Mkfifo(filepath.Join(dir, "pipe"), 0o600))

	storetest.WantNames(t, s, ".", "file", "link")
	storetest.WantFile(t, s, "link", "inside")
	for _, name := range []string{"absolute/secret", "relative/secret", "tofile", "loop", "pipe"} {
		if _, err := s.Open(ctx, name); !errors.Is(err, fs.ErrNotExist) || strings.Contains(err.Error(), dir) {
			t.Errorf("Open %s: %v", name, err)
		}
		if s.Remove(ctx, name) == nil || s.Rename(ctx, name, "taken") == nil {
			t.Errorf("%s was removed or moved", name)
		}
	}
	for _, name := range []string{"absolute/new", "relative/new"} {
		if _, err := s.Create(ctx, name); err == nil || s.Mkdir(ctx, name) == nil || s.Rename(ctx, "file", name) == nil {
			t.Errorf("%s was made", name)
		}
	}
	storetest.Put(t, s, "tofile", "this replaces the link")
	outer := storetest.Local(t, outside)
	storetest.WantNames(t, outer, ".", "secret")
	storetest.WantFile(t, outer, "secret", "secret")
}

func TestVersionChangesThoughSizeAndDateArePutBack(t *testing.T) {
	dir := t.TempDir()
	s := storetest.Local(t, dir)
	storetest.Put(t, s, "file", "one")
	before := storetest.Stat(t, s, "file")
	time.Sleep(20 * time.Millisecond) // older kernels keep a coarse clock
	check(t, os.WriteFile(filepath.Join(dir, "file"), []byte("two"), 0o600))
	check(t, os.Chtimes(filepath.Join(dir, "file"), before.ModTime, before.ModTime))
	if after := storetest.Stat(t, s, "file"); after.Version == before.Version || !after.ModTime.Equal(before.ModTime) {
		t.Errorf("before %+v, after %+v", before, after)
	}
}

func TestFileCutWhileOpenIsAnError(t *testing.T) {
	dir := t.TempDir()
	s := storetest.Local(t, dir)
	storetest.Put(t, s, "file", "0123456789")
	f, err := s.Open(t.Context(), "file")
	check(t, err)
	defer f.Close()
	check(t, os.Truncate(filepath.Join(dir, "file"), 5))
	if err := fs.WriteAll(t.Context(), io.Discard, f); !errors.Is(err, fs.ErrChanged) {
		t.Errorf("got %v", err)
	}
}

// The append is left as a crash would leave it: a reader panics in the middle.
func TestCrashedAppendIsNeverSeen(t *testing.T) {
	dir := t.TempDir()
	s := storetest.Local(t, dir)
	storetest.Put(t, s, "log", "old")
	crash := func() {
		defer func() { _ = recover() }()
		_, _ = s.Append(t.Context(), "log", io.MultiReader(strings.NewReader("half"), (*strings.Reader)(nil)), 8)
	}
	crash()
	restarted := storetest.Local(t, dir)
	storetest.WantFile(t, restarted, "log", "old")
	_, err := restarted.Append(t.Context(), "log", strings.NewReader("!"), 1)
	check(t, err)
	storetest.WantFile(t, restarted, "log", "old!")

	crash()
	check(t, restarted.Sweep(t.Context()))
	if onDisk, err := os.ReadFile(filepath.Join(dir, "log")); err != nil || string(onDisk) != "old!" {
		t.Errorf("got %q, %v", onDisk, err)
	}
}

func TestReadersSeeOnlyWholeAppends(t *testing.T) {
	dir, piece := t.TempDir(), strings.Repeat("x", 100_001)
	writer, reader := storetest.Local(t, dir), storetest.Local(t, dir)
	storetest.Put(t, writer, "log", "")
	done := make(chan error, 1)
	go func() {
		var err error
		for i := 0; i < 100 && err == nil; i++ {
			_, err = writer.Append(t.Context(), "log", io.MultiReader(strings.NewReader(piece)), int64(len(piece)))
		}
		done <- err
	}()
	for len(done) == 0 {
		entries, err := reader.List(t.Context(), ".")
		check(t, err)
		for _, size := range []int64{entries[0].Size, storetest.Stat(t, reader, "log").Size} {
			if size%int64(len(piece)) != 0 {
				t.Fatalf("the log was seen with %d bytes", size)
			}
		}
	}
	check(t, <-done)
}

func TestSweepSparesWhatIsBeingWritten(t *testing.T) {
	dir := t.TempDir()
	temps := func() int {
		found, err := filepath.Glob(filepath.Join(dir, "logs", fs.ReservedPrefix+"tmp*"))
		check(t, err)
		return len(found)
	}
	first, err := local.Open(dir)
	check(t, err)
	check(t, first.Mkdir(t.Context(), "logs"))
	storetest.Put(t, first, fs.TempName("logs/copy")+"/file", "x")

	second, err := local.Open(dir)
	check(t, err)
	if check(t, second.Sweep(t.Context())); temps() != 1 {
		t.Fatal("the work of a process that is running was swept")
	}
	check(t, errors.Join(first.Close(), second.Close()))

	third := storetest.Local(t, dir)
	w, err := third.Create(t.Context(), "logs/new")
	check(t, err)
	check(t, third.Sweep(t.Context()))
	if _, err := w.Commit(); err != nil || temps() != 0 {
		t.Fatalf("%d temporary names are left, %v", temps(), err)
	}
}

func TestUploadThatRacesWithRemoveVersionIsNeverAbsent(t *testing.T) {
	ctx, dir := t.Context(), t.TempDir()
	s := storetest.Local(t, dir)
	name := fs.TempName("a") // whose changes wait for no sync, so that the race is close
	for range 10_000 {
		check(t, errors.Join(os.WriteFile(filepath.Join(dir, name), nil, 0o600), os.WriteFile(filepath.Join(dir, "new"), nil, 0o600)))
		version, removed := storetest.Stat(t, s, name).Version, make(chan error)
		go func() { removed <- s.RemoveVersion(ctx, name, version) }()
		renamed := s.Rename(ctx, "new", name)
		_, during := s.Stat(ctx, name)
		<-removed
		_, after := s.Stat(ctx, name)
		check(t, errors.Join(renamed, during, after))
	}
}
