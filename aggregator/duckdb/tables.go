//go:build cgo

package duckdb

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/seqdav/seqdav/aggregator"
	"github.com/seqdav/seqdav/aggregator/columns"
	"github.com/seqdav/seqdav/aggregator/parse"
	"github.com/seqdav/seqdav/fs/reports"
)

var sqlTypes = map[string]string{
	parse.Timestamp: "TIMESTAMP", parse.Date: "DATE", parse.Text: "VARCHAR", parse.Int: "BIGINT",
	parse.Float: "DOUBLE", parse.Decimal: "DECIMAL(38, 9)", parse.Bool: "BOOLEAN",
}

// A definition is a table as SQL.
type definition struct {
	name, rows string
	paths      []string
}

// define parses any of the tables' files that are not in the cache.
func (e *engine) define(ctx context.Context, tables []aggregator.Table) (definitions []definition, err error) {
	for _, table := range tables {
		files := slices.Concat(table.Files, table.Partial)
		paths := make([]string, len(files))
		var group errgroup.Group
		group.SetLimit(e.limits.Cores)
		for i, file := range files {
			group.Go(func() (err error) {
				paths[i], err = e.parsed.Parquet(ctx, file)
				return err
			})
		}
		if err := group.Wait(); err != nil {
			return nil, err
		}
		definitions = append(definitions, definition{table.Name, selectRows(table, files, paths), paths})
	}
	return definitions, nil
}

func selectRows(table aggregator.Table, files []columns.File, paths []string) string {
	type scan struct{ list, where string }
	var scans []scan // in order of first use
	pathsOf, lists := map[scan][]string{}, map[*parse.Format]string{}
	inPeriod := fmt.Sprintf(" WHERE %[1]s >= TIMESTAMP '%[2]s' AND %[1]s < TIMESTAMP '%[3]s'",
		quoteName(table.Time), table.Period.From.Format(time.DateTime), table.Period.To.Format(time.DateTime))
	for i, file := range files {
		if lists[file.Format] == "" {
			lists[file.Format] = selectList(file.Format.Columns, columns.FieldName)
		}
		s := scan{list: lists[file.Format]}
		if i >= len(table.Files) {
			s.where = inPeriod
		}
		if pathsOf[s] == nil {
			scans = append(scans, s)
		}
		pathsOf[s] = append(pathsOf[s], paths[i])
	}
	var selects []string
	if len(scans) == 0 || scans[0].list != selectList(table.Columns, columns.FieldName) {
		selects = append(selects, selectNothing(table.Columns))
	}
	for _, s := range scans {
		selects = append(selects, fmt.Sprintf("FROM (SELECT %s FROM %s)%s", s.list, readParquet(pathsOf[s]), s.where))
	}
	return strings.Join(selects, " UNION ALL BY NAME ")
}

func selectNothing(columns []reports.Column) string {
	return "SELECT " + selectList(columns, func(i int) string { return "NULL::" + sqlTypes[columns[i].Type] }) + " WHERE false"
}

func selectList(columns []reports.Column, value func(i int) string) string {
	items := make([]string, len(columns))
	for i, column := range columns {
		items[i] = value(i) + " AS " + quoteName(column.Name)
	}
	return strings.Join(items, ", ")
}

// wrap returns a query that sees the tables. A line comment may end it.
func wrap(definitions []definition, query string) string {
	var with []string
	for _, d := range definitions {
		with = append(with, fmt.Sprintf("%s AS NOT MATERIALIZED (%s)", quoteName(d.name), d.rows))
	}
	rows := "SELECT * FROM (\n" + aggregator.TrimSQL(query) + "\n)"
	if len(with) == 0 {
		return rows
	}
	return "WITH " + strings.Join(with, ", ") + " " + rows
}

// wrapOver is wrap with other rows in the first table.
func wrapOver(rows string, definitions []definition, query string) string {
	definitions = slices.Clone(definitions)
	definitions[0].rows = rows
	return wrap(definitions, query)
}

// asPattern keeps a path from being read as a pattern for others.
var asPattern = strings.NewReplacer("[", "[[]", "*", "[*]", "?", "[?]").Replace

func readParquet(paths []string) string {
	return "read_parquet(" + quoteList(paths, asPattern) + ", hive_partitioning = false)"
}

func quoteList(texts []string, spell func(string) string) string {
	quoted := make([]string, len(texts))
	for i, text := range texts {
		quoted[i] = quoteText(spell(text))
	}
	return "[" + strings.Join(quoted, ", ") + "]"
}

func quoteName(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }
func quoteText(text string) string { return "'" + strings.ReplaceAll(text, "'", "''") + "'" }
