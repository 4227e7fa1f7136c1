//go:build cgo

package duckdb

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/seqdav/seqdav/aggregator/engine"
	"github.com/seqdav/seqdav/aggregator/parse"
	"github.com/seqdav/seqdav/aggregator/sqltree"
	"github.com/seqdav/seqdav/codecs/table"
)

// Scans has the optimizer plan the query over empty tables, and reads off the
// filters that it pushes down. It has by then folded constants and rewritten
// forms such as ts::date = '2026-03-02' as ranges.
func (s sandbox) Scans(ctx context.Context, tables []engine.Table, q *sqltree.Query) (map[string][]table.Span, error) {
	db, err := s.open()
	if err != nil {
		return nil, err
	}
	defer db.Close()
	setup := "SET disabled_optimizers = 'statistics_propagation';" // or it would see that they are empty
	for _, t := range tables {
		setup += fmt.Sprintf("CREATE TABLE %s AS %s;", dialect.Name(t.Name), dialect.Nothing(t.Columns))
	}
	if _, err := db.ExecContext(ctx, setup); err != nil {
		return nil, err
	}
	if err := confine(ctx, db, nil); err != nil {
		return nil, err
	}
	if err := vet(ctx, db, q.SQL); err != nil {
		return nil, explain(err)
	}
	var kind, text string
	if err := db.QueryRowContext(ctx, "EXPLAIN (FORMAT json) "+dialect.With(nil, q.SQL)).Scan(&kind, &text); err != nil {
		return nil, explain(err)
	}
	var plan operator
	if err := json.Unmarshal([]byte(text), &plan.Children); err != nil {
		return nil, err
	}
	spans := map[string][]table.Span{}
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

func (o *operator) findScans(tables []engine.Table, spans map[string][]table.Span) error {
	if name := strings.ToLower(o.Details.Function); name != "" && !slices.Contains(generators, name) {
		return refuse("a query reads only sources, datasets and lookups, not %s", name)
	}
	if o.Details.Table != "" {
		name := strings.Trim(o.Details.Table[strings.LastIndex(o.Details.Table, ".")+1:], `"`)
		at := slices.IndexFunc(tables, func(t engine.Table) bool { return strings.EqualFold(t.Name, name) })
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

// spanOf heeds the filters that are nothing but comparisons of column, joined by AND.
func spanOf(filters []string, column string) table.Span {
	span := table.AllTime
	for _, filter := range filters {
		if narrowed, ok := narrow(span, sqltree.Parse(filter), column); ok {
			span = narrowed
		}
	}
	return span
}

// narrow takes a filter as in optional: (ts >= '2026-03-02'::DATE) AND (...).
func narrow(span table.Span, filter []sqltree.Node, column string) (_ table.Span, ok bool) {
	if terms := sqltree.Split(filter, "and"); len(terms) > 1 {
		for _, term := range terms {
			if span, ok = narrow(span, term, column); !ok {
				break
			}
		}
		return span, ok
	}
	if len(filter) > 2 && filter[0].Is("optional") && filter[1].Is(":") {
		filter = filter[2:]
	}
	if len(filter) == 1 {
		return narrow(span, filter[0].Children, column)
	}
	constant := len(filter) - 4 // it has a cast, which is three tokens
	if constant < 2 || filter[0].Text != column || filter[constant].Kind != sqltree.String || !filter[constant+3].Is("timestamp", "date") {
		return span, false
	}
	var operator string
	for _, symbol := range filter[1:constant] {
		operator += symbol.Text
	}
	t, err := parse.Time(filter[constant].Text, time.UTC)
	if err != nil || !slices.Contains([]string{"<", "<=", "=", ">=", ">"}, operator) {
		return span, false
	}
	if operator[0] != '<' && t.After(span.From) {
		span.From = t
	}
	if operator != "<" {
		t = t.Add(time.Microsecond)
	}
	if operator[0] != '>' && t.Before(span.To) {
		span.To = t
	}
	return span, true
}
