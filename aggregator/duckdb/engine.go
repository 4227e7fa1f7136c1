//go:build cgo

package duckdb

import (
	"context"
	"fmt"
	"path/filepath"
	"runtime/debug"
	"sync"
	"sync/atomic"

	"github.com/seqdav/seqdav/aggregator/columns"
	"github.com/seqdav/seqdav/aggregator/engine"
	"github.com/seqdav/seqdav/aggregator/sqltree"
	"github.com/seqdav/seqdav/codecs/table"
	"github.com/seqdav/seqdav/fs"
	"github.com/seqdav/seqdav/fs/memofile"
)

// describedFormat is part of each key. Change it when a query would be described differently.
const describedFormat = "described 2"

// mostDescribed is the number of descriptions past which those of old queries are forgotten.
const mostDescribed = 2000

// embedded implements engine.Engine.
type embedded struct {
	open   func() (*database, error) // the first call does the work
	opened atomic.Pointer[database]
	// described spares a run with nothing to build from starting the database.
	described *memofile.Map[engine.Description]
}

// Open returns the Engine. It finds the rows of files in cache.
func (o Options) Open(cache *columns.Cache, limits engine.Limits) (engine.Engine, error) {
	format := describedFormat
	if build, ok := debug.ReadBuildInfo(); ok {
		format = fs.Digest(format, build.String()) // which has DuckDB's version
	}
	e := &embedded{described: memofile.New[engine.Description](filepath.Join(cache.Dir(), "described"), format)}
	e.open = sync.OnceValues(func() (*database, error) {
		db, err := o.openDatabase(cache, limits)
		e.opened.Store(db)
		return db, err
	})
	return e, nil
}

func (e *embedded) Close() error {
	if e.described.Len() > mostDescribed {
		e.described.Keep(func(string) bool { return false })
	}
	e.described.Save()
	if db := e.opened.Load(); db != nil {
		return db.Close()
	}
	return nil
}

func (e *embedded) Describe(ctx context.Context, query *sqltree.Query, tables []engine.Table) (engine.Description, error) {
	views, fields := make([]engine.View, len(tables)), []string{query.SQL}
	for i, t := range tables {
		views[i], fields = engine.View{Name: t.Name, Rows: dialect.Nothing(t.Columns)}, append(fields, t.Name, fmt.Sprintf("%q", t.Columns))
	}
	key := fs.Digest(fields...)
	described, known := e.described.Get(key)
	if known {
		return described, nil
	}
	db, err := e.open()
	if err != nil {
		return described, err
	}
	if described.Columns, err = columnsOf(ctx, db, dialect.With(views, query.SQL)); err != nil {
		return described, explain(err)
	}
	if described.Merging = shapeOf(ctx, db, query, tables, described.Columns).merging(); ctx.Err() == nil {
		e.described.Put(key, described)
	}
	return described, nil
}

// columnsOf asks for no rows, since SQL may fail on purpose when it has none to read.
func columnsOf(ctx context.Context, db *database, sql string) ([]table.Column, error) {
	var empty result
	err := empty.fetch(ctx, db, sql, 0)
	return empty.columns, err
}

// buildsAtOnce is how many of a batch's builds are under way, so that some compute while others wait for the store.
const buildsAtOnce = 4

func (e *embedded) Build(ctx context.Context, builds []engine.Build) {
	db, err := e.open()
	if err != nil {
		for _, build := range builds {
			build.Done(engine.Output{}, err)
		}
		return
	}
	batches := batchesOf(db, builds)
	_ = fs.InParallel(ctx, db.limits.Cores, len(batches), func(i int) error { // the caller sees that ctx has ended
		b := batches[i]
		defer b.close()
		return fs.InParallel(ctx, buildsAtOnce, len(b.builds), func(i int) error {
			build := b.builds[i]
			build.Done(engine.Output{Read: func(query int, out engine.Sink) (engine.Method, error) {
				return b.run(ctx, build, build.Queries[query], out)
			}}, nil)
			return nil
		})
	})
}
