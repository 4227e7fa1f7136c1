//go:build cgo

package duckdb

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/seqdav/seqdav/aggregator/columns"
	"github.com/seqdav/seqdav/aggregator/engine"
	"github.com/seqdav/seqdav/aggregator/parse"
	"github.com/seqdav/seqdav/aggregator/sqltree"
	"github.com/seqdav/seqdav/codecs/table"
	"github.com/seqdav/seqdav/fs"
)

var dialect = engine.Dialect{Quote: `"`, Inline: "NOT MATERIALIZED ", Types: map[string]string{
	table.Timestamp: "TIMESTAMP", table.Date: "DATE", table.Text: "VARCHAR", table.Int: "BIGINT",
	table.Float: "DOUBLE", table.Bool: "BOOLEAN",
}}

// define returns tables as SQL, and the paths that this reads. It fills the cache with any of their files that it lacks.
func (db *database) define(ctx context.Context, tables ...engine.Table) (views []engine.View, all []string, _ error) {
	for _, t := range tables {
		files := slices.Concat(t.Files, t.Partial)
		paths := make([]string, len(files))
		err := fs.InParallel(ctx, db.limits.Cores, len(files), func(i int) (err error) {
			paths[i], err = db.cache.Parquet(ctx, files[i])
			return err
		})
		if err != nil {
			return nil, nil, err
		}
		views, all = append(views, engine.View{Name: t.Name, Rows: selectRows(t, files, paths)}), append(all, paths...)
	}
	return views, all, nil
}

func selectRows(t engine.Table, files []columns.File, paths []string) string {
	if t.IsPeriod {
		return dialect.Period(t)
	}
	type scan struct{ list, where string }
	var scans []scan // in order of first use
	pathsOf, lists := map[scan][]string{}, map[*parse.Format]string{}
	inPeriod := fmt.Sprintf(" WHERE %[1]s >= TIMESTAMP '%[2]s' AND %[1]s < TIMESTAMP '%[3]s'",
		dialect.Name(t.Time), t.Period.From.Format(time.DateTime), t.Period.To.Format(time.DateTime))
	for i, file := range files {
		if lists[file.Format] == "" {
			lists[file.Format] = selectFields(t, file.Format)
		}
		s := scan{list: lists[file.Format]}
		if i >= len(t.Files) {
			s.where = inPeriod
		}
		if pathsOf[s] == nil {
			scans = append(scans, s)
		}
		pathsOf[s] = append(pathsOf[s], paths[i])
	}
	var selects []string
	if len(scans) == 0 || scans[0].list != dialect.Select(t.Columns, columns.FieldName) {
		selects = append(selects, dialect.Nothing(t.Columns))
	}
	for _, s := range scans {
		selects = append(selects, fmt.Sprintf("FROM (%s FROM %s)%s", s.list, readParquet(pathsOf[s]), s.where))
	}
	rows := strings.Join(selects, " UNION ALL BY NAME ")
	if t.Repeats != nil && len(files) > 0 {
		return dialect.WithoutRepeats(t, nil, rows)
	}
	return rows
}

// selectFields leaves out the columns of a segment that its source no longer has.
func selectFields(t engine.Table, format *parse.Format) string {
	if format.Kind != parse.Segment {
		return dialect.Select(format.Columns, func(i int) string {
			if at := table.Index(t.Columns, format.Columns[i].Name); at >= 0 {
				return dialect.Field(format.Columns, i, t.Columns[at])
			}
			return columns.FieldName(i)
		})
	}
	return dialect.Select(t.Columns, func(i int) string {
		if at := table.Index(format.Columns, t.Columns[i].Name); at >= 0 {
			return columns.FieldName(at)
		}
		return ""
	})
}

// over returns a query that sees the views, with other rows in the first.
func over(rows string, views []engine.View, query *sqltree.Query) string {
	views = slices.Clone(views)
	views[0].Rows = rows
	return dialect.With(views, query.SQL)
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

func quoteText(text string) string { return "'" + strings.ReplaceAll(text, "'", "''") + "'" }
