//go:build cgo

package duckdb

import (
	"context"
	"crypto/rand"
	"fmt"

	"golang.org/x/sync/errgroup"

	"github.com/seqdav/seqdav/aggregator/parse"
	"github.com/seqdav/seqdav/fs/reports"
)

const (
	// bytesPerDistinct is about what DuckDB takes for each value that it counts.
	bytesPerDistinct = 150
	// More slices mean smaller row groups, so there are more than the usual only for lack of memory.
	usualSlices, mostSlices = 64, 512
)

// computeInSlices counts the distinct values of a large source in slices that have none
// in common, and adds up the results. DuckDB is quicker on small tables, and on one that is
// many times its memory it fails, though it spills. The result is nil if this cannot be done.
func (l *loaded) computeInSlices(ctx context.Context, query string) *result {
	table := l.tables[0]
	if !isLarge(table) || table.Period.To.IsZero() {
		return nil
	}
	empty := wrapOver(selectNothing(table.Columns), l.definitions, query)
	described, err := l.compute(ctx, empty, false)
	if err != nil {
		return nil
	}
	described.close()
	s := l.shapeOf(ctx, query, l.tables, described.columns)
	if s == nil || s.distinct == "" {
		return nil
	}
	column := reports.IndexName(reports.Names(table.Columns), s.distinct)
	if kind := table.Columns[column].Type; kind != parse.Text && kind != parse.Int {
		return nil
	}
	count := max(min(table.Rows/largeRows+1, usualSlices), min(table.Rows*bytesPerDistinct/l.databaseMemory()+1, mostSlices))
	sliced, err := l.sliced.get(s.distinct, func() (*gathered, error) { return l.gatherPeriod(ctx, table, l.queries, int(count), column) })
	if err != nil {
		return nil
	}

	terms := "_terms" + rand.Text()
	if l.exec(ctx, false, fmt.Sprintf("CREATE TABLE %s AS %s LIMIT 0", terms, empty)) != nil {
		return nil
	}
	defer func() { _, _ = l.db.Exec("DROP TABLE " + terms) }() // or else it goes with the database
	needsAllMemory := table.Rows/count*bytesPerDistinct*int64(l.limits.Cores) > l.databaseMemory()
	group, working := errgroup.WithContext(ctx)
	group.SetLimit(l.limits.Cores)
	for slice := range sliced.slices {
		group.Go(func() error {
			return l.exec(working, needsAllMemory, fmt.Sprintf("INSERT INTO %s %s", terms, wrapOver(sliced.rows(slice), l.definitions, query)))
		})
	}
	if group.Wait() != nil {
		return nil
	}
	merged, err := l.compute(ctx, s.merge("SELECT 0, 1, * FROM "+terms, false), true)
	if err != nil {
		return nil
	}
	return merged
}
