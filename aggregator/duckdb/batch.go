//go:build cgo

package duckdb

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/duckdb/duckdb-go/v2"

	"github.com/seqdav/seqdav/aggregator/engine"
	"github.com/seqdav/seqdav/aggregator/sqltree"
)

// Each file costs each query time, and so do the rows of other periods in it. From so many
// queries and files on, or with a third of the rows to skip, it pays to copy the period's rows first.
const repartitionQueries, repartitionFiles = 6, 4

// A batch is builds that have the same inputs, and the copies of those that they share.
type batch struct {
	db      *database
	builds  []*engine.Build
	queries []*sqltree.Query
	copies  copies
}

func batchesOf(db *database, builds []engine.Build) (batches []*batch) {
	byInput := map[string]*batch{}
	for i := range builds {
		key := fmt.Sprint(builds[i].Period)
		for _, input := range builds[i].Inputs {
			key += fmt.Sprintf(" %q %q %v %v", input.Name, input.Columns, input.Period, input.Repeats)
		}
		if byInput[key] == nil {
			byInput[key] = &batch{db: db}
			batches = append(batches, byInput[key])
		}
		b := byInput[key]
		b.builds, b.queries = append(b.builds, &builds[i]), append(b.queries, builds[i].Queries...)
	}
	return batches
}

func (b *batch) close() { b.copies.remove() }

// A path returns no result and no error if it does not apply.
type path struct {
	name    engine.Path
	compute func(context.Context, *batch, *engine.Build, *sqltree.Query) (*result, error)
}

// paths are tried in order. Each gives the same rows.
var paths = []path{{engine.Merged, mergeIncrement}, {engine.Bucketed, inBuckets}, {engine.Repartitioned, overCopy}, {engine.Full, overFiles}}

func (b *batch) run(ctx context.Context, build *engine.Build, query *sqltree.Query, out engine.Sink) (method engine.Method, _ error) {
	for _, path := range paths {
		result, err := path.compute(ctx, b, build, query)
		switch method.Path = path.name; {
		case result != nil && err == nil:
			return method, explain(result.stream(ctx, out))
		case path.name == engine.Full || ctx.Err() != nil:
			return method, cmp.Or(ctx.Err(), explain(err))
		case build.Increment != nil && build.Increment.IsOnlyWay:
			return method, fmt.Errorf("%w: %v", engine.ErrNotMerged, explain(cmp.Or(err, errOtherShape))) //nolint:errorlint // it is no fault of the SQL
		case err != nil && method.Fallback == "":
			method.Fallback = fmt.Sprintf("it could not be %s: %v", path.name, explain(err))
		}
	}
	return method, nil
}

func overFiles(ctx context.Context, b *batch, build *engine.Build, query *sqltree.Query) (*result, error) {
	tables := slices.Concat(build.Inputs, build.Lookups)
	compute := func(alone bool) (*result, error) {
		views, _, err := b.db.define(ctx, tables...)
		if err != nil {
			return nil, err
		}
		return b.db.compute(ctx, dialect.With(views, query.SQL), alone)
	}
	result, err := compute(slices.ContainsFunc(tables, isLarge))
	// It may need memory that others had, or the cache may just have been deleted.
	if failedWith(err, duckdb.ErrorTypeOutOfMemory) || failedWith(err, duckdb.ErrorTypeIO) {
		return compute(true)
	}
	return result, err
}

func overCopy(ctx context.Context, b *batch, build *engine.Build, query *sqltree.Query) (*result, error) {
	input := build.Inputs[0]
	copyRows := func() (*copied, error) { return repartition(ctx, b.db, input, b.queries, 1, 0) }
	isScattered := len(input.Partial) >= repartitionFiles || 2*input.Scanned >= 3*input.Rows
	if input.Repeats != nil && (len(b.queries) > 1 || isLarge(input)) {
		copyRows = func() (*copied, error) { return deduplicate(ctx, b.db, input, b.queries) }
	} else if len(b.queries) < repartitionQueries || len(input.Partial) == 0 || !isScattered || !canRepartition(input) {
		return nil, nil
	}
	copied, err := b.copies.get("period", copyRows)
	if err != nil {
		return nil, err
	}
	views, err := viewsOf(ctx, b.db, build)
	if err != nil {
		return nil, err
	}
	return b.db.compute(ctx, over(copied.rows(0), views, query), slices.ContainsFunc(build.Inputs, isLarge))
}

// viewsOf gives the first of a build's tables no rows.
func viewsOf(ctx context.Context, db *database, build *engine.Build) ([]engine.View, error) {
	tables := slices.Concat(build.Inputs, build.Lookups)
	tables[0].Files, tables[0].Partial = nil, nil
	views, _, err := db.define(ctx, tables...)
	return views, err
}
