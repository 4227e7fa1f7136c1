package aggregator

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/seqdav/seqdav/fs"
	"github.com/seqdav/seqdav/fs/reports"
	"github.com/seqdav/seqdav/fs/view"
)

// Rollback serves a kept revision of a partition again, until Release. Revision
// 0 is the one before that which is served. It returns the revision's number.
func (a *Aggregator) Rollback(ctx context.Context, path string, revision int) (restored int, err error) {
	err = a.withPartition(ctx, path, func(ctx context.Context, p *reports.Partition, all []*reports.Partition) error {
		kept, err := a.catalog.Revisions(ctx, p)
		if err != nil {
			return err
		}
		var numbers []int
		var wanted *reports.Revision
		for _, r := range kept {
			if numbers = append(numbers, r.Number); r.Number == revision || revision == 0 && r.CopyOf == 0 && r.Number < cmp.Or(p.Current.CopyOf, p.Number()) {
				wanted = r
			}
		}
		if wanted == nil {
			return fmt.Errorf("%s has no such revision to go back to: those that are kept are %v", p.Dir, numbers)
		}
		restored = wanted.Number
		return a.catalog.Republish(ctx, p, wanted, true, reports.NextDate(all))
	})
	return restored, err
}

// Release lets runs build a partition that was rolled back.
func (a *Aggregator) Release(ctx context.Context, path string) error {
	return a.withPartition(ctx, path, func(ctx context.Context, p *reports.Partition, all []*reports.Partition) error {
		if !p.Current.Held {
			return fmt.Errorf("%s is not held", p.Dir)
		}
		return a.catalog.Republish(ctx, p, p.Current, false, reports.NextDate(all))
	})
}

// withPartition takes a partition's folder or report, with or without reports/ before it.
// It passes change the partition, which has a revision, and all of its dataset's.
func (a *Aggregator) withPartition(ctx context.Context, path string, change func(context.Context, *reports.Partition, []*reports.Partition) error) error {
	dir := datasetDir(strings.TrimPrefix(strings.TrimSuffix(shareName(path), view.JobSuffix), reports.Dir+"/"))
	return a.withLock(ctx, func(ctx context.Context) error {
		for _, name := range a.config.Names() {
			if d, _ := a.config.recipe(name); fs.Within(dir, d.dir) {
				all, err := a.catalog.Partitions(ctx, d.dir)
				if err != nil {
					return err
				}
				if at := slices.IndexFunc(all, func(p *reports.Partition) bool { return p.Dir == dir && p.Current != nil }); at >= 0 {
					return change(ctx, all[at], all)
				}
			}
		}
		return fmt.Errorf("%s is not a partition that has been built: give a path from a %s, such as reports/hourly/2026/03/02/05.txt", dir, reports.TableName)
	})
}
