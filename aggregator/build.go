package aggregator

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/seqdav/seqdav/aggregator/columns"
	"github.com/seqdav/seqdav/aggregator/parse"
	"github.com/seqdav/seqdav/fs/reports"
)

// buildsAtOnce is how many of a batch's partitions are under way, so that some
// compute while others wait for the store.
const buildsAtOnce = 4

// A batch is partitions that are built from the same rows.
type batch []*partition

// batches returns what is due of some datasets.
func (r *run) batches(stage []*dataset) (batches []batch, count int) {
	places := map[string]int{}
	for _, d := range stage {
		for _, p := range d.partitions {
			if !p.due || d.failed() {
				continue
			}
			key := fmt.Sprint(d.from, p.period)
			if _, begun := places[key]; !begun {
				places[key], batches = len(batches), append(batches, nil)
			}
			batches[places[key]], count = append(batches[places[key]], p), count+1
		}
	}
	// Oldest first leaves no gap in a joined view. A backfill is wanted newest first.
	slices.SortStableFunc(batches, func(a, b batch) int {
		if r.From != "" {
			return b[0].period.From.Compare(a[0].period.From)
		}
		return a[0].period.From.Compare(b[0].period.From)
	})
	return batches, count
}

// buildStage builds what is due of datasets that do not depend on each other,
// and records how each of their partitions stands.
func (r *run) buildStage(ctx context.Context, stage []*dataset) {
	batches, count := r.batches(stage)
	step := r.beginStep("building "+describeStage(stage), count)
	_ = inParallel(ctx, r.limits.Cores, len(batches), func(i int) error { // the caller sees that ctx has ended
		r.buildBatch(ctx, batches[i], step)
		return nil
	})
	_ = inParallel(ctx, buildsAtOnce, len(stage), func(i int) error {
		d := stage[i]
		for _, p := range d.partitions {
			if d.err == nil && ctx.Err() == nil {
				d.err = r.record(ctx, p)
			}
		}
		r.catalog.Save(d.dir)
		return nil
	})
}

func describeStage(stage []*dataset) string {
	if len(stage) == 1 {
		return stage[0].name
	}
	return fmt.Sprintf("%s and %d more", stage[0].name, len(stage)-1)
}

func (r *run) buildBatch(ctx context.Context, b batch, step func()) {
	loaded, loadErr := r.load(ctx, b)
	if loadErr == nil {
		defer loaded.Close()
	}
	_ = inParallel(ctx, buildsAtOnce, len(b), func(i int) error {
		defer step()
		p, err := b[i], loadErr
		if err == nil {
			err = r.build(ctx, p, loaded)
		}
		if err == nil {
			p.state, p.reason, p.written = reports.Fresh, "", true
			r.addWritten()
		} else if ctx.Err() == nil {
			p.state, p.reason, p.problem = reports.Failed, err.Error(), true
			// At once, since a joined view must not skip a failure. If that fails too, record says so.
			_ = r.catalog.SetStatus(ctx, p.Partition, p.state, p.reason)
		}
		return nil
	})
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

// load makes ready the rows that a batch's SQL sees.
func (r *run) load(ctx context.Context, b batch) (Loaded, error) {
	var tables []Table
	first := b[0]
	if first.of.source != nil {
		tables = append(tables, first.of.source.tableOf(first.share))
	}
	for _, upstream := range first.of.upstream {
		table := upstream.table()
		for _, p := range first.upstream {
			if p.of != upstream {
				continue
			}
			if err := r.addPartition(ctx, &table, p.Partition); err != nil {
				return nil, err
			}
		}
		tables = append(tables, table)
	}
	var queries []string
	for _, p := range b {
		queries = append(queries, p.of.queries...)
		for _, lookup := range p.of.lookups {
			if !slices.ContainsFunc(tables, func(t Table) bool { return t.Name == lookup.Name }) {
				tables = append(tables, lookup)
			}
		}
	}
	return r.engine.Load(ctx, tables, queries)
}

// addPartition adds the rows of the current revision, if there is one, to a table.
func (r *run) addPartition(ctx context.Context, table *Table, p *reports.Partition) error {
	if p.Current == nil {
		return nil
	}
	format := &parse.Format{Kind: parse.Report, Syntax: parse.TSV, Columns: p.Current.Columns, Zone: r.zone}
	for _, part := range p.Current.Parts {
		version, err := r.catalog.CheckPart(ctx, p, part)
		if err != nil {
			return err
		}
		table.Files = append(table.Files, columns.File{Name: p.PartName(part), Version: version, Format: format})
	}
	table.Rows += p.Current.Output.Rows
	return nil
}

func (r *run) build(ctx context.Context, p *partition, loaded Loaded) error {
	draft, err := r.catalog.NewDraft(ctx, p.Partition)
	if err != nil {
		return err
	}
	d := p.of
	manifest := reports.Manifest{Inputs: p.inputs, Revision: reports.Revision{
		Period: p.period.From.Format(time.DateTime), Every: d.grain.name, Timezone: r.config.Timezone,
		Definition: d.definition, Retractions: r.lastRetraction(), Published: d.notBefore,
	}}
	if d.workbook != nil {
		err = r.writeWorkbooks(ctx, d, loaded, draft)
	} else {
		err = r.writeReport(ctx, d, loaded, draft, &manifest.Revision)
	}
	if err != nil {
		return cmp.Or(context.Cause(ctx), err)
	}
	return draft.Publish(ctx, manifest)
}

func (r *run) writeReport(ctx context.Context, d *dataset, loaded Loaded, draft *reports.Draft, revision *reports.Revision) error {
	return draft.WritePart(ctx, r.config.Codec, func(add func(row []byte) error) error {
		line := []byte(revision.Period + "\t")
		prefix := len(line)
		return loaded.Run(ctx, d.queries[0], Sink{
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
