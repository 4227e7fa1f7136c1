//go:build cgo

package duckdb

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/seqdav/seqdav/aggregator"
	"github.com/seqdav/seqdav/aggregator/columns"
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

	mu      sync.Mutex
	related map[string]*gathered // by column
}

func (e *engine) Grow(ctx context.Context, old aggregator.Table, tables []aggregator.Table, queries []string) aggregator.Growth {
	g := &growth{engine: e, old: old, queries: queries, tables: tables, related: map[string]*gathered{}}
	g.added = sync.OnceValues(func() ([]definition, error) { return e.define(ctx, tables) })
	return g
}

func (g *growth) Close() {
	for _, related := range g.related {
		related.remove()
	}
}

func (g *growth) Run(ctx context.Context, query string, previous aggregator.Table, out aggregator.Sink) (done bool, _ error) {
	output := previous.Columns[1:] // after the period
	s := g.shapeOf(ctx, query, g.tables, output)
	if s == nil {
		return false, nil
	}
	merge, ok := s.merge(output)
	if !ok {
		return false, nil
	}
	terms, err := g.terms(ctx, s, query, previous)
	if err != nil {
		return false, nil // if it matters, the whole computation will say so
	}
	result, err := g.compute(ctx, fmt.Sprintf(merge, terms), isLarge(previous) || isLarge(g.tables[0]))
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
	over := func(rows string) string {
		definitions := slices.Clone(added)
		definitions[0].rows = rows
		return wrap(definitions, query)
	}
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
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.related[column] == nil {
		old, err := g.define(ctx, []aggregator.Table{g.old})
		if err != nil {
			return "", err
		}
		rows := fmt.Sprintf("FROM (%s) WHERE %s IN (SELECT %[2]s FROM (%s))", old[0].rows, quoteName(column), added)
		related, err := g.gatherRows(ctx, g.old, rows, g.queries)
		if err != nil {
			return "", err
		}
		g.related[column] = related
	}
	return g.related[column].rows, nil
}

// merge returns SQL that adds up the terms, which go in place of its %s. It fails where
// the text of the earlier result may not tell the groups apart as the query does.
func (s *shape) merge(output []reports.Column) (sql string, ok bool) {
	var names, items, keys []string
	for i, column := range output {
		name := columns.FieldName(i)
		item := name
		switch {
		case column.Type == parse.Float, column.Type == parse.Decimal && !s.isMeasure[i]:
			return "", false // a sum of floats depends on its order
		case s.isMeasure[i]:
			item = fmt.Sprintf("sum(if(sign > 0, %s, -%[1]s))", name)
		case column.Type == parse.Text:
			item = fmt.Sprintf(`if(regexp_matches(%s, '^$|[\t\r\n]'), error('not as in a report'), %[1]s)`, name)
			fallthrough
		default:
			keys = append(keys, name)
		}
		names, items = append(names, name), append(items, item+" AS "+strings.ReplaceAll(quoteName(column.Name), "%", "%%"))
	}
	sql = fmt.Sprintf("SELECT %s FROM (%%s) AS terms (earlier, sign, %s) GROUP BY (%s) HAVING if(sum(earlier) > 1, error('a repeated key'), true)",
		strings.Join(items, ", "), strings.Join(names, ", "), strings.Join(keys, ", "))
	if len(s.order) > 0 {
		sql += " ORDER BY " + strings.Join(s.order, ", ")
	}
	return sql, true
}
