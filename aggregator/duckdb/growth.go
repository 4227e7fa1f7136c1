//go:build cgo

package duckdb

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/seqdav/seqdav/aggregator"
	"github.com/seqdav/seqdav/aggregator/parse"
	"github.com/seqdav/seqdav/fs/reports"
)

// A growth adds new rows to results, without computing those anew.
//
// Counts and sums add up over any sets of rows. So does a count of distinct values,
// over sets that have none in common. If Related is the old rows that share a value
// with a new one, then for such a query Q:
//
//	Q(Old + New) = Q(Old) - Q(Related) + Q(Related + New)
type growth struct {
	*engine
	old     aggregator.Table
	queries []string
	tables  []aggregator.Table           // the new rows, and the lookups
	added   func() ([]definition, error) // of those
	related byColumn
}

func (e *engine) Grow(ctx context.Context, old aggregator.Table, tables []aggregator.Table, queries []string) aggregator.Growth {
	g := &growth{engine: e, old: old, queries: queries, tables: tables}
	g.added = sync.OnceValues(func() ([]definition, error) { return e.define(ctx, tables) })
	return g
}

func (g *growth) Close() { g.related.remove() }

func (g *growth) Run(ctx context.Context, query string, previous aggregator.Table, out aggregator.Sink) (done bool, _ error) {
	s := g.shapeOf(ctx, query, g.tables, previous.Columns[1:]) // after the period
	if s == nil {
		return false, nil
	}
	terms, err := g.terms(ctx, s, query, previous)
	if err != nil {
		return false, nil // if it matters, the whole computation will say so
	}
	result, err := g.compute(ctx, s.merge(terms, true), isLarge(previous) || isLarge(g.tables[0]))
	if err != nil {
		return false, nil
	}
	return true, explain(result.pour(ctx, out))
}

// terms returns SQL for the rows of the terms of the equation: 1 for the earlier result, a sign, and the query's columns.
func (g *growth) terms(ctx context.Context, s *shape, query string, previous aggregator.Table) (string, error) {
	added, err := g.added()
	if err != nil {
		return "", err
	}
	before, err := g.define(ctx, []aggregator.Table{previous})
	if err != nil {
		return "", err
	}
	terms := fmt.Sprintf("SELECT 1, 1, * EXCLUDE (%s) FROM (%s)", quoteName(previous.Columns[0].Name), before[0].rows)
	over := func(rows string) string { return wrapOver(rows, added, query) }
	rows := added[0].rows
	if slices.ContainsFunc(previous.Columns, func(c reports.Column) bool { return c.Type == parse.Decimal }) {
		// A union with the earlier result would round a decimal that has ten places or more.
		terms += fmt.Sprintf(` WHERE (SELECT if(bool_or(column_type SIMILAR TO 'DECIMAL.*,\d\d\)'), error('too many places'), true) FROM (DESCRIBE %s))`, over(rows))
	}
	if s.distinct != "" {
		related, err := g.relatedRows(ctx, s.distinct, rows)
		if err != nil {
			return "", err
		}
		terms += fmt.Sprintf(" UNION ALL SELECT 0, -1, * FROM (%s)", over(related))
		rows = fmt.Sprintf("FROM (%s) UNION ALL FROM (%s)", related, rows)
	}
	return terms + fmt.Sprintf(" UNION ALL SELECT 0, 1, * FROM (%s)", over(rows)), nil
}

func (g *growth) relatedRows(ctx context.Context, column, added string) (string, error) {
	most := max(g.old.Rows/4, largeRows) // past that, it is quicker to begin anew
	related, err := g.related.get(column, func() (*gathered, error) {
		old, err := g.define(ctx, []aggregator.Table{g.old})
		if err != nil {
			return nil, err
		}
		return g.gatherRows(ctx, g.old, fmt.Sprintf("FROM (%s) WHERE %s IN (SELECT %[2]s FROM (%s)) LIMIT %d", old[0].rows, quoteName(column), added, most+1), g.queries)
	})
	if err != nil {
		return "", err
	}
	if related.count > most {
		return "", errors.New("too many rows are related")
	}
	return related.rows(0), nil
}
