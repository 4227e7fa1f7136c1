//go:build cgo

package duckdb

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/duckdb/duckdb-go/v2"
	"golang.org/x/sync/semaphore"

	"github.com/seqdav/seqdav/aggregator/columns"
	"github.com/seqdav/seqdav/aggregator/engine"
)

const (
	// programMemory is what the process needs beside the database.
	programMemory = 160e6
	// abandoned is the age at which the spilled files of a process that was killed are removed.
	abandoned = 24 * time.Hour
)

// A database is in memory and holds nothing: each query reads Parquet files.
type database struct {
	*sql.DB
	cache  *columns.Cache
	limits engine.Limits
	dir    string              // its own, in the SpillDir
	cores  *semaphore.Weighted // a query takes one, or all to run alone
}

func (o Options) openDatabase(cache *columns.Cache, limits engine.Limits) (*database, error) {
	if err := os.MkdirAll(o.SpillDir, 0o700); err != nil {
		return nil, err
	}
	others, _ := os.ReadDir(o.SpillDir) // what is not removed now will be next time
	for _, other := range others {
		if info, err := other.Info(); err == nil && time.Since(info.ModTime()) > abandoned {
			_ = os.RemoveAll(filepath.Join(o.SpillDir, other.Name()))
		}
	}
	db := &database{cache: cache, limits: limits, dir: filepath.Join(o.SpillDir, rand.Text()), cores: semaphore.NewWeighted(int64(limits.Cores))}
	settings := url.Values{
		"memory_limit":   {fmt.Sprintf("%dB", db.memory())},
		"threads":        {"1"},
		"temp_directory": {db.dir},
		// The system caches the files already.
		"enable_external_file_cache": {"false"},
		// A function that we lack must be an error, not a download.
		"autoinstall_known_extensions": {"false"},
		"autoload_known_extensions":    {"false"},
	}
	connector, err := duckdb.NewConnector("?"+settings.Encode(), nil)
	if err != nil {
		return nil, fmt.Errorf("cannot start DuckDB: %w", err)
	}
	db.DB = sql.OpenDB(connector)
	db.SetMaxIdleConns(4 * limits.Cores)
	if _, err := db.Exec("SET GLOBAL TimeZone = " + quoteText(limits.Timezone)); err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return db, nil
}

// memory leaves room, since DuckDB does not count all that it allocates.
func (db *database) memory() int64 { return (db.limits.Memory - programMemory) * 6 / 10 }

func (db *database) Close() error { return errors.Join(db.DB.Close(), os.RemoveAll(db.dir)) }

// inTurn calls work when a core is free or, for a large input, when it can have all of them and all the
// memory. Small queries are quickest with one thread each, since a caller spins while it waits for others.
func (db *database) inTurn(ctx context.Context, large bool, work func() error) (err error) {
	cores := int64(1)
	if large {
		cores = int64(db.limits.Cores)
	}
	if err := db.cores.Acquire(ctx, cores); err != nil {
		return err
	}
	defer db.cores.Release(cores)
	if cores > 1 {
		if _, err := db.Exec(fmt.Sprint("SET threads = ", cores)); err != nil {
			return err
		}
		defer func() { _, _ = db.Exec("SET threads = 1") }() // more would only be slower
	}
	return work()
}

func (db *database) exec(ctx context.Context, large bool, statement string) error {
	return db.inTurn(ctx, large, func() error {
		_, err := db.ExecContext(ctx, statement)
		return err
	})
}

// explain puts an error of the database on one line, without the place in our wrapping of the SQL.
func explain(err error) error {
	if _, isTheirs := errors.AsType[*duckdb.Error](err); !isTheirs {
		return err
	}
	if failedWith(err, duckdb.ErrorTypeOutOfMemory) {
		return errors.New("the SQL needs more memory, or more disk to spill to: raise memory in the config")
	}
	message, _, _ := strings.Cut(err.Error(), "\n\nLINE ")
	return &engine.SQLError{Message: strings.Join(strings.Fields(message), " ")}
}

func failedWith(err error, kind duckdb.ErrorType) bool {
	failure, ok := errors.AsType[*duckdb.Error](err)
	return ok && failure.Type == kind
}
