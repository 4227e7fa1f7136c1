package spark

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/seqdav/seqdav/aggregator"
	"github.com/seqdav/seqdav/aggregator/parse"
	"github.com/seqdav/seqdav/aggregator/spark/connect"
	"github.com/seqdav/seqdav/fs/reports"
)

var (
	sqlTypes = map[string]string{
		parse.Timestamp: "TIMESTAMP_LTZ", parse.Date: "DATE", parse.Text: "STRING", parse.Int: "BIGINT",
		parse.Float: "DOUBLE", parse.Decimal: "DECIMAL(38, 9)", parse.Bool: "BOOLEAN",
	}
	// reportTypes are by the Kind of a connect.Field.
	reportTypes = map[string]string{
		"byte": parse.Int, "short": parse.Int, "integer": parse.Int, "long": parse.Int, "float": parse.Float, "double": parse.Float,
		"decimal": parse.Decimal, "string": parse.Text, "char": parse.Text, "var_char": parse.Text, "null": parse.Text,
		"boolean": parse.Bool, "date": parse.Date, "timestamp": parse.Timestamp, "timestamp_ntz": parse.Timestamp,
	}
)

func quoteName(name string) string { return "`" + strings.ReplaceAll(name, "`", "``") + "`" }

func cutName(cut int) string { return fmt.Sprint("seqdav_cut_", cut) }

// selectList selects columns, and then so many cuts. For a position whose value is empty, it selects NULL.
func selectList(columns []reports.Column, cuts int, value func(position int) string) string {
	var items []string
	for i := range len(columns) + cuts {
		column := reports.Column{Name: cutName(i - len(columns)), Type: parse.Int}
		if i < len(columns) {
			column = columns[i]
		}
		items = append(items, cmp.Or(value(i), "CAST(NULL AS "+sqlTypes[column.Type]+")")+" AS "+quoteName(column.Name))
	}
	return "SELECT " + strings.Join(items, ", ")
}

// A definition gives rows a name for one query.
type definition struct{ name, rows string }

// wrap returns a query that sees the definitions. A line comment may end it.
func wrap(sql string, definitions ...definition) string {
	var with []string
	for _, d := range definitions {
		with = append(with, quoteName(d.name)+" AS ("+d.rows+")")
	}
	return "WITH " + strings.Join(with, ", ") + " SELECT * FROM (\n" + respell(aggregator.TrimSQL(sql)) + "\n)"
}

var escaped = strings.NewReplacer(`\`, `\\`, "''", `\'`)

// respell turns the strings of standard SQL, in which a backslash is just that, into Spark's.
func respell(sql string) string {
	return quotedOrComment.ReplaceAllStringFunc(sql, func(text string) string {
		if text[0] != '\'' {
			return text
		}
		return "'" + escaped.Replace(text[1:len(text)-1]) + "'"
	})
}

func (c *cluster) Describe(ctx context.Context, tables []aggregator.Table, sql string) ([]reports.Column, error) {
	if err := c.connect(ctx); err != nil {
		return nil, err
	}
	var empty []definition
	for _, t := range tables {
		empty = append(empty, definition{t.Name, selectList(t.Columns, 0, func(int) string { return "" })})
	}
	fields, err := c.session.Describe(ctx, wrap(sql, empty...))
	if err != nil {
		return nil, err
	}
	return reportColumns(fields)
}

func reportColumns(fields []connect.Field) (columns []reports.Column, _ error) {
	for _, field := range fields {
		if reportTypes[field.Kind] == "" {
			return nil, &aggregator.SQLError{Message: fmt.Sprintf("a report cannot hold the %s in the column %s: cast it to string", field.Kind, field.Name)}
		}
		columns = append(columns, reports.Column{Name: reports.OneField(field.Name), Type: reportTypes[field.Kind]})
	}
	return columns, nil
}
