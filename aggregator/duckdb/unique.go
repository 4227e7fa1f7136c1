//go:build cgo

package duckdb

import (
	"context"
	"os"
	"slices"

	"github.com/seqdav/seqdav/aggregator/engine"
	"github.com/seqdav/seqdav/aggregator/sqltree"
	"github.com/seqdav/seqdav/codecs/table"
	"github.com/seqdav/seqdav/fs"
)

var allColumns = []*sqltree.Query{sqltree.Analyse("SELECT * FROM t")}

// deduplicate copies a table without its Repeats. Those of a large one are found in hash buckets of its key, which need little memory.
func deduplicate(ctx context.Context, db *database, t engine.Table, queries []*sqltree.Query) (*copied, error) {
	all := t
	all.Repeats = nil
	key := slices.IndexFunc(t.Columns, func(c table.Column) bool {
		return slices.Contains(t.Repeats.Key, c.Name) && (c.Type == table.Text || c.Type == table.Int)
	})
	if !isLarge(t) || key < 0 || !canRepartition(all) {
		views, _, err := db.define(ctx, t)
		if err != nil {
			return nil, err
		}
		return materialize(ctx, db, t, views[0].Rows, queries)
	}
	buckets, err := repartition(ctx, db, all, allColumns, bucketsFor(db, t), key)
	defer os.RemoveAll(buckets.dir)
	if err != nil {
		return nil, err
	}
	c, err := newCopy(db, t, queries, 1)
	if err != nil {
		return c, err
	}
	var statements []string
	for bucket := range buckets.buckets {
		statements = append(statements, c.addRows(t, dialect.WithoutRepeats(t, nil, buckets.rows(bucket))))
	}
	return c, fs.InParallel(ctx, db.limits.Cores, len(statements), func(i int) error { return db.exec(ctx, false, statements[i]) })
}
