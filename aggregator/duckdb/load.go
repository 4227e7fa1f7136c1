//go:build cgo

package duckdb

import (
	"context"
	"slices"

	"github.com/duckdb/duckdb-go/v2"

	"github.com/seqdav/seqdav/aggregator"
)

// Each file costs each query time, and late rows spread a period over many. From
// so many queries and files on, it pays to gather the period's rows into one first.
const gatherQueries, gatherFiles = 6, 4

type loaded struct {
	*engine
	tables      []aggregator.Table
	definitions []definition
	gathered    *gathered // the first table, or nil
	queries     []string
	sliced      byColumn
}

func (e *engine) Load(ctx context.Context, tables []aggregator.Table, queries []string) (_ aggregator.Loaded, err error) {
	l := &loaded{engine: e, tables: tables, queries: queries}
	if l.definitions, err = e.define(ctx, tables); err != nil {
		return nil, err
	}
	if len(queries) >= gatherQueries && len(tables[0].Partial) >= gatherFiles {
		// If this fails, the files themselves will do.
		if l.gathered, _ = e.gatherPeriod(ctx, tables[0], queries, 1, 0); l.gathered != nil {
			l.definitions[0].rows = l.gathered.rows(0)
		}
	}
	return l, nil
}

func (l *loaded) Close() {
	l.gathered.remove()
	l.sliced.remove()
}

func (l *loaded) Run(ctx context.Context, query string, out aggregator.Sink) error {
	if result := l.computeInSlices(ctx, query); result != nil {
		return explain(result.pour(ctx, out))
	}
	result, err := l.compute(ctx, wrap(l.definitions, query), slices.ContainsFunc(l.tables, isLarge))
	// It may need a column that was not gathered, or memory that others had, or the cache may just have been deleted.
	if err != nil && ctx.Err() == nil && (l.gathered != nil || failedWith(err, duckdb.ErrorTypeOutOfMemory) || failedWith(err, duckdb.ErrorTypeIO)) {
		var afresh []definition
		if afresh, err = l.define(ctx, l.tables); err == nil {
			result, err = l.compute(ctx, wrap(afresh, query), true)
		}
	}
	if err != nil {
		return explain(err)
	}
	return explain(result.pour(ctx, out))
}
