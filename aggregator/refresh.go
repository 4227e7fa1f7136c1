package aggregator

import (
	"context"
	"errors"
	"slices"

	"github.com/seqdav/seqdav/aggregator/plan"
	"github.com/seqdav/seqdav/aggregator/spec"
	"github.com/seqdav/seqdav/codecs/table"
)

// An amendment changes the ledgers once they are up to date, and before anything is planned.
type amendment func(context.Context, *facts) error

// preview says how all stands, and changes nothing.
func preview(ctx context.Context, w *workspace, sc scope) (Result, error) {
	t := &tracker{report: sc.Progress}
	f, mistakes, err := gather(ctx, w, sc, t, nil)
	defer f.close()
	if err = errors.Join(mistakes, err); err != nil {
		return Result{}, err
	}
	t.countRows(f)
	return t.result(f, f.planAll(ctx))
}

// refresh needs the lock. Each step leaves the store true if the process is killed after it.
func refresh(ctx context.Context, w *workspace, sc scope, amend amendment) (Result, error) {
	t := &tracker{report: sc.Progress}
	f, mistakes, err := gather(ctx, w, sc, t, fetchLookups(ctx, w, sc.selected))
	defer f.close()
	if err == nil && mistakes == nil && amend != nil {
		err = amend(ctx, f)
	}
	if err != nil {
		return Result{}, errors.Join(mistakes, err)
	}
	all := f.planAll(ctx)
	if mistakes != nil {
		return Result{}, errors.Join(mistakes, recordAll(ctx, w, all))
	}
	if readExpired(ctx, f, all) {
		all = f.planAll(ctx)
	}
	t.countRows(f)

	// The states come before the ledger, which comes before any revision that is built from it.
	err = announce(ctx, w, all)
	if err == nil && commit(ctx, f, all) != nil {
		all = f.planAll(ctx) // which gives the failure to the datasets of that source
	}
	anyNew := false
	if err == nil {
		anyNew, err = f.definitions.keep(ctx, buildable(f, all), f.stored)
	}
	if err == nil {
		buildAll(ctx, f, all, t)
		err = errors.Join(context.Cause(ctx), recordAll(ctx, w, all))
	}
	if err != nil {
		return Result{Counts: t.progress.Counts}, err
	}
	result, err := t.result(f, all)
	if sc.Whole() {
		result.Counted = func(name string) (CountedLog, bool) { return counted(f, all, name) }
		err = errors.Join(err, tidy(ctx, f, all, anyNew, result.Written > 0))
	}
	return result, err
}

// buildable returns the selected datasets that have no error.
func buildable(f *facts, all plans) map[*spec.Dataset]bool {
	sound := map[*spec.Dataset]bool{}
	for d := range f.scope.selected {
		sound[d] = all[d].Err == nil
	}
	return sound
}

// reachesOf returns the Reach of some partitions of the datasets that are built from a source.
func reachesOf(s *spec.Source, all plans, is func(*plan.Partition) bool) (reaches []table.Span) {
	seen := map[table.Span]bool{}
	for d, dataset := range all {
		for i := 0; i < len(dataset.Partitions) && slices.Contains(d.Sources, s); i++ {
			if p := dataset.Partitions[i]; is(p) && !seen[p.Reach(s.Name, d.Zone)] {
				reach := p.Reach(s.Name, d.Zone)
				seen[reach], reaches = true, append(reaches, reach)
			}
		}
	}
	return reaches
}

// readExpired reads again the logs whose rows are about to be needed, and are no longer in segments. It reports whether there were any.
func readExpired(ctx context.Context, f *facts, all plans) (wereAny bool) {
	for s, opened := range f.sources {
		scan := opened.scan
		scan.Wanted = reachesOf(s, all, func(p *plan.Partition) bool { return p.Task != nil && !p.Task.MustMerge })
		if opened.err == nil && scan.Reader != nil && opened.rows.NeedsReading(scan.Wanted) {
			opened.update(s.Name, opened.Scan(ctx, scan))
			wereAny = true
		}
	}
	return wereAny
}

// commit stores the ledgers. A source keeps its own failure too.
func commit(ctx context.Context, f *facts, all plans) (failures error) {
	for s, opened := range f.sources {
		if opened.err != nil {
			continue
		}
		for d, p := range all {
			if slices.Contains(d.Sources, s) {
				opened.Vouch(p.Vouched)
			}
		}
		if err := opened.Commit(ctx); err != nil {
			opened.update(s.Name, err)
			failures = errors.Join(failures, err)
		}
	}
	return failures
}

// buildAll builds one stage after another. Each is planned again if what it is built from has changed.
func buildAll(ctx context.Context, f *facts, all plans, t *tracker) {
	changed := map[*spec.Dataset]bool{}
	for _, datasets := range f.w.spec.Stages() {
		var stage []*plan.Plan
		for _, d := range datasets {
			if changed[d] = slices.ContainsFunc(d.Upstream, func(input *spec.Dataset) bool { return changed[input] }); changed[d] {
				all[d] = f.plan(ctx, d, all)
			}
			changed[d] = changed[d] || slices.ContainsFunc(all[d].Partitions, func(p *plan.Partition) bool { return p.Task != nil })
			stage = append(stage, all[d])
		}
		if buildStage(ctx, f, stage, t); ctx.Err() != nil {
			return
		}
	}
}

// tidy removes what is no longer needed from the store and the cache.
func tidy(ctx context.Context, f *facts, all plans, hasNewDefinition, hasBuilt bool) (failures error) {
	for s, opened := range f.sources {
		if opened.err != nil {
			continue
		}
		needed, useful := neededOf(s, all)
		before, err := opened.Version(), opened.Tidy(ctx, needed, useful)
		if err == nil {
			err = opened.Commit(ctx)
		}
		failures, hasBuilt = errors.Join(failures, err), hasBuilt || opened.Version() != before
	}
	if hasBuilt && failures == nil {
		f.w.Cache.Sweep(func(name string) bool {
			for _, opened := range f.sources {
				if opened.err != nil || opened.HasSegment(name) {
					return true
				}
			}
			return false
		})
	}
	if used, known := usedDefinitions(f, all); hasNewDefinition && known {
		failures = errors.Join(failures, f.w.Catalog.Definitions().Prune(ctx, used, f.w.Now))
	}
	return failures
}

// neededOf returns the times of a source's rows that the next builds need, and those that a late row would need for a window.
func neededOf(s *spec.Source, all plans) (needed, useful []table.Span) {
	needed = reachesOf(s, all, func(p *plan.Partition) bool { return p.IsBehind })
	for d, dataset := range all {
		if dataset.Err != nil && slices.Contains(d.Sources, s) {
			return []table.Span{table.AllTime}, nil
		}
		if window, hasWindow := d.Windows[s.Name]; hasWindow {
			needed = append(needed, table.Span{From: window.Reach(dataset.Recent(0), d.Zone).From, To: table.AllTime.To})
			useful = append(useful, table.Span{From: window.Reach(dataset.Recent(s.Keep), d.Zone).From, To: table.AllTime.To})
		}
	}
	return needed, useful
}

func usedDefinitions(f *facts, all plans) (used map[string]bool, known bool) {
	used = map[string]bool{}
	for d, dataset := range all {
		if dataset.Err != nil {
			return nil, false
		}
		used[f.definitions.of[d].digests[0]] = true
		last := ""
		for _, p := range dataset.Partitions {
			if p.Current != nil && p.Current.Definition != last {
				last, used[p.Current.Definition] = p.Current.Definition, true
			}
		}
	}
	return used, true
}
