// Package aggregator keeps datasets fresh. A run finds the logs, compares the
// rows that they hold with those that each partition was built from, and
// builds and publishes the partitions that differ.
//
// It remembers nothing between runs but what is in the store and the cache.
package aggregator

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"path/filepath"
	"runtime"
	"time"

	"github.com/seqdav/seqdav/aggregator/parse"
	"github.com/seqdav/seqdav/fs"
	"github.com/seqdav/seqdav/fs/reports"
)

// An Aggregator builds the datasets of one Config.
type Aggregator struct {
	config   Config
	zone     *time.Location
	limits   Limits
	store    fs.Store
	catalog  *reports.Catalog
	cacheDir string
	engines  Engines
}

// Engines opens what datasets are built on.
type Engines struct {
	Embedded OpenEngine
	Cluster  OpenCluster
}

// New returns an Aggregator over a Store that has no views.
func New(config Config, stored fs.Store, cacheDir string, engines Engines) (*Aggregator, error) {
	if err := config.Validate(); err != nil {
		return nil, err
	}
	zone, _ := time.LoadLocation(config.Timezone) // validated, as is the memory
	memory, _ := config.memoryLimit()
	// DuckDB needs about this much for each of its threads.
	cores := min(cmp.Or(config.Cores, runtime.GOMAXPROCS(0)), int(memory/200e6))
	catalog := reports.NewCatalog(stored, filepath.Join(cacheDir, "partitions"))
	return &Aggregator{config, zone, Limits{memory, cores, config.Timezone}, stored, catalog, cacheDir, engines}, nil
}

// Options narrows or widens a run. The zero value refreshes all that is stale.
type Options struct {
	// Datasets are the ones to build, along with those that they are built from.
	Datasets []string
	// DryRun says what is stale and leaves the store as it is.
	DryRun bool
	// From and To limit the run to the partitions that overlap that time. They
	// are written like a log's timestamps, and To is not included.
	From, To string
	// Rebuild builds the partitions in that time even if they are not stale.
	Rebuild bool
	// AcceptLoss builds them even if that loses rows whose logs are gone.
	AcceptLoss bool
	// Progress, if set, is told how far the run has come. Its calls do not overlap.
	Progress func(Progress)
}

// Whole reports whether the run refreshes everything.
func (o Options) Whole() bool { return len(o.Datasets) == 0 && !o.DryRun && o.From == "" }

func (o Options) timeRange(zone *time.Location) (span Span, err error) {
	switch {
	case o.AcceptLoss && !o.Rebuild:
		return span, errors.New("accepting loss goes with a rebuild")
	case o.From == "" && o.To == "" && !o.Rebuild:
		return AllTime, nil
	case o.From == "" || o.To == "":
		return span, errors.New("give both ends of the time range: from and to")
	}
	const example = "is not a time like 2026-03-02 or 2026-03-02T05:00"
	if span.From, err = parse.Time(o.From, zone); err != nil {
		return span, fmt.Errorf("%q %s", o.From, example)
	}
	if span.To, err = parse.Time(o.To, zone); err != nil {
		return span, fmt.Errorf("%q %s", o.To, example)
	}
	if !span.From.Before(span.To) {
		return span, errors.New("the time range is empty: its end is not included, and must come after its start")
	}
	return span, nil
}

// CheckOptions returns what Run would refuse.
func (a *Aggregator) CheckOptions(opts Options) error {
	_, err := a.newRun(opts)
	return err
}

// Run refreshes datasets, after waiting for any other run on the same store.
// It does all that it can, and the error joins all that went wrong.
func (a *Aggregator) Run(ctx context.Context, opts Options) (result Result, err error) {
	r, err := a.newRun(opts)
	if err != nil {
		return Result{}, err
	}
	if opts.DryRun {
		return r.refresh(ctx)
	}
	err = a.withLock(ctx, func(ctx context.Context) error {
		r.locked = true
		result, err = r.refresh(ctx)
		return err
	})
	return result, err
}

// Check reports mistakes in the datasets' SQL. It reads no log.
func (a *Aggregator) Check(ctx context.Context) error {
	r, err := a.newRun(Options{})
	if err != nil {
		return err
	}
	return r.withEngines(r.needsEmbedded(), func() error { return r.define(ctx) })
}

// withLock calls work when no other aggregator is at work on the store.
func (a *Aggregator) withLock(ctx context.Context, work func(held context.Context) error) error {
	if err := fs.MkdirAll(ctx, a.store, reports.Dir); err != nil {
		return err
	}
	notice := time.AfterFunc(2*time.Second, func() { slog.Info("waiting for another run on this store to end") })
	held, unlock, err := a.store.Lock(ctx, reports.Dir)
	if notice.Stop(); err != nil {
		return err
	}
	defer unlock()
	return work(held)
}
