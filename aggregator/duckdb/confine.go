//go:build cgo

package duckdb

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"strings"

	"github.com/seqdav/seqdav/aggregator"
)

// Of the table functions, only these read nothing and change nothing.
var generators = []string{"range", "generate_series", "unnest", "json_each", "json_tree"}

// spillFactor is how many times its memory a confined query may put on disk.
const spillFactor = 25

func refuse(format string, args ...any) error {
	return &aggregator.SQLError{Message: fmt.Sprintf(format, args...)}
}

// confine shuts a database off from all files but paths, for good.
func (e *engine) confine(ctx context.Context, db *sql.DB, paths []string) error {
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
		SET lock_configuration = true`, quoteList(paths, strings.Clone), spillFactor*e.limits.Memory))
	return err
}

func (e *engine) RunConfined(ctx context.Context, tables []aggregator.Table, query string, out aggregator.Sink) error {
	definitions, err := e.define(ctx, tables)
	if err != nil {
		return err
	}
	var paths []string
	for _, d := range definitions {
		paths = append(paths, d.paths...)
	}
	if err := e.confine(ctx, e.db, paths); err != nil {
		return err
	}
	result, err := e.compute(ctx, wrap(definitions, query), true)
	if err != nil {
		return explain(err)
	}
	return explain(result.pour(ctx, out))
}

// vet refuses all but one SELECT, and functions that reach outside the tables. It only parses.
func vet(ctx context.Context, db *sql.DB, query string) error {
	rows, err := db.QueryContext(ctx, `
		SELECT fullkey, atom ->> '$' FROM json_tree(json_serialize_sql(?::VARCHAR))
		WHERE key IN ('function_name', 'error_message') OR fullkey = '$.statements[1].node.type'`, query)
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
