package aggregator

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/seqdav/seqdav/aggregator/columns"
	"github.com/seqdav/seqdav/fs/reports"
)

// datasetsAtOnce is how many are looked up or recorded in the store at a time.
const datasetsAtOnce = 8

// eachDataset calls work for those that have not failed. One for which it fails has, and the others go on.
func eachDataset(ctx context.Context, datasets []*dataset, work func(*dataset) error) {
	_ = InParallel(ctx, datasetsAtOnce, len(datasets), func(i int) error { // the caller sees that ctx has ended
		if d := datasets[i]; d.err == nil {
			d.err = work(d)
		}
		return nil
	})
}

// A run is the state of one refresh or query.
type run struct {
	*Aggregator
	Options
	tracker
	span         Span
	locked       bool // it may write to the store
	findsAllLost bool // it sets lost in every frozen partition
	parsed       *columns.Cache
	engine       Engine // nil if the program has none
	clusters     map[Address]Cluster
	lookups      map[string]*lookup
	sources      map[string]*source
	order        []*dataset // each after those that it is built from
	retractions  []*reports.Retraction
	workbooks    sync.Mutex
}

func (a *Aggregator) newRun(opts Options) (_ *run, err error) {
	r := &run{
		Aggregator: a, Options: opts, tracker: tracker{report: opts.Progress}, parsed: columns.New(a.store, a.cacheDir),
		lookups: map[string]*lookup{}, sources: map[string]*source{}, clusters: map[Address]Cluster{},
	}
	if r.span, err = opts.timeRange(a.zone); err != nil {
		return nil, err
	}
	names := opts.Datasets
	if len(names) == 0 {
		names = a.config.Names()
	}
	for _, name := range names {
		if _, err := r.include(name); err != nil {
			return nil, err
		}
	}
	return r, nil
}

func (r *run) needsEmbedded() bool {
	return slices.ContainsFunc(r.order, func(d *dataset) bool { return !d.isRemote() })
}

func (r *run) withEngines(needsEmbedded bool, work func() error) error {
	if engine, err := r.engines.Embedded(r.parsed, r.limits); err == nil {
		defer engine.Close()
		r.engine = engine
	} else if needsEmbedded {
		return err
	}
	defer r.closeClusters()
	defer r.parsed.Save()
	return work()
}

func (r *run) refresh(ctx context.Context) (result Result, _ error) {
	err := r.withEngines(r.needsEmbedded(), func() error {
		if err := r.survey(ctx); err != nil {
			return err
		}
		for depth := 0; ctx.Err() == nil; depth++ {
			stage := slices.DeleteFunc(slices.Clone(r.order), func(d *dataset) bool { return d.stage != depth })
			if len(stage) == 0 {
				break
			}
			eachDataset(ctx, stage, func(d *dataset) error { return r.plan(ctx, d) })
			if r.locked {
				r.buildStage(ctx, stage)
			}
		}
		if err := context.Cause(ctx); err != nil {
			return err
		}
		for _, d := range r.order {
			result.Datasets = append(result.Datasets, r.resultOf(d))
		}
		if r.Whole() && !slices.ContainsFunc(r.order, (*dataset).failed) {
			if result.Counted = r.countedLogs(); r.progress.Written > 0 {
				r.parsed.Sweep()
			}
		}
		return errors.Join(r.problems...)
	})
	result.Counts = r.progress.Counts
	return result, err
}

// survey finds out what the config means and what the store holds. It reads no log until the SQL is known to be right.
func (r *run) survey(ctx context.Context) (err error) {
	var listing sync.WaitGroup
	listErrs := make([]error, len(r.order))
	listing.Go(func() {
		_ = InParallel(ctx, datasetsAtOnce, len(r.order), func(i int) error { // the caller sees that ctx has ended
			r.order[i].stored, listErrs[i] = r.catalog.Partitions(ctx, r.order[i].dir)
			return nil
		})
	})
	defer listing.Wait()
	if err := r.define(ctx); err != nil {
		return err
	}
	if r.retractions, err = r.catalog.Retractions(ctx); err != nil {
		return err
	}
	for _, name := range sortedKeys(r.sources) {
		if scanner, wanted := r.scannerOf(r.sources[name]); wanted {
			r.read(ctx, r.sources[name], scanner)
		}
	}
	r.parsed.Save() // now, in case the process is killed
	for _, d := range r.order {
		if d.source != nil {
			d.source.shareOut(d.grain)
		}
	}
	listing.Wait()
	for i, d := range r.order {
		if d.err == nil {
			d.err = listErrs[i]
		}
	}
	return nil
}
