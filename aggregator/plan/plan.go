package plan

import (
	"cmp"
	"fmt"
	"slices"
	"sort"
	"strings"
	"time"

	"github.com/seqdav/seqdav/codecs/table"
	"github.com/seqdav/seqdav/fs/catalog"
)

// Dataset returns the Plan of one, given those of the datasets that it is built from.
func Dataset(f Facts) *Plan {
	plan := &Plan{Dataset: f.Dataset, Err: f.Err, IsUnlisted: f.IsBlind && f.Stored == nil, isBlind: f.IsBlind || slices.Contains(f.Sources, nil)}
	for _, upstream := range f.Upstream {
		if plan.Err == nil && upstream.Err != nil {
			plan.Err = fmt.Errorf("it waits for %s", upstream.Dataset.Name)
		}
		plan.isBlind, plan.isQuarantined = plan.isBlind || upstream.isBlind, plan.isQuarantined || upstream.isQuarantined
		plan.Gaps = append(plan.Gaps, upstream.Gaps...)
	}
	for _, source := range f.Sources {
		if source != nil {
			plan.Gaps, plan.isQuarantined = append(plan.Gaps, prolong(source.Gaps, f.Dataset.Definition.Unique)...), plan.isQuarantined || len(source.Gaps) > 0
		}
	}
	var err error
	if plan.Partitions, err = layOut(f, plan.isBlind); err != nil {
		plan.Err, plan.isBlind, f.Err = err, true, err
	}
	if f.Err != nil {
		plan.Gaps = append(plan.Gaps, Gap{Unknown: true, Reason: fmt.Sprintf("%s cannot be refreshed: %v", f.Dataset.Name, f.Err)})
	}
	if !plan.isBlind {
		for _, p := range plan.Partitions {
			if p.Current != nil {
				p.lookBack(f.Sources, p.Current.Lookback)
			} else {
				p.lookBack(f.Sources, f.Dataset.Definition.Unique.Lookback(p.Period, f.Dataset.Zone))
			}
		}
		dropPrehistory(f, plan)
	}
	newest := newestOf(plan.Partitions, f.Now)
	j := judge{Facts: f, plan: plan}
	if newest != nil {
		j.restateFrom = newest.Period.From.Add(-f.Restate)
	}
	gaps := gapsOf(plan, newest)
	for _, p := range plan.Partitions {
		j.decide(p, strings.Join(gaps[p], ". Also, "))
	}
	return plan
}

// layOut returns the partitions that are stored, and those that the inputs have rows for.
// If those that are stored do not fit the dataset, it returns them with an error and no periods.
func layOut(f Facts, isBlind bool) (partitions []*Partition, misfit error) {
	d := f.Dataset
	stored := make([]Partition, len(f.Stored))
	partitions = make([]*Partition, 0, len(stored))
	for i, p := range f.Stored {
		period, err := d.PeriodOf(p)
		stored[i], misfit = Partition{Partition: p, Period: period, Reach: period}, cmp.Or(misfit, err)
		partitions = append(partitions, &stored[i])
	}
	if misfit != nil || isBlind {
		return partitions, misfit
	}
	// Each input is in time order too, so the next partition is nearly always the one that is wanted.
	var added map[time.Time]*Partition
	next := 0
	at := func(t time.Time) *Partition {
		if next < len(stored) && stored[next].Period.From.After(t) {
			next = 0
		}
		for next < len(stored) && !t.Before(stored[next].Period.To) {
			next++
		}
		if next < len(stored) && stored[next].Period.Holds(t) {
			return &stored[next]
		}
		period := d.Grain.Period(t)
		if added[period.From] == nil {
			if added == nil {
				added = map[time.Time]*Partition{}
			}
			added[period.From] = &Partition{Partition: &catalog.Partition{Dir: d.Dir + "/" + d.Grain.Folder(period)}, Period: period, Reach: period}
			partitions = append(partitions, added[period.From])
		}
		next = max(next-1, 0)
		return added[period.From]
	}
	for i, source := range f.Sources {
		next = 0
		for _, slot := range source.Slots {
			p := at(slot.Start)
			if p.sources == nil {
				p.sources = make([]periodRows, len(f.Sources))
			}
			p.sources[i].add(slot)
		}
	}
	for _, upstream := range f.Upstream {
		next = 0
		for _, input := range upstream.Partitions {
			if input.Current != nil || input.Status.State != catalog.Fresh {
				p := at(input.Period.From)
				p.Upstream = append(p.Upstream, input)
			}
		}
	}
	if len(added) > 0 {
		slices.SortFunc(partitions, func(a, b *Partition) int { return a.Period.From.Compare(b.Period.From) })
	}
	return partitions, nil
}

// prolong returns Gaps that also touch the rows that the missing ones could make repeats of.
func prolong(gaps []Gap, unique *table.Unique) []Gap {
	if unique == nil {
		return gaps
	}
	gaps = slices.Clone(gaps)
	for i, gap := range gaps {
		gaps[i].Spans = nil
		for _, span := range gap.Spans {
			gaps[i].Spans = append(gaps[i].Spans, table.Span{From: span.From, To: span.To.Add(unique.Within)})
		}
	}
	return gaps
}

// lookBack sets the Reach of a partition that has rows of its own, and finds the rows in that.
func (p *Partition) lookBack(sources []*Source, lookback time.Duration) {
	from := p.Period.From.Add(-lookback)
	if from.Equal(p.Reach.From) || p.sources == nil {
		return
	}
	p.Reach.From = from
	for i, source := range sources {
		p.sources[i] = periodRows{}
		at := sort.Search(len(source.Slots), func(at int) bool { return !source.Slots[at].Start.Before(from) })
		for ; at < len(source.Slots) && p.Reach.Holds(source.Slots[at].Start); at++ {
			p.sources[i].add(source.Slots[at])
		}
	}
}

func (r *periodRows) add(slot Slot) {
	r.hasBadRows = r.hasBadRows || slot.HasBadRows
	r.all.Add(slot.All)
	r.lost.Add(slot.Lost)
	if r.lostLog = cmp.Or(r.lostLog, slot.LostLog); slot.Sequence >= r.sequence {
		r.latest, r.sequence = slot.Latest, slot.Sequence
	}
}

// lost returns the rows of its sources that are, and a log that had some.
func (p *Partition) lost() (rows table.Checksum, log string) {
	for _, source := range p.sources {
		rows, log = rows.Plus(source.lost), cmp.Or(log, source.lostLog)
	}
	return rows, log
}

// dropPrehistory lets a new dataset begin after the last of its first periods whose rows are lost. It is never built short.
func dropPrehistory(f Facts, plan *Plan) {
	first := slices.IndexFunc(plan.Partitions, func(p *Partition) bool {
		lost, _ := p.lost()
		return p.Current != nil || lost.Rows == 0 || f.Request.AcceptLoss && f.Request.Span.Overlaps(p.Period)
	})
	if first < 0 { // the last one stays, and says why there is nothing
		first = max(len(plan.Partitions)-1, 0)
	}
	if first == 0 {
		return
	}
	span := table.Span{From: plan.Partitions[0].Period.From, To: plan.Partitions[first-1].Period.To}
	reason := fmt.Sprintf("%s has nothing before %s, since those logs are gone. Restore them", f.Dataset.Name, span.To.Format(time.DateTime))
	plan.Gaps = append(plan.Gaps, Gap{Spans: []table.Span{span}, Reason: reason, isPrehistory: true})
	// One that has a status stays, to be cleared of it.
	early := slices.DeleteFunc(slices.Clone(plan.Partitions[:first]), func(p *Partition) bool { return !p.IsListed() })
	for _, p := range early {
		p.sources = nil
	}
	plan.Partitions = append(early, plan.Partitions[first:]...)
}

// newestOf leaves out the future, since one row from there must not put the present out of reach.
func newestOf(partitions []*Partition, now time.Time) *Partition {
	for _, p := range slices.Backward(partitions) {
		if !p.Period.From.After(now) {
			return p
		}
	}
	if len(partitions) == 0 {
		return nil
	}
	return partitions[0]
}

// mostGaps is how many a partition's reason names.
const mostGaps = 5

// gapsOf returns the reasons of the Gaps that touch each partition. One that touches none of them is shown on the newest.
func gapsOf(plan *Plan, newest *Partition) map[*Partition][]string {
	reasons := map[*Partition][]string{}
	show := func(p *Partition, gap Gap) {
		if len(reasons[p]) < mostGaps && !slices.Contains(reasons[p], gap.Reason) {
			reasons[p] = append(reasons[p], gap.Reason)
		}
	}
	for _, gap := range plan.Gaps {
		isShown := false
		for _, span := range gap.Spans {
			for _, p := range plan.In(span) {
				show(p, gap)
				isShown = true
			}
		}
		if gap.Unknown || !isShown && !gap.isPrehistory {
			show(newest, gap)
		}
	}
	return reasons
}

// In returns the partitions that overlap a time.
func (p *Plan) In(span table.Span) []*Partition {
	from := sort.Search(len(p.Partitions), func(i int) bool { return p.Partitions[i].Period.To.After(span.From) })
	to := sort.Search(len(p.Partitions), func(i int) bool { return !p.Partitions[i].Period.From.Before(span.To) })
	return p.Partitions[from:max(from, to)]
}

// Built records that the Task has been done.
func (p *Partition) Built() {
	p.Status, p.cause, p.Task, p.IsBehind, p.IsWritten = p.Next, p.nextCause, nil, false, true
}

// Fail records that the Task could not be done.
func (p *Partition) Fail(cause error) {
	p.Status, p.Task, p.FailsRun = catalog.Status{State: catalog.Failed, Reason: cause.Error()}, nil, true
}

// Freeze records that a Task that MustMerge could not.
func (p *Partition) Freeze(cause error) {
	p.Status, p.Task, p.FailsRun = catalog.Status{State: catalog.Frozen, Reason: cause.Error() + ", and " + p.Task.ifNotMerged}, nil, true
}

// IsComplete reports whether no row that is known waits for the dataset, or for any that it is built from.
func (p *Plan) IsComplete() bool {
	return p.Err == nil && !p.isQuarantined && !slices.ContainsFunc(p.Partitions, (*Partition).waits)
}

func (p *Partition) waits() bool {
	return p.IsBehind && p.Status.State != catalog.Held || slices.ContainsFunc(p.Upstream, (*Partition).waits)
}
