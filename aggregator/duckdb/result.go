//go:build cgo

package duckdb

import (
	"bytes"
	"context"
	"database/sql"
	"errors"
	"fmt"

	"github.com/seqdav/seqdav/aggregator/columns"
	"github.com/seqdav/seqdav/aggregator/engine"
	"github.com/seqdav/seqdav/codecs/table"
)

// The driver holds a whole result in memory, outside DuckDB's limit. So one that may be large, or has
// turned out to be, goes to a table, which can spill, and is read a page at a time.
const (
	largeRows = 500_000
	pageRows  = 122_880 // a row group
)

func isLarge(t engine.Table) bool { return t.Rows > largeRows }

// A result is the rows of a query that has been computed.
type result struct {
	columns []table.Column
	text    []byte    // the exact rows, each with a line feed, or else
	conn    *sql.Conn // they are in its table
	count   int64
}

// compute returns a result that the caller must stream.
func (db *database) compute(ctx context.Context, query string, large bool) (*result, error) {
	r, most := new(result), pageRows+1
	if large {
		most = 0
	}
	err := r.fetch(ctx, db, query, most)
	if err != nil || !large && r.count <= pageRows {
		return r, err
	}
	r.text = nil
	err = db.inTurn(ctx, true, func() (err error) {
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

// fetch sets the columns, and the text of no more than so many rows.
func (r *result) fetch(ctx context.Context, db *database, query string, most int) error {
	var rows *sql.Rows
	err := db.inTurn(ctx, false, func() (err error) {
		rows, err = db.QueryContext(ctx, fmt.Sprint(query, " LIMIT ", most))
		return err
	})
	if err != nil {
		return err
	}
	defer rows.Close()
	if r.columns, err = describe(rows); err != nil {
		return err
	}
	r.count, err = render(rows, r.columns, func(row []byte) error {
		r.text = append(append(r.text, row...), '\n')
		return nil
	})
	return err
}

func (r *result) close() {
	if r.conn != nil {
		_, _ = r.conn.ExecContext(context.Background(), "DROP TABLE IF EXISTS _result") // or else it goes with the database
		_ = r.conn.Close()
	}
}

// stream passes the result to out, and closes it.
func (r *result) stream(ctx context.Context, out engine.Sink) error {
	defer r.close()
	err := out.Columns(r.columns)
	for row := range bytes.Lines(r.text) {
		if err == nil {
			err = out.Row(row[:len(row)-1])
		}
	}
	for sent := int64(0); r.conn != nil && sent < r.count && err == nil; {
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
