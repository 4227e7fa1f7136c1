package aggregator

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/seqdav/seqdav/aggregator/columns"
	"github.com/seqdav/seqdav/aggregator/parse"
	"github.com/seqdav/seqdav/fs/reports"
)

// growthFactor is how many times the rows that a revision was built from must outnumber
// both the new ones and its own, for it to be quicker to add to it than to build it anew.
const growthFactor = 4

// A batch is partitions that are built from the same rows, and what they share while they are.
type batch struct {
	partitions []*partition

	load   func() (Loaded, error) // the first call does the work
	loaded Loaded

	grown  reports.Tally // the input of the revisions that growth adds to
	growth Growth        // nil if there are none
}

// batches returns what is due of those datasets that are on the embedded engine.
func (r *run) batches(stage []*dataset) (batches []*batch) {
	byInput := map[string]*batch{}
	for _, d := range stage {
		for _, p := range d.partitions {
			if !p.due || d.failed() || d.isRemote() {
				continue
			}
			key := fmt.Sprint(d.from, p.period)
			if byInput[key] == nil {
				byInput[key] = new(batch)
				batches = append(batches, byInput[key])
			}
			byInput[key].partitions = append(byInput[key].partitions, p)
		}
	}
	slices.SortStableFunc(batches, func(a, b *batch) int { return r.compareUrgency(a.partitions[0], b.partitions[0]) })
	return batches
}

// compareUrgency puts the oldest first, which leaves no gap in a joined view. A backfill is wanted newest first.
func (r *run) compareUrgency(a, b *partition) int {
	if r.From != "" {
		a, b = b, a
	}
	return a.period.From.Compare(b.period.From)
}

// open makes a batch ready to be built. The caller must close it.
func (r *run) open(ctx context.Context, b *batch) {
	var queries []string
	var lookups []Table
	for _, p := range b.partitions {
		queries = append(queries, p.of.queries...)
		for _, lookup := range p.of.lookups {
			if !slices.ContainsFunc(lookups, func(t Table) bool { return t.Name == lookup.Name }) {
				lookups = append(lookups, lookup)
			}
		}
	}
	b.load = sync.OnceValues(func() (Loaded, error) {
		tables, err := r.inputTables(ctx, b.partitions[0])
		if err == nil {
			b.loaded, err = r.engine.Load(ctx, append(tables, lookups...), queries)
		}
		return b.loaded, err
	})
	if at := slices.IndexFunc(b.partitions, r.mayGrow); at >= 0 {
		p := b.partitions[at]
		if old, added, ok := r.splitInputs(ctx, p); ok {
			b.grown = p.Current.Input
			b.growth = r.engine.Grow(ctx, p.of.source.tableOf(old), append([]Table{p.of.source.tableOf(added)}, lookups...), queries)
		}
	}
}

func (b *batch) close() {
	if b.loaded != nil {
		b.loaded.Close()
	}
	if b.growth != nil {
		b.growth.Close()
	}
}

// mayGrow reports whether it would be right, and worth it, to add any new logs to p's revision.
func (r *run) mayGrow(p *partition) bool {
	built := p.Current
	return p.of.source != nil && built != nil && built.Definition == p.of.definition && !r.Rebuild && slices.Equal(built.Columns, p.of.columns) &&
		built.Input.Rows >= growthFactor*max(p.total.Rows-built.Input.Rows, built.Output.Rows)
}

// splitInputs returns the logs that p's revision was built from and the new ones, if none of the first has changed.
func (r *run) splitInputs(ctx context.Context, p *partition) (old, added *share, ok bool) {
	before, err := r.catalog.Inputs(ctx, p.Partition)
	unmatched := map[reports.Tally]int{}
	for _, input := range before {
		unmatched[input.Tally]++
	}
	old, added = &share{period: p.period}, &share{period: p.period}
	for i, input := range p.inputs {
		side := added
		if unmatched[input.Tally]--; unmatched[input.Tally] >= 0 {
			side = old
		}
		side.add(input)
		side.logs = append(side.logs, p.logs[i])
	}
	return old, added, err == nil && old.total == p.Current.Input && added.total.Rows > 0
}

// runQuery passes out the rows of a partition of a Dataset.
func (r *run) runQuery(ctx context.Context, b *batch, p *partition, out Sink) error {
	if previous := p.of.table(); b.growth != nil && r.mayGrow(p) && p.Current.Input == b.grown && r.addPartition(ctx, &previous, p.Partition, r.catalog.CheckPart) == nil {
		if done, err := b.growth.Run(ctx, p.of.queries[0], previous, out); done {
			r.addGrown()
			return err
		}
	}
	loaded, err := b.load()
	if err != nil {
		return err
	}
	return loaded.Run(ctx, p.of.queries[0], out)
}

// inputTables returns the rows that a partition's SQL sees, beside the lookups.
func (r *run) inputTables(ctx context.Context, p *partition) (tables []Table, _ error) {
	if p.of.source != nil {
		return []Table{p.of.source.tableOf(p.share)}, nil
	}
	check := r.catalog.CheckPart
	if p.of.isRemote() {
		check = r.catalog.StatPart // the cluster checks the rows as it reads them
	}
	for _, d := range p.of.upstream {
		table := d.table()
		table.Period = p.period
		for _, upstream := range p.upstream {
			if upstream.of != d {
				continue
			}
			if err := r.addPartition(ctx, &table, upstream.Partition, check); err != nil {
				return nil, err
			}
		}
		tables = append(tables, table)
	}
	return tables, nil
}

// A partCheck returns the version of a part that is sound.
type partCheck func(context.Context, *reports.Partition, reports.Part) (string, error)

// addPartition adds the rows of the current revision, if there is one, to a table.
func (r *run) addPartition(ctx context.Context, table *Table, p *reports.Partition, check partCheck) error {
	if p.Current == nil {
		return nil
	}
	format := &parse.Format{Kind: parse.Report, Syntax: parse.TSV, Columns: p.Current.Columns, Zone: r.zone}
	for _, part := range p.Current.Parts {
		version, err := check(ctx, p, part)
		if err != nil {
			return err
		}
		table.Files = append(table.Files, columns.File{Name: p.PartName(part), Version: version, Size: part.Size, Format: format})
	}
	table.Add(p.Current.Output)
	return nil
}
