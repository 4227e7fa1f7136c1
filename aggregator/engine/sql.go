package engine

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/seqdav/seqdav/aggregator/columns"
	"github.com/seqdav/seqdav/aggregator/sqltree"
	"github.com/seqdav/seqdav/codecs/table"
)

// A Dialect is how an Engine's SQL is written.
type Dialect struct {
	Quote string            // around a name
	Types map[string]string // by that of a column, unless it is a decimal
	// Inline, if set, keeps a table of the WITH clause from being computed apart from its users.
	Inline string
}

// Name quotes a name.
func (d Dialect) Name(name string) string {
	return d.Quote + strings.ReplaceAll(name, d.Quote, d.Quote+d.Quote) + d.Quote
}

// TypeOf returns a column's type in SQL.
func (d Dialect) TypeOf(column table.Column) string {
	if column.Type == table.Decimal {
		return fmt.Sprintf("DECIMAL(%d, %d)", table.DecimalDigits, column.Scale())
	}
	return d.Types[column.Type]
}

// Select returns the SELECT of columns. For a position whose value is empty, it selects NULL.
func (d Dialect) Select(columns []table.Column, value func(position int) string) string {
	items := make([]string, len(columns))
	for i, column := range columns {
		if items[i] = value(i); items[i] == "" {
			items[i] = "CAST(NULL AS " + d.TypeOf(column) + ")"
		}
		items[i] += " AS " + d.Name(column.Name)
	}
	return "SELECT " + strings.Join(items, ", ")
}

// Field returns one of a Parquet file's columns, or nothing for the position -1.
// A decimal gets the places of its table's column, since a union would round to the fewest.
func (d Dialect) Field(stored []table.Column, position int, column table.Column) string {
	switch {
	case position < 0:
		return ""
	case column.Places > 0 && (stored[position].Type == table.Decimal || stored[position].Type == table.Int):
		return fmt.Sprintf("CAST(%s AS %s)", columns.FieldName(position), d.TypeOf(column))
	}
	return columns.FieldName(position)
}

// Nothing returns a query that has columns and no rows.
func (d Dialect) Nothing(columns []table.Column) string {
	return d.Select(columns, func(int) string { return "" }) + " WHERE false"
}

// Period returns the query of a Table that IsPeriod.
func (d Dialect) Period(t Table) string {
	return d.Select(t.Columns, func(i int) string { return d.timestamp([]time.Time{t.Period.From, t.Period.To}[i]) })
}

// A View gives the Rows that some SQL selects a name, for one query.
type View struct{ Name, Rows string }

// With returns a query that sees views. A line comment may end sql.
func (d Dialect) With(views []View, sql string) string {
	var with []string
	for _, view := range views {
		with = append(with, d.Name(view.Name)+" AS "+d.Inline+"("+view.Rows+")")
	}
	rows := "SELECT * FROM (\n" + sql + "\n)"
	if len(with) == 0 {
		return rows
	}
	return "WITH " + strings.Join(with, ", ") + " " + rows
}

// UsedColumns returns those that any of queries may use.
func UsedColumns(columns []table.Column, queries []*sqltree.Query) []table.Column {
	return slices.DeleteFunc(slices.Clone(columns), func(column table.Column) bool {
		return !slices.ContainsFunc(queries, func(q *sqltree.Query) bool { return q.Uses(column.Name) })
	})
}
