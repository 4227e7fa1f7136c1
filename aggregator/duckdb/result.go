//go:build cgo

package duckdb

import (
	"context"
	"database/sql"
	"errors"
	"fmt"

	"github.com/seqdav/seqdav/aggregator/columns"
	"github.com/seqdav/seqdav/aggregator/engine"
	"github.com/seqdav/seqdav/codecs/table"
)

// The driver holds a whole result in memory, outside DuckDB's limit. So the result
// of a large input goes to a table, which can spill, and is read a page at a time.
const (
	largeRows = 500_000
	pageRows  = 122_880 // a row group
)

func isLarge(t engine.Table) bool { return t.Rows > largeRows }

// A result is the rows of a query that has been computed.
type result struct {
	columns []table.Column
	rows    *sql.Rows // all of them, or else
	conn    *sql.Conn // they are in its table
	count   int64
}

// compute returns a result that the caller must stream.
func (db *database) compute(ctx context.Context, query string, large bool) (*result, error) {
	r, first := new(result), query
	if large {
		first += " LIMIT 0"
	}
	err := db.inTurn(ctx, large, func() (err error) {
		if r.rows, err = db.QueryContext(ctx, first); err != nil {
			return err
		}
		if r.columns, err = describe(r.rows); err != nil || !large {
			return err
		}
		if r.conn, err = db.Conn(ctx); err != nil {
			return err
		}
		names := columns.FieldList(len(r.columns)) // ours, since one could be rowid
		return r.conn.QueryRowContext(ctx, fmt.Sprintf("CREATE OR REPLACE TEMP TABLE _result (%s) AS %s", names, query)).Scan(&r.count)
	})
	if err != nil {
		r.close()
	}
	return r, err
}

func (r *result) close() {
	if r.rows != nil {
		_ = r.rows.Close()
	}
	if r.conn != nil {
		_, _ = r.conn.ExecContext(context.Background(), "DROP TABLE IF EXISTS _result") // or else it goes with the database
		_ = r.conn.Close()
	}
}

// stream passes the result to out, and closes it.
func (r *result) stream(ctx context.Context, out engine.Sink) error {
	defer r.close()
	if err := out.Columns(r.columns); err != nil {
		return err
	}
	sent, err := render(r.rows, r.columns, out.Row)
	for sent < r.count && err == nil {
		var rows *sql.Rows
		if rows, err = r.conn.QueryContext(ctx, fmt.Sprintf("FROM _result WHERE rowid >= %d AND rowid < %d", sent, sent+pageRows)); err == nil {
			var n int64
			if n, err = render(rows, r.columns, out.Row); err == nil && n != min(pageRows, r.count-sent) {
				err = errors.New("rows are missing from the result")
			}
			sent, _ = sent+n, rows.Close()
		}
	}
	return err
}
