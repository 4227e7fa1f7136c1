package aggregator

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/seqdav/seqdav/fs/reports"
)

// buildsAtOnce is how many of a batch's partitions are under way, so that some
// compute while others wait for the store.
const buildsAtOnce = 4

// buildStage builds what is due of datasets that do not depend on each other,
// and records how each of their partitions stands.
func (r *run) buildStage(ctx context.Context, stage []*dataset) {
	batches, count := r.batches(stage), 0
	for _, d := range stage {
		for _, p := range d.partitions {
			if p.due && !d.failed() {
				count++
			}
		}
	}
	step := r.beginStep("building "+describeStage(stage), count)
	var remote sync.WaitGroup
	for at := range r.clusters {
		remote.Go(func() { r.buildRemote(ctx, at, stage, step) })
	}
	_ = InParallel(ctx, r.limits.Cores, len(batches), func(i int) error { // the caller sees that ctx has ended
		r.buildBatch(ctx, batches[i], step)
		return nil
	})
	remote.Wait()
	eachDataset(ctx, stage, func(d *dataset) (err error) {
		defer r.catalog.Save(d.dir)
		for i := 0; i < len(d.partitions) && err == nil && ctx.Err() == nil; i++ {
			err = r.record(ctx, d.partitions[i])
		}
		return err
	})
}

func describeStage(stage []*dataset) string {
	if len(stage) == 1 {
		return stage[0].name
	}
	return fmt.Sprintf("%s and %d more", stage[0].name, len(stage)-1)
}

func (r *run) buildBatch(ctx context.Context, b *batch, step func()) {
	r.open(ctx, b)
	defer b.close()
	_ = InParallel(ctx, buildsAtOnce, len(b.partitions), func(i int) error {
		defer step()
		p := b.partitions[i]
		r.settle(ctx, p, r.publish(ctx, p, func(draft *reports.Draft, revision *reports.Revision) error {
			if p.of.workbook != nil {
				return r.writeWorkbooks(ctx, b, p.of, draft)
			}
			return r.writeReport(ctx, b, p, draft, revision)
		}))
		return nil
	})
}

// settle sets a partition's state after a build.
func (r *run) settle(ctx context.Context, p *partition, failure error) {
	if failure == nil {
		p.state, p.reason, p.written = reports.Fresh, "", true
		r.addWritten()
	} else if ctx.Err() == nil {
		p.state, p.reason, p.problem = reports.Failed, failure.Error(), true
		// At once, since a joined view must not skip a failure. If that fails too, record says so.
		_ = r.catalog.SetStatus(ctx, p.Partition, p.state, p.reason)
	}
}

func (r *run) record(ctx context.Context, p *partition) error {
	status, now := p.Status, time.Now()
	var err error
	// A failure stands until a build succeeds, and what was never built has nothing to be stale.
	if p.state != reports.Stale || p.Current != nil && p.State() != reports.Failed {
		err = r.catalog.SetStatus(ctx, p.Partition, p.state, p.reason)
	}
	if p.written || p.HasLitter(now) {
		err = errors.Join(err, r.catalog.Prune(ctx, p.Partition, now))
	} else if p.Status == status {
		return err
	}
	if err != nil {
		return err
	}
	return r.catalog.Remember(ctx, p.Partition)
}

// publish makes a partition's next revision. Fill gives it its parts and its columns.
func (r *run) publish(ctx context.Context, p *partition, fill func(*reports.Draft, *reports.Revision) error) error {
	draft, err := r.catalog.NewDraft(ctx, p.Partition)
	if err != nil {
		return err
	}
	d := p.of
	manifest := reports.Manifest{Inputs: p.inputs, Revision: reports.Revision{
		Period: p.period.From.Format(time.DateTime), Every: d.grain.name, Timezone: r.config.Timezone,
		Definition: d.definition, Retractions: r.lastRetraction(), Published: d.notBefore,
	}}
	if err := fill(draft, &manifest.Revision); err != nil {
		return cmp.Or(context.Cause(ctx), err)
	}
	return draft.Publish(ctx, manifest)
}

func (r *run) writeReport(ctx context.Context, b *batch, p *partition, draft *reports.Draft, revision *reports.Revision) error {
	return draft.WritePart(ctx, r.config.Codec, func(add func(row []byte) error) error {
		line := []byte(revision.Period + "\t")
		prefix := len(line)
		return r.runQuery(ctx, b, p, Sink{
			Columns: func(columns []reports.Column) error {
				revision.Columns = append([]reports.Column{periodColumn}, columns...)
				return nil
			},
			Row: func(row []byte) error {
				line = append(line[:prefix], row...)
				return add(line)
			},
		})
	})
}
