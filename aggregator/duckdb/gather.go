//go:build cgo

package duckdb

import (
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/seqdav/seqdav/aggregator"
	"github.com/seqdav/seqdav/fs/reports"
)

// gathered is some rows in a file of their own.
type gathered struct {
	path string
	rows string // SQL that reads them
}

// gather takes only the columns that the queries mention. A query that uses another, as with *, fails.
func (e *engine) gather(ctx context.Context, table aggregator.Table, rows string, queries []string) (*gathered, error) {
	all, text := table.Columns, strings.Join(queries, " ")
	taken := slices.DeleteFunc(slices.Clone(all), func(c reports.Column) bool { return !aggregator.Mentions(text, c.Name) })
	if len(taken) == 0 {
		taken = all[:1] // to count rows by
	}
	if err := os.MkdirAll(e.dir, 0o700); err != nil {
		return nil, err
	}
	g := &gathered{path: filepath.Join(e.dir, rand.Text())}
	g.rows = "SELECT " + selectList(all, func(i int) string {
		if slices.Contains(taken, all[i]) {
			return quoteName(all[i].Name)
		}
		return "error('not gathered')::" + sqlTypes[all[i].Type]
	}) + " FROM " + readParquet([]string{g.path})
	err := e.inTurn(ctx, isLarge(table), func() error {
		_, err := e.db.ExecContext(ctx, fmt.Sprintf("COPY (SELECT %s FROM (%s)) TO %s (FORMAT parquet, COMPRESSION uncompressed, WRITE_BLOOM_FILTER false)",
			selectList(taken, func(i int) string { return quoteName(taken[i].Name) }), rows, quoteText(g.path)))
		return err
	})
	if err != nil {
		g.remove()
		return nil, err
	}
	return g, nil
}

func (g *gathered) remove() {
	if g != nil {
		_ = os.Remove(g.path) // or else it goes with the folder
	}
}
