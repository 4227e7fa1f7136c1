package cache_test

import (
	"bytes"
	"context"
	"errors"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/seqdav/seqdav/fs"
	"github.com/seqdav/seqdav/fs/cache"
	"github.com/seqdav/seqdav/fs/storetest"
)

const mib = 1 << 20

var check = storetest.Check

// A rig is a cache in front of a store that counts the bytes read from it.
type rig struct {
	fs.Store
	t        *testing.T
	dir      string
	limit    int64
	remote   fs.Store
	cache    *cache.Cache
	fetched  atomic.Int64
	contents map[string][]byte
}

type meteredStore struct {
	fs.Store
	count *atomic.Int64
}

type meteredFile struct {
	fs.File
	count *atomic.Int64
}

func (s meteredStore) Open(ctx context.Context, name string) (fs.File, error) {
	f, err := s.Store.Open(ctx, name)
	return meteredFile{f, s.count}, err
}

func (f meteredFile) WriteRange(ctx context.Context, w io.Writer, offset, n int64) error {
	f.count.Add(n)
	return f.File.WriteRange(ctx, w, offset, n)
}

func (f meteredFile) ReadAt(p []byte, offset int64) (int, error) {
	f.count.Add(int64(len(p)))
	return f.File.ReadAt(p, offset)
}

func newRig(t *testing.T, limit int64) *rig {
	r := &rig{t: t, dir: filepath.Join(t.TempDir(), "chunks"), limit: limit, remote: storetest.Local(t, t.TempDir()), contents: map[string][]byte{}}
	r.restart()
	t.Cleanup(func() { check(t, r.cache.Close()) })
	return r
}

func (r *rig) restart() {
	if r.cache != nil {
		check(r.t, r.cache.Close())
	}
	var err error
	r.cache, err = cache.Open(r.dir, r.dir+".lock", r.limit)
	check(r.t, err)
	r.Store = r.cache.Wrap(meteredStore{r.remote, &r.fetched})
}

func (r *rig) put(name string, size int) {
	content := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{name[0], byte(len(r.contents[name]) + 1)}).Read(content)
	r.contents[name] = content
	storetest.Put(r.t, r.remote, name, string(content))
}

func (r *rig) read(name string) {
	if got, err := fs.ReadFile(r.t.Context(), r, name); err != nil || !bytes.Equal(got, r.contents[name]) {
		r.t.Errorf("%s: got %d bytes, %v", name, len(got), err)
	}
}

// wantFetched checks the bytes fetched since it was last called, and that the cache keeps to its limit.
func (r *rig) wantFetched(want int64) {
	r.t.Helper()
	if got := r.fetched.Swap(0); got != want {
		r.t.Errorf("%d bytes were fetched, want %d", got, want)
	}
	var used int64
	for _, file := range r.chunkFiles() {
		info, err := os.Stat(file)
		check(r.t, err)
		used += info.Size()
	}
	if used > r.limit {
		r.t.Errorf("the cache holds %d bytes", used)
	}
}

func (r *rig) chunkFiles() []string {
	files, err := filepath.Glob(filepath.Join(r.dir, "*"))
	check(r.t, err)
	return files
}

func TestConformance(t *testing.T) {
	for _, limit := range []int64{1, 2 * mib, 100 * mib} {
		storetest.Run(t, func(t *testing.T) fs.Store { return newRig(t, limit) })
	}
}

func TestAnyRangeIsRight(t *testing.T) {
	r := newRig(t, 3*mib)
	r.put("a", 5*mib+12_345)
	f, err := r.Open(t.Context(), "a")
	check(t, err)
	defer f.Close()
	random := rand.New(rand.NewPCG(1, 1))
	for range 200 {
		offset := random.IntN(len(r.contents["a"]))
		got := make([]byte, random.IntN(len(r.contents["a"])-offset+1)>>random.IntN(20))
		if _, err := f.ReadAt(got, int64(offset)); err != nil || !bytes.Equal(got, r.contents["a"][offset:][:len(got)]) {
			t.Fatalf("%d bytes at %d are wrong: %v", len(got), offset, err)
		}
	}
}

func TestConcurrentMissesFetchOnceAndARestartKeepsThem(t *testing.T) {
	r := newRig(t, 200*mib)
	r.put("a", 10*mib+1)
	var readers sync.WaitGroup
	for range 8 {
		readers.Go(func() { r.read("a") })
	}
	readers.Wait()
	r.wantFetched(10*mib + 1)
	if _, err := cache.Open(r.dir, r.dir+".lock", r.limit); !errors.Is(err, cache.ErrInUse) {
		t.Errorf("a second owner got %v", err)
	}
	r.restart()
	r.read("a")
	r.wantFetched(0)
	r.limit = 2 * mib
	r.restart()
	r.wantFetched(0)
}

func TestWhatIsFetchedAheadIsNoHit(t *testing.T) {
	r := newRig(t, 200*mib)
	r.put("a", 12*mib)
	for hits := int64(0); hits <= 12; hits += 12 {
		r.read("a")
		if got := r.cache.Usage(); got.Hits != hits || got.Misses != 12 || got.Bytes < 12*mib {
			t.Errorf("got %+v, want %d hits", got, hits)
		}
	}
}

func TestSequentialReadsFetchAhead(t *testing.T) {
	r := newRig(t, 200*mib)
	r.put("a", 20*mib)
	f, err := r.Open(t.Context(), "a")
	check(t, err)
	defer f.Close()
	check(t, f.WriteRange(t.Context(), io.Discard, 15*mib, 1000))
	r.wantFetched(mib)
	check(t, f.WriteRange(t.Context(), io.Discard, 0, 5*mib))
	for r.fetched.Load() <= 5*mib {
		time.Sleep(time.Millisecond)
	}
}

func TestReplacedFileIsNeverStaleOrMixed(t *testing.T) {
	r := newRig(t, 100*mib)
	r.put("a", 3*mib)
	first, err := r.Open(t.Context(), "a")
	check(t, err)
	check(t, errors.Join(first.WriteRange(t.Context(), io.Discard, 0, 10), first.Close()))
	half, err := r.Open(t.Context(), "a")
	check(t, err)
	defer half.Close()
	r.put("a", 3*mib)
	r.read("a")
	if err := fs.WriteAll(t.Context(), io.Discard, half); !errors.Is(err, fs.ErrChanged) {
		t.Errorf("got %v", err)
	}
}

func TestScanLeavesTheHotSetAndPinsAlone(t *testing.T) {
	r := newRig(t, 12*mib)
	r.put("hot", 3*mib)
	r.put("pinned", 3*mib)
	r.put("scan", 30*mib)
	pinned := storetest.Stat(t, r, "pinned")
	if err := r.cache.Pin([]fs.Info{storetest.Stat(t, r, "scan"), pinned}); err == nil {
		t.Error("a file that does not fit was pinned")
	}
	check(t, cache.Prefetch(t.Context(), r, "pinned"))
	r.read("hot")
	r.read("hot")
	r.wantFetched(6 * mib)

	// A view is read twice: for its index, and then for its text.
	_, err := fs.ReadFile(fs.Incidental(t.Context()), r, "scan")
	check(t, err)
	r.read("scan")
	r.fetched.Store(0)
	r.read("hot")
	r.read("pinned")
	r.wantFetched(0)

	check(t, r.cache.Pin(nil))
	r.read("scan")
	r.fetched.Store(0)
	r.read("pinned")
	r.wantFetched(3 * mib)
}

func TestDamageToTheCacheIsOnlyAMiss(t *testing.T) {
	r := newRig(t, 100*mib)
	r.put("a", 5*mib)
	r.read("a")
	r.wantFetched(5 * mib)
	files := r.chunkFiles()
	flipped, err := os.ReadFile(files[0])
	check(t, err)
	flipped[500_000] ^= 1
	check(t, errors.Join(os.WriteFile(files[0], flipped, 0o600), os.Truncate(files[1], 100), os.Rename(files[2], files[3]),
		os.WriteFile(filepath.Join(r.dir, "junk"), nil, 0o600)))
	r.restart()
	r.read("a")
	r.wantFetched(4 * mib)

	check(t, os.RemoveAll(r.dir))
	r.read("a")
	r.read("a")
	r.wantFetched(5 * mib)

	check(t, errors.Join(os.RemoveAll(r.dir), os.WriteFile(r.dir, nil, 0o600))) // so that nothing can be written
	r.read("a")
}
