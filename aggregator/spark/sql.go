package spark

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/seqdav/seqdav/aggregator/columns"
	"github.com/seqdav/seqdav/aggregator/engine"
	"github.com/seqdav/seqdav/aggregator/spark/connect"
	"github.com/seqdav/seqdav/aggregator/sqltree"
	"github.com/seqdav/seqdav/codecs/table"
)

var (
	dialect = engine.Dialect{Quote: "`", Types: map[string]string{
		table.Timestamp: "TIMESTAMP_LTZ", table.Date: "DATE", table.Text: "STRING", table.Int: "BIGINT",
		table.Float: "DOUBLE", table.Bool: "BOOLEAN",
	}}
	// reportTypes are by the Kind of a connect.Field.
	reportTypes = map[string]string{
		"byte": table.Int, "short": table.Int, "integer": table.Int, "long": table.Int, "float": table.Float, "double": table.Float,
		"decimal": table.Decimal, "string": table.Text, "char": table.Text, "var_char": table.Text, "null": table.Text,
		"boolean": table.Bool, "date": table.Date, "timestamp": table.Timestamp, "timestamp_ntz": table.Timestamp,
	}
)

func cutName(cut int) string { return fmt.Sprint("seqdav_cut_", cut) }

// withCuts returns columns, and then those of so many cuts.
func withCuts(columns []table.Column, cuts int) []table.Column {
	all := slices.Clone(columns)
	for cut := range cuts {
		all = append(all, table.Column{Name: cutName(cut), Type: table.Int})
	}
	return all
}

var escaped = strings.NewReplacer(`\`, `\\`, "'", `\'`)

// respell makes a query mean what it does to DuckDB: a backslash in a string is just that, and the last ORDER BY puts NULLs last.
func respell(q *sqltree.Query) string {
	var edits []sqltree.Edit
	for _, constant := range q.Strings() {
		edits = append(edits, sqltree.Edit{Start: constant.Start, End: constant.End, Text: "'" + escaped.Replace(constant.Text) + "'"})
	}
	for _, item := range q.Order() {
		if item.Nulls == "" {
			edits = append(edits, sqltree.Edit{Start: item.End, End: item.End, Text: " NULLS LAST"})
		}
	}
	return q.Edited(edits)
}

// An ordering is the ORDER BY at the end of a query.
type ordering struct {
	// byFields is the same order in terms of the result's columns, which are called by their FieldNames.
	byFields []string
	// isHidden is set if it goes by something else.
	isHidden bool
}

func orderingOf(q *sqltree.Query, result []table.Column) (o ordering) {
	for _, item := range q.Order() {
		direction := " NULLS " + strings.ToUpper(cmp.Or(item.Nulls, "last"))
		if item.Descending {
			direction = " DESC" + direction
		}
		before := len(o.byFields)
		for i, column := range result {
			if e := item.Expression; len(e) == 1 && (e[0].Is("all", strconv.Itoa(i+1)) || e[0].IsName() && column.Is(e[0].Text)) {
				o.byFields = append(o.byFields, columns.FieldName(i)+direction)
			}
		}
		o.isHidden = o.isHidden || len(o.byFields) == before
	}
	return o
}

func reportColumns(fields []connect.Field) (columns []table.Column, _ error) {
	for _, field := range fields {
		if reportTypes[field.Kind] == "" {
			return nil, &engine.SQLError{Message: fmt.Sprintf("a report cannot hold the %s in the column %s: cast it to string", field.Kind, field.Name)}
		}
		columns = append(columns, table.NewColumn(field.Name, reportTypes[field.Kind], field.Scale))
	}
	return columns, nil
}
