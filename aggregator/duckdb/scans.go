//go:build cgo

package duckdb

import (
	"context"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/seqdav/seqdav/aggregator"
	"github.com/seqdav/seqdav/aggregator/parse"
)

// Scans has the optimizer plan the query over empty tables, and reads off the
// filters that it pushes down. It has by then folded constants and rewritten
// forms such as ts::date = '2026-03-02' as ranges.
func (e *engine) Scans(ctx context.Context, tables []aggregator.Table, query string) (map[string]aggregator.Spans, error) {
	db, err := e.openDatabase()
	if err != nil {
		return nil, err
	}
	defer db.Close()
	setup := "SET disabled_optimizers = 'statistics_propagation';" // or it would see that they are empty
	for _, table := range tables {
		setup += fmt.Sprintf("CREATE TABLE %s AS %s;", quoteName(table.Name), selectNothing(table.Columns))
	}
	if _, err := db.ExecContext(ctx, setup); err != nil {
		return nil, err
	}
	if err := e.confine(ctx, db, nil); err != nil {
		return nil, err
	}
	if err := vet(ctx, db, query); err != nil {
		return nil, explain(err)
	}
	var kind, text string
	if err := db.QueryRowContext(ctx, "EXPLAIN (FORMAT json) "+wrap(nil, query)).Scan(&kind, &text); err != nil {
		return nil, explain(err)
	}
	var plan operator
	if err := json.Unmarshal([]byte(text), &plan.Children); err != nil {
		return nil, err
	}
	spans := map[string]aggregator.Spans{}
	return spans, plan.findScans(tables, spans)
}

// An operator is a node of a plan.
type operator struct {
	Children []operator `json:"children"`
	Details  struct {
		Table    string
		Function string
		Filters  json.RawMessage // a string, or a list with one for each column
	} `json:"extra_info"`
}

func (o *operator) findScans(tables []aggregator.Table, spans map[string]aggregator.Spans) error {
	if name := strings.ToLower(o.Details.Function); name != "" && !slices.Contains(generators, name) {
		return refuse("a query reads only sources, datasets and lookups, not %s", name)
	}
	if o.Details.Table != "" {
		name := strings.Trim(o.Details.Table[strings.LastIndex(o.Details.Table, ".")+1:], `"`)
		at := slices.IndexFunc(tables, func(t aggregator.Table) bool { return strings.EqualFold(t.Name, name) })
		if at < 0 {
			return refuse("a query reads only sources, datasets and lookups, not %s", name)
		}
		filters := make([]string, 1)
		if json.Unmarshal(o.Details.Filters, &filters[0]) != nil {
			_ = json.Unmarshal(o.Details.Filters, &filters) // without any, all is read
		}
		spans[tables[at].Name] = append(spans[tables[at].Name], spanOf(filters, tables[at].Time))
	}
	for i := range o.Children {
		if err := o.Children[i].findScans(tables, spans); err != nil {
			return err
		}
	}
	return nil
}

var comparison = regexp.MustCompile(`^(?:optional: )?\(+(.+) (<|<=|=|>=|>) '([\d :.-]+)'::(?:TIMESTAMP|DATE)\)+$`)

// spanOf heeds the filters that are nothing but comparisons of column, joined by AND.
func spanOf(filters []string, column string) aggregator.Span {
	span := aggregator.AllTime
filters:
	for _, filter := range filters {
		narrowed := span
		for term := range strings.SplitSeq(filter, " AND ") {
			match := comparison.FindStringSubmatch(term)
			if match == nil || strings.Trim(match[1], `"`) != column {
				continue filters
			}
			t, err := parse.Time(match[3], time.UTC)
			if err != nil {
				continue filters
			}
			if match[2][0] != '<' && t.After(narrowed.From) {
				narrowed.From = t
			}
			if match[2] != "<" {
				t = t.Add(time.Microsecond)
			}
			if match[2][0] != '>' && t.Before(narrowed.To) {
				narrowed.To = t
			}
		}
		span = narrowed
	}
	return span
}
