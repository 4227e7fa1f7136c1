package plan

import (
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
		plan.Gaps = append(plan.Gaps, seenThrough(f.Dataset.Windows[upstream.Dataset.Name], upstream.Gaps)...)
	}
	for _, source := range f.Sources {
		if source != nil {
			plan.Gaps, plan.isQuarantined = append(plan.Gaps, seenThrough(f.Dataset.Windows[source.Name], source.Gaps)...), plan.isQuarantined || len(source.Gaps) > 0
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
		dropPrehistory(f, plan)
	}
	newest := newestOf(plan.Partitions, f.Now)
	j := judge{Facts: f, plan: plan}
	if newest != nil {
		plan.newest, j.restateFrom = newest.Period.From, newest.Period.From.Add(-f.Dataset.Restate)
	}
	gaps := gapsOf(plan, newest)
	for _, p := range plan.Partitions {
		j.decide(p, strings.Join(gaps[p], ". Also, "))
	}
	return plan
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
		p.sources, p.Upstream = nil, nil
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

// seenThrough returns an input's Gaps with the times of the periods that they bear on.
func seenThrough(window table.Window, gaps []Gap) []Gap {
	gaps = slices.Clone(gaps)
	for i, gap := range gaps {
		gaps[i].Spans = nil
		for _, span := range gap.Spans {
			gaps[i].Spans = append(gaps[i].Spans, window.SeenFrom(span))
		}
	}
	return gaps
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

// Recent returns the period that lies so long before the newest.
func (p *Plan) Recent(before time.Duration) table.Span {
	return p.Dataset.Grain.Period(p.newest.Add(-before))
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
	return p.IsBehind && p.Status.State != catalog.Held && !p.isClosed || slices.ContainsFunc(p.Upstream, (*Partition).waits)
}
