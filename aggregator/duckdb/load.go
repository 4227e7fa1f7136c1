//go:build cgo

package duckdb

import (
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/duckdb/duckdb-go/v2"

	"github.com/seqdav/seqdav/aggregator"
	"github.com/seqdav/seqdav/fs/reports"
)

// Each file costs each query time, and late rows spread a period over many. From
// so many queries and files on, it pays to gather the period's rows into one first.
const gatherQueries, gatherFiles = 6, 4

type loaded struct {
	*engine
	tables      []aggregator.Table
	definitions []definition
	gathered    string // the path of that file, if there is one
}

func (e *engine) Load(ctx context.Context, tables []aggregator.Table, queries []string) (_ aggregator.Loaded, err error) {
	l := &loaded{engine: e, tables: tables}
	if l.definitions, err = e.define(ctx, tables); err != nil {
		return nil, err
	}
	if len(queries) >= gatherQueries && len(tables[0].Partial) >= gatherFiles {
		_ = l.gather(ctx, strings.Join(queries, " ")) // the files themselves will do
	}
	return l, nil
}

// gather takes the columns of the first table that the queries mention. A query
// that uses another, as with *, fails, and is then run on the files themselves.
func (l *loaded) gather(ctx context.Context, queries string) error {
	all := l.tables[0].Columns
	taken := slices.DeleteFunc(slices.Clone(all), func(c reports.Column) bool { return !aggregator.Mentions(queries, c.Name) })
	if len(taken) == 0 {
		return nil
	}
	if err := os.MkdirAll(l.dir, 0o700); err != nil {
		return err
	}
	l.gathered = filepath.Join(l.dir, rand.Text())
	err := l.onCores(ctx, 1, func() error {
		_, err := l.db.ExecContext(ctx, fmt.Sprintf("COPY (SELECT %s FROM (%s)) TO %s (FORMAT parquet, COMPRESSION uncompressed, WRITE_BLOOM_FILTER false)",
			selectList(taken, func(i int) string { return quoteName(taken[i].Name) }), l.definitions[0].rows, quoteText(l.gathered)))
		return err
	})
	if err != nil {
		return err
	}
	list := selectList(all, func(i int) string {
		if slices.Contains(taken, all[i]) {
			return quoteName(all[i].Name)
		}
		return "error('not gathered')::" + sqlTypes[all[i].Type]
	})
	l.definitions[0].rows = fmt.Sprintf("SELECT %s FROM %s", list, readParquet([]string{l.gathered}))
	return nil
}

func (l *loaded) Close() {
	if l.gathered != "" {
		_ = os.Remove(l.gathered) // or else it goes with the folder
	}
}

func (l *loaded) Run(ctx context.Context, query string, out aggregator.Sink) error {
	large := slices.ContainsFunc(l.tables, func(t aggregator.Table) bool { return t.Rows > largeRows })
	result, err := l.compute(ctx, wrap(l.definitions, query), large, 1)
	// Other queries may have had the memory, or the cache may just have been deleted.
	if err != nil && ctx.Err() == nil && (l.gathered != "" || failedWith(err, duckdb.ErrorTypeOutOfMemory) || failedWith(err, duckdb.ErrorTypeIO)) {
		var afresh []definition
		if afresh, err = l.define(ctx, l.tables); err == nil {
			result, err = l.compute(ctx, wrap(afresh, query), large, l.limits.Cores)
		}
	}
	if err != nil {
		return explain(err)
	}
	return explain(result.pour(ctx, out))
}
