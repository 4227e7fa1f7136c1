//go:build cgo

package duckdb

import (
	"context"
	"crypto/rand"
	"fmt"
	"slices"

	"github.com/seqdav/seqdav/aggregator/engine"
	"github.com/seqdav/seqdav/aggregator/sqltree"
	"github.com/seqdav/seqdav/codecs/table"
	"github.com/seqdav/seqdav/fs"
)

const (
	// bytesPerDistinct is about what DuckDB takes for each value that it counts.
	bytesPerDistinct = 150
	// More buckets mean smaller row groups, so there are more than the usual only for lack of memory.
	usualBuckets, mostBuckets = 64, 512
)

func bucketsFor(db *database, t engine.Table) int {
	return int(max(min(t.Rows/largeRows+1, usualBuckets), min(t.Rows*bytesPerDistinct/db.memory()+1, mostBuckets)))
}

// inBuckets counts the distinct values of a large source in hash buckets, which have none in common, and adds
// up the results. DuckDB is quicker on small tables, and on one that is many times its memory it fails, though it spills.
func inBuckets(ctx context.Context, b *batch, build *engine.Build, query *sqltree.Query) (*result, error) {
	db, input := b.db, build.Inputs[0]
	if !isLarge(input) || !canRepartition(input) {
		return nil, nil
	}
	views, err := viewsOf(ctx, db, build)
	if err != nil {
		return nil, err
	}
	empty := dialect.With(views, query.SQL)
	output, err := columnsOf(ctx, db, empty)
	if err != nil {
		return nil, err
	}
	s := shapeOf(ctx, db, query, slices.Concat(build.Inputs, build.Lookups), output)
	if s.merging() != engine.NeedsOldRows {
		return nil, nil
	}
	column := table.Index(input.Columns, s.distinct)
	if kind := input.Columns[column].Type; kind != table.Text && kind != table.Int {
		return nil, nil
	}
	count := bucketsFor(db, input)
	copied, err := b.copies.get("buckets "+s.distinct, func() (*copied, error) { return repartition(ctx, db, input, b.queries, count, column) })
	if err != nil {
		return nil, err
	}

	terms := "_terms" + rand.Text()
	if err := db.exec(ctx, false, fmt.Sprintf("CREATE TABLE %s AS %s LIMIT 0", terms, empty)); err != nil {
		return nil, err
	}
	defer func() { _, _ = db.Exec("DROP TABLE " + terms) }() // or else it goes with the database
	needsAllMemory := input.Rows/int64(count)*bytesPerDistinct*int64(db.limits.Cores) > db.memory()
	err = fs.InParallel(ctx, db.limits.Cores, len(copied.buckets), func(bucket int) error {
		return db.exec(ctx, needsAllMemory, fmt.Sprintf("INSERT INTO %s %s", terms, over(copied.rows(bucket), views, query)))
	})
	if err != nil {
		return nil, err
	}
	return db.compute(ctx, s.merge("SELECT 0, 1, * FROM "+terms), true)
}
