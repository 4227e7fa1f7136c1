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

	"github.com/seqdav/seqdav/aggregator"
	"github.com/seqdav/seqdav/aggregator/columns"
)

// gathered is the columns of a table that some queries mention, in files of their own.
// A query that uses another column, as with *, fails on them.
type gathered struct {
	dir       string
	positions []int      // of those columns, which the files call as FieldName does
	list      string     // selects all of the table's columns
	slices    [][]string // the files, in sets that can be read apart
	count     int64      // of the rows, if SQL selected them
}

// newGathered has no files yet. The caller must remove it.
func (e *engine) newGathered(table aggregator.Table, queries []string, slices int) (*gathered, error) {
	g, text := &gathered{dir: filepath.Join(e.dir, rand.Text()), slices: make([][]string, slices)}, strings.Join(queries, " ")
	g.list = selectList(table.Columns, func(i int) string {
		if isLast := i == len(table.Columns)-1; !aggregator.Mentions(text, table.Columns[i].Name) && (!isLast || len(g.positions) > 0) {
			return "error('not gathered')::" + sqlTypes[table.Columns[i].Type]
		}
		g.positions = append(g.positions, i) // there is one at least, to count rows by
		return columns.FieldName(len(g.positions) - 1)
	})
	return g, os.MkdirAll(g.dir, 0o700)
}

func (g *gathered) addFile(slice int) (path string) {
	path = filepath.Join(g.dir, fmt.Sprint(slice, "-", len(g.slices[slice])))
	g.slices[slice] = append(g.slices[slice], path)
	return path
}

// rows returns SQL that reads a slice.
func (g *gathered) rows(slice int) string {
	return fmt.Sprintf("SELECT %s FROM %s", g.list, readParquet(g.slices[slice]))
}

func (g *gathered) remove() {
	if g != nil {
		_ = os.RemoveAll(g.dir) // or else it goes with the engine's folder
	}
}

// gatherPeriod gathers a source's table, in slices that have no value of the column splitBy in common.
func (e *engine) gatherPeriod(ctx context.Context, table aggregator.Table, queries []string, count, splitBy int) (*gathered, error) {
	g, err := e.newGathered(table, queries, count)
	if err != nil {
		return nil, err
	}
	logs, workers := slices.Concat(table.Files, table.Partial), 1
	if isLarge(table) {
		workers = e.limits.Cores
	}
	var group errgroup.Group
	for logs := range slices.Chunk(logs, (len(logs)+workers-1)/workers) {
		what := columns.Gathering{Logs: logs, From: table.Period.From, To: table.Period.To, Columns: g.positions, SplitBy: splitBy, Memory: int(e.limits.Memory) / 32 / e.limits.Cores}
		paths := make([]string, count)
		for slice := range paths {
			paths[slice] = g.addFile(slice)
		}
		group.Go(func() error { return e.inTurn(ctx, false, func() error { return e.writeGathering(ctx, what, paths) }) })
	}
	if err := group.Wait(); err != nil {
		g.remove()
		return nil, err
	}
	return g, nil
}

func (e *engine) writeGathering(ctx context.Context, what columns.Gathering, paths []string) (err error) {
	var files []io.Writer
	for _, path := range paths {
		f, createErr := os.Create(path)
		if createErr != nil {
			return createErr
		}
		defer func() { err = errors.Join(err, f.Close()) }()
		files = append(files, f)
	}
	return e.parsed.Gather(ctx, what, files)
}

// gatherRows gathers those rows of a table that some SQL selects.
func (e *engine) gatherRows(ctx context.Context, table aggregator.Table, rows string, queries []string) (*gathered, error) {
	g, err := e.newGathered(table, queries, 1)
	if err != nil {
		return nil, err
	}
	var list []string
	for i, position := range g.positions {
		list = append(list, quoteName(table.Columns[position].Name)+" AS "+columns.FieldName(i))
	}
	err = e.inTurn(ctx, isLarge(table), func() error {
		return e.db.QueryRowContext(ctx, fmt.Sprintf("COPY (SELECT %s FROM (%s)) TO %s (FORMAT parquet, COMPRESSION uncompressed)",
			strings.Join(list, ", "), rows, quoteText(g.addFile(0)))).Scan(&g.count)
	})
	if err != nil {
		g.remove()
		return nil, err
	}
	return g, nil
}

// byColumn holds what has been gathered for each column that queries count the distinct values of.
type byColumn struct {
	mu   sync.Mutex
	made map[string]*gathered
}

func (b *byColumn) get(column string, gather func() (*gathered, error)) (_ *gathered, err error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.made == nil {
		b.made = map[string]*gathered{}
	}
	if b.made[column] == nil {
		b.made[column], err = gather()
	}
	return b.made[column], err
}

func (b *byColumn) remove() {
	for _, g := range b.made {
		g.remove()
	}
}
