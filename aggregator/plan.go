package aggregator

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/seqdav/seqdav/aggregator/parse"
	"github.com/seqdav/seqdav/fs/reports"
)

// A partition is one period of a dataset in one run.
type partition struct {
	*reports.Partition
	*share
	of       *dataset
	upstream []*partition // behind the inputs, if they come from datasets

	state   reports.State
	reason  string
	lost    []reports.Input // what a frozen one would lose
	due     bool            // this run is to build it
	written bool
	problem bool // its state fails the run
}

// isBehind reports whether rows wait for the partition.
func (p *partition) isBehind() bool {
	return p.problem || p.state == reports.Stale || p.state == reports.Failed
}

// plan sets a dataset's partitions: those that are stored, and those that its input has rows for.
func (r *run) plan(ctx context.Context, d *dataset) error {
	if err := d.waitsFor(); err != nil {
		return err
	}
	byStart := make(map[time.Time]*partition, len(d.stored))
	for _, stored := range d.stored {
		period, err := r.periodOf(d.recipe, stored)
		if err != nil {
			return err
		}
		byStart[period.From] = &partition{Partition: stored, share: &share{period: period}, of: d}
	}
	at := func(t time.Time) *partition {
		period := d.grain.period(t)
		if byStart[period.From] == nil {
			stored := &reports.Partition{Dir: d.dir + "/" + period.From.Format(d.grain.layout)}
			byStart[period.From] = &partition{Partition: stored, share: &share{period: period}, of: d}
		}
		return byStart[period.From]
	}
	if d.source != nil {
		if d.source.err != nil {
			return d.source.err
		}
		for start, share := range d.source.shares[d.grain] {
			at(start).share = share
		}
	}
	for _, upstream := range d.upstream {
		for _, p := range upstream.partitions {
			at(p.period.From).addUpstream(p)
		}
	}
	d.partitions = slices.SortedFunc(maps.Values(byStart), func(a, b *partition) int { return a.period.From.Compare(b.period.From) })
	d.notBefore = reports.NextDate(d.stored)

	// One row from the future must not put the present out of reach.
	now, newest := parse.WallClock(time.Now(), r.zone), time.Time{}
	for _, p := range d.partitions {
		if !p.period.From.After(now) {
			newest = p.period.From
		}
	}
	for _, p := range d.partitions {
		if err := r.judge(ctx, p, newest.Add(-time.Duration(r.config.Restate))); err != nil {
			return err
		}
	}
	return nil
}

func (a *Aggregator) periodOf(d recipe, p *reports.Partition) (Span, error) {
	if built := p.Current; built != nil && (built.Timezone != a.config.Timezone || built.Every != d.grain.name) {
		return Span{}, fmt.Errorf("it was built every %s in the time zone %s, and that cannot change: put it back, or give the dataset a new name", built.Every, built.Timezone)
	}
	period, ok := d.grain.periodOf(strings.TrimPrefix(p.Dir, d.dir+"/"))
	if !ok {
		return Span{}, fmt.Errorf("%s is not the folder of a whole %s: remove it, or give the dataset a new name", p.Dir, d.grain.name)
	}
	return period, nil
}

func (p *partition) addUpstream(upstream *partition) {
	p.upstream = append(p.upstream, upstream)
	if revision := upstream.Current; revision != nil {
		input := reports.Input{Name: upstream.Dir, Version: strconv.Itoa(revision.Number), Tally: revision.Output}
		shape := []byte(upstream.Dir)
		for _, column := range revision.Columns {
			shape = append(append(append(append(shape, '\t'), column.Name...), '\t'), column.Type...)
		}
		input.Digest += reports.HashRow(shape)
		p.add(input)
	}
}
