// Package columns parses each version of a file once, into Parquet in the cache,
// so that all datasets share that work.
package columns

import (
	"context"
	"hash/crc32"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/singleflight"

	"github.com/seqdav/seqdav/aggregator/parse"
	"github.com/seqdav/seqdav/codecs"
	"github.com/seqdav/seqdav/fs"
	"github.com/seqdav/seqdav/fs/memofile"
)

// Format is part of every key. Change it when a file would be parsed or kept differently.
const Format = "columns 3"

const (
	parquetSuffix = ".parquet"
	rejectsSuffix = ".rejects"

	// idleLimit is how long rows are kept after their last use. A summary is small, and stays.
	idleLimit = 36 * time.Hour
	// busyLimit is how long any are kept, since the next run or a query may want what this run did not.
	busyLimit = 30 * time.Minute
)

// A File is one version of a stored file of rows, plain or compressed.
type File struct {
	Name    string
	Version string
	Size    int64
	Layout  codecs.Layout
	Format  *parse.Format
}

// A Cache serves one run of the aggregator. It is safe for concurrent use, and
// its folder may be deleted at any time.
type Cache struct {
	store     fs.Store
	dir       string
	summaries *memofile.Map[*Summary]
	parsing   singleflight.Group
	formats   sync.Map // the digest of each *parse.Format
	used      sync.Map // keys of the entries that Sweep must keep
	checked   sync.Map // paths of the Parquet files whose checksum is right
}

// New returns a Cache in dir for the files of a Store that has no views. The caller must Save it.
func New(stored fs.Store, dir string) *Cache {
	return &Cache{store: stored, dir: filepath.Join(dir, "rows"), summaries: memofile.New[*Summary](filepath.Join(dir, "summaries"), Format)}
}

// Save keeps the summaries for later runs.
func (c *Cache) Save() { c.summaries.Save() }

func (c *Cache) key(f File) string {
	format, known := c.formats.Load(f.Format)
	if !known {
		format, _ = c.formats.LoadOrStore(f.Format, fs.Digest(Format, f.Format.String()))
	}
	key := fs.Digest(format.(string), f.Name, f.Version, f.Layout.String())
	c.used.Store(key, true)
	return key
}

func (c *Cache) path(f File, suffix string) string { return filepath.Join(c.dir, c.key(f)+suffix) }

// Summary describes f or, if that has been replaced and is not cached, a later version.
func (c *Cache) Summary(ctx context.Context, f File) (*Summary, error) {
	if summary, known := c.Known(f); known {
		return summary, nil
	}
	return c.parse(ctx, f)
}

// Known returns the Summary of f, if that is cached.
func (c *Cache) Known(f File) (*Summary, bool) { return c.summaries.Get(c.key(f)) }

// Parquet returns the path of a Parquet file of the good rows of f.
func (c *Cache) Parquet(ctx context.Context, f File) (string, error) {
	path := c.path(f, parquetSuffix)
	_, err, _ := c.parsing.Do(path, func() (any, error) {
		if _, checked := c.checked.Load(path); checked && exists(path) {
			return nil, nil
		}
		if summary, known := c.Known(f); !known || !hasChecksum(path, summary.Checksum) {
			return nil, c.parseAgain(ctx, f)
		}
		c.checked.Store(path, true)
		return nil, os.Chtimes(path, time.Time{}, time.Now())
	})
	return path, err
}

// Rejects opens a table of the bad rows of f: file, line and reason.
func (c *Cache) Rejects(ctx context.Context, f File) (*os.File, error) {
	path := c.path(f, rejectsSuffix)
	if !exists(path) {
		if err := c.parseAgain(ctx, f); err != nil {
			return nil, err
		}
	}
	return os.Open(path)
}

// parseAgain is parse for just the version that f names.
func (c *Cache) parseAgain(ctx context.Context, f File) error {
	summary, err := c.parse(ctx, f)
	if fs.Absent(err) || err == nil && summary.Version != f.Version {
		return &os.PathError{Op: "read", Path: f.Name, Err: fs.ErrChanged}
	}
	return err
}

// Sweep removes what this Cache has not been asked for, and rows that have long been idle.
func (c *Cache) Sweep() {
	entries, _ := os.ReadDir(c.dir) // what is not removed now will be next time
	c.sweepPending(entries)
	left := map[string]bool{}
	isUsed := func(key string) bool {
		_, used := c.used.Load(key)
		return used
	}
	for _, entry := range entries {
		key, _, _ := strings.Cut(entry.Name(), ".")
		limit := busyLimit
		if isUsed(key) {
			if limit = idleLimit; strings.HasSuffix(entry.Name(), rejectsSuffix) {
				continue
			}
		}
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > limit {
			_ = os.Remove(filepath.Join(c.dir, entry.Name()))
		} else {
			left[key] = true
		}
	}
	c.summaries.Keep(func(key string) bool { return left[key] || isUsed(key) })
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func hasChecksum(path string, want uint32) bool {
	f, err := os.Open(path)
	if err != nil {
		return false
	}
	defer f.Close()
	hash := crc32.NewIEEE()
	_, err = io.Copy(hash, f)
	return err == nil && hash.Sum32() == want
}
