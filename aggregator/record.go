package aggregator

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/seqdav/seqdav/aggregator/plan"
	"github.com/seqdav/seqdav/aggregator/spec"
	"github.com/seqdav/seqdav/fs"
	"github.com/seqdav/seqdav/fs/catalog"
)

// isLeftAlone reports whether a dataset's states are not to be written, because what is stored of it is not understood.
func (all plans) isLeftAlone(d *spec.Dataset) bool {
	return all[d].IsUnlisted || all.needsNewer(d)
}

func (all plans) needsNewer(d *spec.Dataset) bool {
	return errors.Is(all[d].Err, catalog.ErrNewer) || slices.ContainsFunc(d.Upstream, all.needsNewer)
}

// setPending keeps what is pending for the datasets that are left alone.
func (all plans) setPending(ctx context.Context, w *workspace, pending []catalog.Pending) error {
	return w.Catalog.SetPending(ctx, pending, func(dir string) bool {
		return slices.ContainsFunc(w.spec.Datasets, func(d *spec.Dataset) bool { return d.Dir == dir && all.isLeftAlone(d) })
	})
}

// announce makes known, in one atomic write, each partition that is not as its folder says.
func announce(ctx context.Context, w *workspace, all plans) error {
	var pending []catalog.Pending
	for d, dataset := range all {
		if all.isLeftAlone(d) {
			continue
		}
		for _, p := range dataset.Partitions {
			if p.Task != nil || p.Status.State != catalog.Fresh && !p.Records(p.Status) {
				pending = append(pending, catalog.Pending{Dir: p.Dir, Revision: p.Number(), Status: p.Status, Next: p.Next})
			}
		}
	}
	return all.setPending(ctx, w, pending)
}

// recordAll writes each partition's state in its folder, and removes its garbage. After that nothing is pending.
func recordAll(ctx context.Context, w *workspace, all plans) error {
	failures := make([]error, len(w.spec.Datasets))
	_ = fs.InParallel(ctx, datasetsAtOnce, len(failures), func(i int) error { // the caller sees that ctx has ended
		d := w.spec.Datasets[i]
		defer w.Catalog.Save(d.Dir)
		for j := 0; j < len(all[d].Partitions) && failures[i] == nil && !all.isLeftAlone(d) && ctx.Err() == nil; j++ {
			if err := record(ctx, w.Catalog, all[d].Partitions[j], w.Now); err != nil {
				failures[i] = fmt.Errorf("cannot record how %s stands: %w", d.Name, err)
			}
		}
		return nil
	})
	if err := errors.Join(failures...); err != nil || ctx.Err() != nil {
		return err
	}
	return all.setPending(ctx, w, nil)
}

func record(ctx context.Context, c *catalog.Catalog, p *plan.Partition, now time.Time) error {
	hasGarbage := p.IsWritten || p.HasGarbage(now)
	if !hasGarbage && p.Records(p.Status) {
		return nil
	}
	err := c.SetStatus(ctx, p.Partition, p.Status)
	if err == nil && hasGarbage {
		err = c.Prune(ctx, p.Partition, now)
	}
	if err != nil {
		return err
	}
	return c.Remember(ctx, p.Partition)
}
