// Package columns keeps rows as Parquet: the segments that logs are parsed into, and a cache
// on the local disk, from which DuckDB reads those and all other rows.
package columns

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"path"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/gofrs/flock"
	"golang.org/x/sync/singleflight"

	"github.com/seqdav/seqdav/aggregator/parse"
	"github.com/seqdav/seqdav/fs"
	"github.com/seqdav/seqdav/fs/memofile"
)

// Format is part of every key. Change it when a file would be parsed or cached differently.
const Format = "columns 5"

const (
	// idleLimit is how long rows are cached after their last use.
	idleLimit     = 36 * time.Hour
	pendingPrefix = "pending-"
)

// A Cache serves one run or query. It is safe for concurrent use, and its folder may be deleted between runs.
type Cache struct {
	store     fs.Store
	dir       string
	inUse     *flock.Flock          // shared by all who have the folder open, in any process
	checksums *memofile.Map[uint32] // of the files that were parsed, by key
	filling   singleflight.Group
	checked   sync.Map // paths whose checksum is right
	staged    sync.Map // keys
}

// Open returns a Cache in dir for the files of a Store that has no views. The caller must close it.
func Open(stored fs.Store, dir string) *Cache {
	c := &Cache{store: stored, dir: filepath.Join(dir, "rows"), checksums: memofile.New[uint32](filepath.Join(dir, "summaries"), Format)}
	c.inUse = flock.New(c.dir + ".lock")
	if os.MkdirAll(c.dir, 0o700) == nil { // or else the first write says why
		_ = c.inUse.RLock() // where there are no locks, Sweep gets none either
	}
	return c
}

// Dir returns the folder that it was opened in, where others may keep files too.
func (c *Cache) Dir() string { return filepath.Dir(c.dir) }

// Close keeps what has been learnt for later runs.
func (c *Cache) Close() {
	for key := range c.staged.Range {
		_ = os.Remove(filepath.Join(c.dir, key.(string))) // or else it is swept up
	}
	c.checksums.Save()
	_ = c.inUse.Close()
}

func key(f File) string {
	if f.Format.Kind == parse.Segment {
		return path.Base(f.Name)
	}
	return fs.Digest(Format, f.Format.String(), f.Name, f.Version, f.Layout.String()) + ".parsed"
}

// Parquet returns the path of a Parquet file of the good rows of f.
func (c *Cache) Parquet(ctx context.Context, f File) (string, error) {
	key := key(f)
	path := filepath.Join(c.dir, key)
	_, err, _ := c.filling.Do(path, func() (any, error) {
		if _, checked := c.checked.Load(path); checked && exists(path) {
			return nil, nil
		}
		want, known := f.CRC32C, true
		if f.Format.Kind != parse.Segment {
			want, known = c.checksums.Get(key)
		}
		if !known || !hasChecksum(path, want) {
			return nil, c.fill(ctx, f)
		}
		c.checked.Store(path, true)
		return nil, os.Chtimes(path, time.Time{}, time.Now())
	})
	return path, err
}

func (c *Cache) fill(ctx context.Context, f File) error {
	isSegment := f.Format.Kind == parse.Segment
	stored, err := c.store.Open(fs.Incidental(ctx), f.Name)
	if err == nil {
		defer stored.Close()
	}
	switch {
	case fs.Absent(err), err == nil && !isSegment && stored.Info().Version != f.Version:
		return &os.PathError{Op: "read", Path: f.Name, Err: fs.ErrChanged}
	case err != nil:
		return err
	case isSegment:
		return c.Put(f, func(w io.Writer) error { return fs.WriteAll(ctx, w, stored) })
	}
	return c.PutRows(f, func(add func(*parse.Row) error) error { return ReadGoodRows(ctx, f, stored, add) })
}

// PutRows caches the rows of a file that the caller parses.
func (c *Cache) PutRows(f File, produce func(add func(*parse.Row) error) error) error {
	return c.Put(f, func(w io.Writer) error {
		rows := NewWriter(w, f.Format.Columns)
		if err := produce(func(row *parse.Row) error { return rows.Add(row.Values) }); err != nil {
			return err
		}
		return rows.Close()
	})
}

// Put caches the Parquet file for f.
func (c *Cache) Put(f File, write func(io.Writer) error) error {
	temp, err := c.Temp()
	if err != nil {
		return err
	}
	defer os.RemoveAll(temp.Name())
	hash := crc32.New(castagnoli)
	if err := errors.Join(write(io.MultiWriter(temp, hash)), temp.Close()); err != nil {
		return err
	}
	if f.Format.Kind != parse.Segment {
		c.checksums.Put(key(f), hash.Sum32())
	} else if hash.Sum32() != f.CRC32C {
		return damaged(f)
	}
	path := filepath.Join(c.dir, key(f))
	c.checked.Store(path, true)
	return os.Rename(temp.Name(), path)
}

// PutSegment caches one that has just been made. It may be stored later, by Upload.
func (c *Cache) PutSegment(f File, content []byte) error {
	return c.Put(f, func(w io.Writer) error {
		_, err := w.Write(content)
		return err
	})
}

// Stage is PutSegment for one that no other process knows of. Close removes it, unless it has been uploaded.
func (c *Cache) Stage(f File, content []byte) error {
	c.staged.Store(key(f), true)
	return c.PutSegment(f, content)
}

// Upload stores a segment that is in the cache, in a folder that exists.
func (c *Cache) Upload(ctx context.Context, f File) error {
	path, err := c.Parquet(ctx, f)
	if err != nil {
		return err
	}
	cached, err := os.Open(path)
	if err != nil {
		return err
	}
	defer cached.Close()
	c.staged.Delete(key(f))
	_, err = fs.Save(ctx, c.store, f.Name, func(w io.Writer) error {
		_, err := io.Copy(w, cached)
		return err
	})
	return err
}

func damaged(f File) error {
	return &parse.FileError{Reason: fmt.Sprintf("%s is damaged: restore it, or delete it to have its rows read again", f.Name)}
}

// Temp makes a file that Sweep removes if the caller does not.
func (c *Cache) Temp() (*os.File, error) {
	if err := os.MkdirAll(c.dir, 0o700); err != nil {
		return nil, err
	}
	return os.OpenFile(filepath.Join(c.dir, pendingPrefix+rand.Text()), os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o600)
}

// Sweep removes rows that have long been idle, segments that are not live, and what a killed process
// was writing. It does nothing while another has the Cache open. Only Close may follow it.
func (c *Cache) Sweep(isLive func(segment string) bool) {
	_ = c.inUse.Unlock()
	if alone, _ := c.inUse.TryLock(); !alone {
		return
	}
	entries, _ := os.ReadDir(c.dir) // what is not removed now will be next time
	left := map[string]bool{}
	for _, entry := range entries {
		info, err := entry.Info()
		isWanted := strings.HasSuffix(entry.Name(), ".parsed") || isLive(entry.Name())
		if left[entry.Name()] = isWanted && err == nil && time.Since(info.ModTime()) < idleLimit; !left[entry.Name()] {
			_ = os.Remove(filepath.Join(c.dir, entry.Name()))
		}
	}
	c.checksums.Keep(func(key string) bool { return left[key] })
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
	got, err := checksum(f)
	return err == nil && got == want
}
