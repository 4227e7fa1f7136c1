//go:build !cgo

package duckdb

import (
	"errors"

	"github.com/seqdav/seqdav/aggregator"
	"github.com/seqdav/seqdav/aggregator/columns"
)

// Open fails in a program that was built without cgo.
func (Options) Open(*columns.Cache, aggregator.Limits) (aggregator.Engine, error) {
	return nil, errors.New("this seqdav has no DuckDB, so it cannot build datasets: build it with CGO_ENABLED=1 and a C compiler")
}
