//go:build cgo

package duckdb

import (
	"context"
	"errors"
	"fmt"

	"github.com/seqdav/seqdav/aggregator/engine"
	"github.com/seqdav/seqdav/aggregator/sqltree"
)

var errOtherShape = errors.New("the SQL does more than count and sum")

// mergeIncrement adds new rows to a result, without computing that anew.
//
// Counts and sums add up over any sets of rows. So does a count of distinct values,
// over sets that have none in common. If Related is the old rows that share a value
// with a new one, then for such a query Q:
//
//	Q(Old + New) = Q(Old) - Q(Related) + Q(Related + New)
func mergeIncrement(ctx context.Context, b *batch, build *engine.Build, query *sqltree.Query) (*result, error) {
	increment := build.Increment
	if increment == nil {
		return nil, nil
	}
	revision, tables := increment.Revision, append([]engine.Table{increment.Added}, build.Lookups...)
	s := shapeOf(ctx, b.db, query, tables, revision.Columns[1:]) // after the period
	if s == nil || s.merging() != increment.Merging {
		return nil, errOtherShape
	}
	views, _, err := b.db.define(ctx, append(tables, revision)...)
	if err != nil {
		return nil, err
	}
	// Each term's rows have 1 for the earlier result, a sign, and the query's columns.
	terms := fmt.Sprintf("SELECT 1, 1, * EXCLUDE (%s) FROM (%s)", dialect.Name(revision.Columns[0].Name), views[len(tables)].Rows)
	rows, views := views[0].Rows, views[:len(tables)]
	if s.distinct != "" {
		related, err := relatedRows(ctx, b, increment.Old, s.distinct, rows)
		if err != nil {
			return nil, err
		}
		terms += fmt.Sprintf(" UNION ALL SELECT 0, -1, * FROM (%s)", over(related, views, query))
		rows = fmt.Sprintf("FROM (%s) UNION ALL FROM (%s)", related, rows)
	}
	terms += fmt.Sprintf(" UNION ALL SELECT 0, 1, * FROM (%s)", over(rows, views, query))
	return b.db.compute(ctx, s.merge(terms), isLarge(revision) || isLarge(increment.Added))
}

func relatedRows(ctx context.Context, b *batch, old engine.Table, column, added string) (string, error) {
	most := max(old.Rows/4, largeRows) // past that, it is quicker to begin anew
	related, err := b.copies.get(fmt.Sprint("related ", old.Rows, " ", column), func() (*copied, error) {
		views, _, err := b.db.define(ctx, old)
		if err != nil {
			return nil, err
		}
		return materialize(ctx, b.db, old, fmt.Sprintf("FROM (%s) WHERE %s IN (SELECT %[2]s FROM (%s)) LIMIT %d", views[0].Rows, dialect.Name(column), added, most+1), b.queries)
	})
	if err != nil {
		return "", err
	}
	if related.count > most {
		return "", fmt.Errorf("too many old rows share a value of %s with the new ones", column)
	}
	return related.rows(0), nil
}
