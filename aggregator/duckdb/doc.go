// Package duckdb is the Engine that runs inside the program. It needs cgo.
package duckdb

// Options configures the database.
type Options struct {
	SpillDir string // for what does not fit in memory
}
