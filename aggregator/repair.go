package aggregator

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/seqdav/seqdav/aggregator/spec"
	"github.com/seqdav/seqdav/fs"
	"github.com/seqdav/seqdav/fs/catalog"
	"github.com/seqdav/seqdav/fs/reports"
	"github.com/seqdav/seqdav/fs/view"
)

// Retract takes a log out of its source, and then out of the reports. It also takes one that
// is gone already. It returns the stored names under which the log's files are kept.
func (a *Aggregator) Retract(ctx context.Context, path string, progress func(Progress)) (kept []string, _ Result, _ error) {
	return a.remove(ctx, &removal{name: spec.ShareName(path)}, progress)
}

// Accept takes a quarantined file in place of the log that had its name. Any copies of that are kept as by Retract.
func (a *Aggregator) Accept(ctx context.Context, path string, progress func(Progress)) (kept []string, _ Result, _ error) {
	return a.remove(ctx, &removal{name: spec.ShareName(path), accepts: true}, progress)
}

func (a *Aggregator) remove(ctx context.Context, r *removal, progress func(Progress)) (kept []string, _ Result, _ error) {
	scope, _ := scopeOf(a.spec, Options{Progress: progress}) // those are right
	scope.moreSources = a.spec.SourcesOf(r.name)
	result, err := a.refresh(ctx, scope, r.apply)
	return r.kept, result, errors.Join(err, r.findHeld(result.plans))
}

// Rollback serves a kept revision of a partition again, until Release. Revision
// 0 is the one before that which is served. It returns the revision's number.
func (a *Aggregator) Rollback(ctx context.Context, path string, revision int) (restored int, err error) {
	err = a.withPartition(ctx, path, func(ctx context.Context, p *catalog.Partition, all []*catalog.Partition) error {
		kept, err := a.catalog.Revisions(ctx, p)
		if err != nil {
			return err
		}
		var numbers []int
		var wanted *catalog.Revision
		for _, r := range kept {
			if numbers = append(numbers, r.Number); r.Number == revision || revision == 0 && r.CopyOf == 0 && r.Number < cmp.Or(p.Current.CopyOf, p.Number()) {
				wanted = r
			}
		}
		if wanted == nil {
			return fmt.Errorf("%s has no such revision to go back to: those that are kept are %v", p.Dir, numbers)
		}
		restored = wanted.Number
		return a.catalog.Republish(ctx, p, wanted, true, catalog.NextDate(all))
	})
	return restored, err
}

// Release lets runs build a partition that was rolled back.
func (a *Aggregator) Release(ctx context.Context, path string) error {
	return a.withPartition(ctx, path, func(ctx context.Context, p *catalog.Partition, all []*catalog.Partition) error {
		if !p.Current.Held {
			return fmt.Errorf("%s is not held", p.Dir)
		}
		if err := a.catalog.Republish(ctx, p, p.Current, false, catalog.NextDate(all)); err != nil {
			return err
		}
		return a.catalog.SetStatus(ctx, p, catalog.Status{State: catalog.Stale, Reason: "it has been released. The next whole run builds it"})
	})
}

// withPartition takes a partition's folder or report, with or without reports/ before it.
// It passes change the partition, which has a revision, and all of its dataset's.
func (a *Aggregator) withPartition(ctx context.Context, path string, change func(context.Context, *catalog.Partition, []*catalog.Partition) error) error {
	dir := spec.DatasetDir(strings.TrimPrefix(strings.TrimSuffix(spec.ShareName(path), view.JobSuffix), catalog.Dir+"/"))
	return a.withLock(ctx, func(ctx context.Context) error {
		for _, d := range a.spec.Datasets {
			if fs.Within(dir, d.Dir) {
				all, err := a.catalog.Partitions(ctx, d.Dir)
				if err != nil {
					return err
				}
				if at := slices.IndexFunc(all, func(p *catalog.Partition) bool { return p.Dir == dir && p.Current != nil }); at >= 0 {
					return change(ctx, all[at], all)
				}
			}
		}
		return fmt.Errorf("%s is not a partition that has been built: give a path from a %s, such as reports/hourly/2026/03/02/05.txt", dir, reports.TableName)
	})
}
