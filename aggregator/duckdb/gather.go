//go:build cgo

package duckdb

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/seqdav/seqdav/aggregator"
	"github.com/seqdav/seqdav/aggregator/columns"
)

// gathered is some rows in a file of their own.
type gathered struct {
	path string
	rows string // SQL that reads them
}

// gather has write make a file of the columns of a table that the queries mention, which
// it calls as FieldName does. A query that uses another column, as with *, fails.
func (e *engine) gather(table aggregator.Table, queries []string, write func(path string, positions []int) error) (*gathered, error) {
	var positions []int
	text := strings.Join(queries, " ")
	list := selectList(table.Columns, func(i int) string {
		if isLast := i == len(table.Columns)-1; !aggregator.Mentions(text, table.Columns[i].Name) && (!isLast || len(positions) > 0) {
			return "error('not gathered')::" + sqlTypes[table.Columns[i].Type]
		}
		positions = append(positions, i) // there is one at least, to count rows by
		return columns.FieldName(len(positions) - 1)
	})
	g := &gathered{path: filepath.Join(e.dir, rand.Text())}
	g.rows = fmt.Sprintf("SELECT %s FROM %s", list, readParquet([]string{g.path}))
	if err := cmp.Or(os.MkdirAll(e.dir, 0o700), write(g.path, positions)); err != nil {
		g.remove()
		return nil, err
	}
	return g, nil
}

// gatherPeriod gathers all of a source's table.
func (e *engine) gatherPeriod(ctx context.Context, table aggregator.Table, queries []string) (*gathered, error) {
	return e.gather(table, queries, func(path string, positions []int) error {
		return e.inTurn(ctx, false, func() error {
			f, err := os.Create(path)
			if err != nil {
				return err
			}
			return errors.Join(e.parsed.Gather(ctx, f, slices.Concat(table.Files, table.Partial), positions, table.Period.From, table.Period.To), f.Close())
		})
	})
}

// gatherRows gathers those rows of a table that some SQL selects.
func (e *engine) gatherRows(ctx context.Context, table aggregator.Table, rows string, queries []string) (*gathered, error) {
	return e.gather(table, queries, func(path string, positions []int) error {
		var list []string
		for i, position := range positions {
			list = append(list, quoteName(table.Columns[position].Name)+" AS "+columns.FieldName(i))
		}
		return e.inTurn(ctx, isLarge(table), func() error {
			_, err := e.db.ExecContext(ctx, fmt.Sprintf("COPY (SELECT %s FROM (%s)) TO %s (FORMAT parquet, COMPRESSION uncompressed)", strings.Join(list, ", "), rows, quoteText(path)))
			return err
		})
	})
}

func (g *gathered) remove() {
	if g != nil {
		_ = os.Remove(g.path) // or else it goes with the folder
	}
}
