//go:build cgo

package duckdb

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/seqdav/seqdav/aggregator/columns"
	"github.com/seqdav/seqdav/aggregator/engine"
	"github.com/seqdav/seqdav/aggregator/sqltree"
)

// copied is the columns of a table that some queries use, in files of their own.
type copied struct {
	dir       string
	positions []int      // of those columns, which the files call as FieldName does
	list      string     // selects all of the table's columns
	buckets   [][]string // the files, in sets that can be read apart
	count     int64      // of the rows, if SQL selected them
}

// newCopy has no files yet. They go with the database's folder, if not before.
func newCopy(db *database, t engine.Table, queries []*sqltree.Query, buckets int) (*copied, error) {
	c, used := &copied{dir: filepath.Join(db.dir, rand.Text()), buckets: make([][]string, buckets)}, engine.UsedColumns(t.Columns, queries)
	if len(used) == 0 {
		used = t.Columns[len(t.Columns)-1:] // to count rows by
	}
	c.list = dialect.Select(t.Columns, func(i int) string {
		if !slices.Contains(used, t.Columns[i]) {
			return "error('it uses a column that it does not name')::" + dialect.TypeOf(t.Columns[i])
		}
		c.positions = append(c.positions, i)
		return columns.FieldName(len(c.positions) - 1)
	})
	return c, os.MkdirAll(c.dir, 0o700)
}

func (c *copied) addFile(bucket int) (path string) {
	path = filepath.Join(c.dir, fmt.Sprint(bucket, "-", len(c.buckets[bucket])))
	c.buckets[bucket] = append(c.buckets[bucket], path)
	return path
}

// rows returns SQL that reads a bucket.
func (c *copied) rows(bucket int) string { return c.list + " FROM " + readParquet(c.buckets[bucket]) }

// canRepartition reports whether all of a table's files have just its columns, and its time alone selects its rows.
func canRepartition(t engine.Table) bool {
	return t.Repeats == nil && !slices.ContainsFunc(slices.Concat(t.Files, t.Partial), func(f columns.File) bool {
		return f.Format.Time == "" || !slices.Equal(f.Format.Columns, t.Columns)
	})
}

// repartition copies a source's table, into buckets that have no value of the column splitBy in common.
func repartition(ctx context.Context, db *database, t engine.Table, queries []*sqltree.Query, buckets, splitBy int) (*copied, error) {
	c, err := newCopy(db, t, queries, buckets)
	if err != nil {
		return c, err
	}
	files, workers := slices.Concat(t.Files, t.Partial), 1
	if isLarge(t) {
		workers = db.limits.Cores
	}
	var group errgroup.Group
	for files := range slices.Chunk(files, (len(files)+workers-1)/workers) {
		what := columns.Repartitioning{Files: files, From: t.Period.From, To: t.Period.To, Columns: c.positions, SplitBy: splitBy, Memory: int(db.limits.Memory) / 32 / db.limits.Cores}
		paths := make([]string, buckets)
		for bucket := range paths {
			paths[bucket] = c.addFile(bucket)
		}
		group.Go(func() error {
			return db.inTurn(ctx, false, func() error { return writeBuckets(ctx, db.cache, what, paths) })
		})
	}
	return c, group.Wait()
}

func writeBuckets(ctx context.Context, cache *columns.Cache, what columns.Repartitioning, paths []string) (err error) {
	var files []io.Writer
	for _, path := range paths {
		f, createErr := os.Create(path)
		if createErr != nil {
			return createErr
		}
		defer func() { err = errors.Join(err, f.Close()) }()
		files = append(files, f)
	}
	return cache.Repartition(ctx, what, files)
}

// materialize copies those rows of a table that some SQL selects.
func materialize(ctx context.Context, db *database, t engine.Table, rows string, queries []*sqltree.Query) (*copied, error) {
	c, err := newCopy(db, t, queries, 1)
	if err != nil {
		return c, err
	}
	return c, db.inTurn(ctx, isLarge(t), func() error { return db.QueryRowContext(ctx, c.addRows(t, rows)).Scan(&c.count) })
}

// addRows returns the statement that adds those rows of a table that some SQL selects to the first bucket.
func (c *copied) addRows(t engine.Table, rows string) string {
	var list []string
	for i, position := range c.positions {
		list = append(list, dialect.Name(t.Columns[position].Name)+" AS "+columns.FieldName(i))
	}
	return fmt.Sprintf("COPY (SELECT %s FROM (%s)) TO %s (FORMAT parquet, COMPRESSION uncompressed)", strings.Join(list, ", "), rows, quoteText(c.addFile(0)))
}

// copies makes each of a batch's once.
type copies struct {
	mu     sync.Mutex
	made   map[string]*copied
	failed map[string]error
}

func (c *copies) get(key string, copyRows func() (*copied, error)) (*copied, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.made == nil {
		c.made, c.failed = map[string]*copied{}, map[string]error{}
	}
	if _, tried := c.made[key]; !tried {
		c.made[key], c.failed[key] = copyRows()
	}
	return c.made[key], c.failed[key]
}

func (c *copies) remove() {
	for _, made := range c.made {
		if made != nil {
			_ = os.RemoveAll(made.dir)
		}
	}
}
