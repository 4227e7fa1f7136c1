//go:build cgo

package duckdb

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/seqdav/seqdav/aggregator/columns"
	"github.com/seqdav/seqdav/aggregator/engine"
	"github.com/seqdav/seqdav/aggregator/query"
	"github.com/seqdav/seqdav/aggregator/sqltree"
)

// Of the table functions, only these read nothing and change nothing.
var generators = []string{"range", "generate_series", "unnest", "json_each", "json_tree"}

// spillFactor is how many times its memory a confined query may put on disk.
const spillFactor = 25

func refuse(format string, args ...any) error {
	return &engine.SQLError{Message: fmt.Sprintf(format, args...)}
}

// confine shuts a database off from all files but paths, for good.
func confine(ctx context.Context, db *database, paths []string) error {
	for _, path := range paths {
		if pattern := asPattern(path); pattern != path {
			paths = append(paths, pattern)
		}
	}
	_, err := db.ExecContext(ctx, fmt.Sprintf(`
		SET allowed_paths = %s::VARCHAR[];
		SET max_temp_directory_size = '%dB';
		SET allowed_configs = ['threads'];
		SET enable_external_access = false;
		SET lock_configuration = true`, quoteList(paths, strings.Clone), spillFactor*db.limits.Memory))
	return err
}

// A sandbox runs SQL that anyone may have written, each time in a database of its own.
type sandbox struct{ open func() (*database, error) }

// Sandbox returns one that finds the rows of files in cache.
func (o Options) Sandbox(cache *columns.Cache, limits engine.Limits) query.Sandbox {
	return sandbox{func() (*database, error) { return o.openDatabase(cache, limits) }}
}

func (s sandbox) Run(ctx context.Context, tables []engine.Table, q *sqltree.Query, out engine.Sink) error {
	db, err := s.open()
	if err != nil {
		return err
	}
	defer db.Close()
	views, paths, err := db.define(ctx, tables...)
	if err == nil {
		err = confine(ctx, db, paths)
	}
	if err != nil {
		return err
	}
	result, err := db.compute(ctx, dialect.With(views, q.SQL), true)
	if err != nil {
		return explain(err)
	}
	return explain(result.stream(ctx, out))
}

// vet refuses all but one SELECT, and functions that reach outside the tables. It only parses.
func vet(ctx context.Context, db *database, sql string) error {
	rows, err := db.QueryContext(ctx, `
		SELECT fullkey, atom ->> '$' FROM json_tree(json_serialize_sql(?::VARCHAR))
		WHERE key IN ('function_name', 'error_message') OR fullkey = '$.statements[1].node.type'`, sql)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		var place, value string
		if err := rows.Scan(&place, &value); err != nil {
			return err
		}
		switch name := strings.ToLower(value); {
		case place == "$.statements[1].node.type", place == "$.error_message" && strings.HasPrefix(value, "Only SELECT"):
			return refuse("a query is one SELECT statement")
		case place == "$.error_message":
			return refuse("%s", value)
		case name == "current_setting", strings.HasSuffix(place, ".function.function_name") && !slices.Contains(generators, name):
			return refuse("a query reads only sources, datasets and lookups, so it cannot call %s", name)
		}
	}
	return rows.Err()
}
