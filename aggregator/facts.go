package aggregator

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/seqdav/seqdav/aggregator/ingest"
	"github.com/seqdav/seqdav/aggregator/parse"
	"github.com/seqdav/seqdav/aggregator/plan"
	"github.com/seqdav/seqdav/aggregator/spec"
	"github.com/seqdav/seqdav/fs"
	"github.com/seqdav/seqdav/fs/catalog"
)

// datasetsAtOnce is how many are looked up or recorded in the store at a time.
const datasetsAtOnce = 8

// facts are all that a run has found out. The planner is given those of one dataset at a time.
type facts struct {
	w           *workspace
	scope       scope
	definitions *definitions
	stored      map[*spec.Dataset]listed
	sources     map[*spec.Source]*source
	retractions []*catalog.Retraction

	// These are fetched for each dataset as the planner asks, one at a time.
	fetching  sync.Mutex
	earlier   map[*spec.Dataset]map[string]*definition // nil for one that is not kept
	builtFrom map[*spec.Dataset]map[string][]catalog.Input
}

// listed is a dataset's partitions, or why they are not known.
type listed struct {
	partitions []*catalog.Partition
	err        error
}

// A source is one whose ledger has been loaded, unless it has an error.
type source struct {
	*ingest.Source
	scan  ingest.ScanOptions // with no Reader if this run does not read it
	rows  *ingest.Rows
	facts *plan.Source
	err   error
}

// update follows each change of the ledger, or the failure of one.
func (s *source) update(name string, err error) {
	if err != nil {
		s.err, s.rows, s.facts = fmt.Errorf("the source %s: %w", name, err), nil, nil
		return
	}
	s.rows = ingest.IndexRows(s.Source)
	s.facts = s.rows.Plan()
}

// gather finds out what the store holds. With a mistake in the SQL, it reads no log and plans no build.
// The caller must close the facts.
func gather(ctx context.Context, w *workspace, sc scope, t *tracker, failed []lookupFailure) (_ *facts, mistakes, _ error) {
	f := &facts{w: w, scope: sc, sources: map[*spec.Source]*source{}, earlier: map[*spec.Dataset]map[string]*definition{}, builtFrom: map[*spec.Dataset]map[string][]catalog.Input{}}
	for _, d := range w.spec.Datasets {
		f.earlier[d], f.builtFrom[d] = map[string]*definition{}, map[string][]catalog.Input{}
	}
	var listing sync.WaitGroup
	defer listing.Wait()
	listing.Go(func() { f.stored = listPartitions(ctx, w) })
	if f.definitions, mistakes = define(ctx, w, sc.selected, failed...); f.definitions == nil || ctx.Err() != nil {
		return f, nil, mistakes
	}
	if mistakes != nil {
		f.scope.request = plan.Request{}
	}
	var err error
	if f.retractions, err = w.Catalog.Retractions(ctx); err != nil {
		return f, mistakes, err
	}
	for _, s := range w.spec.Sources {
		if !slices.Contains(sc.moreSources, s) && !slices.ContainsFunc(w.spec.Datasets, func(d *spec.Dataset) bool { return slices.Contains(d.Sources, s) }) {
			continue
		}
		opened := &source{scan: ingest.ScanOptions{Step: func(files int) func() { return t.beginStep("reading "+s.Name, files) }}}
		if mistakes == nil {
			opened.scan.Reader = f.readerOf(s)
		}
		if opened.Source, err = ingest.Open(ctx, w.Env, s); err == nil && opened.scan.Reader != nil {
			err = opened.Scan(ctx, opened.scan)
		}
		opened.update(s.Name, err)
		f.sources[s] = opened
	}
	return f, mistakes, context.Cause(ctx)
}

func (f *facts) close() {
	for _, s := range f.sources {
		if s.Source != nil {
			s.Close()
		}
	}
}

func listPartitions(ctx context.Context, w *workspace) map[*spec.Dataset]listed {
	all := make([]listed, len(w.spec.Datasets))
	_ = fs.InParallel(ctx, datasetsAtOnce, len(all), func(i int) error { // the caller sees that ctx has ended
		// It is worth a second try, since a dataset that cannot be listed cannot be told that it is stale.
		for try := 0; try == 0 || try == 1 && all[i].err != nil; try++ {
			all[i].partitions, all[i].err = w.Catalog.Partitions(ctx, w.spec.Datasets[i].Dir)
		}
		return nil
	})
	stored := map[*spec.Dataset]listed{}
	for i, d := range w.spec.Datasets {
		stored[d] = all[i]
	}
	return stored
}

// readerOf returns what is to parse a source's logs, or nil if no selected dataset wants them. A cluster does, if all are on one.
func (f *facts) readerOf(s *spec.Source) (reader ingest.Reader) {
	for _, d := range f.w.spec.Datasets {
		if !f.scope.selected[d] || !slices.Contains(d.Sources, s) || f.definitions.of[d].isEngineDown {
			continue
		}
		if !d.Engine.IsRemote() {
			return ingest.Local(f.w.Env)
		}
		if cluster, err := f.w.cluster(d.Engine); err == nil {
			reader = cluster
		}
	}
	if reader == nil && slices.Contains(f.scope.moreSources, s) {
		return ingest.Local(f.w.Env)
	}
	return reader
}

// plans are by dataset.
type plans map[*spec.Dataset]*plan.Plan

func (f *facts) planAll(ctx context.Context) plans {
	all := plans{}
	for _, stage := range f.w.spec.Stages() {
		planned := make([]*plan.Plan, len(stage))
		_ = fs.InParallel(context.WithoutCancel(ctx), f.w.Cores, len(stage), func(i int) error { // nothing fails
			planned[i] = f.plan(ctx, stage[i], all)
			return nil
		})
		for i, d := range stage {
			all[d] = planned[i]
		}
	}
	return all
}

// plan fetches what the planner turns out to need of the manifests and the earlier definitions.
func (f *facts) plan(ctx context.Context, d *spec.Dataset, upstream plans) *plan.Plan {
	def := f.definitions.of[d]
	in := plan.Facts{
		Dataset: d, Stored: f.stored[d].partitions, Retractions: f.retractions, Definitions: def.digests, Merging: def.merging,
		Err: cmp.Or(f.stored[d].err, def.err), IsBlind: f.stored[d].err != nil, BuiltFrom: f.builtFrom[d], Earlier: map[string]plan.Definition{},
		Now: parse.WallClock(f.w.Now, d.Zone),
	}
	if f.scope.selected[d] {
		in.Request = f.scope.request
	}
	for _, s := range d.Sources {
		in.Sources, in.Err = append(in.Sources, f.sources[s].facts), cmp.Or(in.Err, f.sources[s].err)
		if in.Err == nil {
			in.Err = f.sources[s].rows.Misfits.Check(d.Grain, d.Queries)
		}
	}
	for _, input := range d.Upstream {
		in.Upstream = append(in.Upstream, upstream[input])
	}
	for {
		for digest, earlier := range f.earlier[d] {
			if in.Earlier[digest] = (plan.Definition{}); earlier != nil {
				in.Earlier[digest] = plan.Definition{IsKept: true, Merging: earlier.merging}
			}
		}
		p := plan.Dataset(in)
		if len(p.NeedsBuiltFrom)+len(p.NeedsEarlier) == 0 {
			return p
		}
		if err := f.fetch(ctx, p); err != nil {
			in.Err, in.IsBlind = err, true
		}
	}
}

func (f *facts) fetch(ctx context.Context, p *plan.Plan) (err error) {
	f.fetching.Lock()
	defer f.fetching.Unlock()
	for i := 0; i < len(p.NeedsBuiltFrom) && err == nil; i++ {
		var inputs []catalog.Input
		if inputs, err = f.w.Catalog.Inputs(ctx, p.NeedsBuiltFrom[i]); err == nil {
			f.builtFrom[p.Dataset][p.NeedsBuiltFrom[i].Dir] = inputs
		}
	}
	for i := 0; i < len(p.NeedsEarlier) && err == nil; i++ {
		f.earlier[p.Dataset][p.NeedsEarlier[i]], err = f.definitions.earlier(ctx, p.Dataset, p.NeedsEarlier[i])
	}
	return err
}
