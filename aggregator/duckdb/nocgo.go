//go:build !cgo

package duckdb

import (
	"context"
	"errors"

	"github.com/seqdav/seqdav/aggregator/columns"
	"github.com/seqdav/seqdav/aggregator/engine"
	"github.com/seqdav/seqdav/aggregator/query"
	"github.com/seqdav/seqdav/aggregator/sqltree"
	"github.com/seqdav/seqdav/codecs/table"
)

var errAbsent = errors.New("this seqdav has no DuckDB, so it cannot build datasets: build it with CGO_ENABLED=1 and a C compiler")

// Open fails in a program that was built without cgo.
func (Options) Open(*columns.Cache, engine.Limits) (engine.Engine, error) { return nil, errAbsent }

// Sandbox returns one that always fails.
func (Options) Sandbox(*columns.Cache, engine.Limits) query.Sandbox { return absent{} }

type absent struct{}

func (absent) Scans(context.Context, []engine.Table, *sqltree.Query) (map[string][]table.Span, error) {
	return nil, errAbsent
}

func (absent) Run(context.Context, []engine.Table, *sqltree.Query, engine.Sink) error {
	return errAbsent
}
