package plan

import (
	"cmp"
	"maps"
	"slices"
	"sort"
	"time"

	"github.com/seqdav/seqdav/codecs/table"
	"github.com/seqdav/seqdav/fs/catalog"
)

// layOut returns the partitions that are stored, and those that the inputs have rows for.
// If those that are stored do not fit the dataset, it returns them with an error and no periods.
func layOut(f Facts, isBlind bool) (partitions []*Partition, misfit error) {
	d := f.Dataset
	stored := make([]Partition, len(f.Stored))
	partitions = make([]*Partition, 0, len(stored))
	for i, p := range f.Stored {
		period, err := d.PeriodOf(p)
		stored[i], misfit = Partition{Partition: p, Period: period}, cmp.Or(misfit, err)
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
			added[period.From] = &Partition{Partition: &catalog.Partition{Dir: d.Dir + "/" + d.Grain.Folder(period)}, Period: period}
			partitions = append(partitions, added[period.From])
		}
		next = max(next-1, 0)
		return added[period.From]
	}
	for i, source := range f.Sources {
		salt := saltOf(source, f.Sources)
		next = 0
		for _, slot := range source.Slots {
			p := at(slot.Start)
			if p.sources == nil {
				p.sources = make([]periodRows, len(f.Sources))
			}
			p.sources[i].add(slot, salt)
		}
	}
	for _, upstream := range f.Upstream {
		next = 0
		for _, input := range upstream.Partitions {
			if input.isInput() {
				p := at(input.Period.From)
				p.Upstream = append(p.Upstream, input)
			}
		}
	}
	due := map[*Partition]bool{} // those that only see rows of other periods
	if d.Windows != nil {
		next = 0
		for _, period := range periodsBetween(f, partitions) {
			due[at(period.From)] = true
		}
	}
	if len(added) > 0 {
		slices.SortFunc(partitions, func(a, b *Partition) int { return a.Period.From.Compare(b.Period.From) })
	}
	for _, p := range partitions {
		if p.Current != nil {
			p.see(f, p.Current.Windows)
		} else if due[p] || p.hasInputs() {
			p.see(f, d.Windows)
		}
	}
	return partitions, nil
}

// saltOf keeps a row of one source from having the checksum of that row in another. It is odd, and one for a dataset's only source.
func saltOf(source *Source, all []*Source) uint64 {
	salt := uint64(1)
	for _, other := range all {
		if other.Name < source.Name {
			salt += 2
		}
	}
	return salt
}

func (r *periodRows) add(slot Slot, salt uint64) {
	slot.All.Digest *= salt
	slot.Lost.Digest *= salt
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

func (p *Partition) isInput() bool { return p.Current != nil || p.Status.State != catalog.Fresh }

func (p *Partition) hasInputs() bool { return p.sources != nil || p.Upstream != nil }

// periodsBetween returns the periods that see any rows, from the first that has some of its own to the last.
// It stops at the present, so that one row from the far future makes only its own.
func periodsBetween(f Facts, partitions []*Partition) (periods []table.Span) {
	first, last := table.AllTime.To, table.AllTime.From
	for _, p := range partitions {
		if p.hasInputs() && p.Period.From.Before(first) {
			first = p.Period.From
		}
		if p.hasInputs() && p.Period.From.After(last) && !p.Period.From.After(f.Now) {
			last = p.Period.From
		}
	}
	d := f.Dataset
	for period := d.Grain.Period(first); !period.From.After(last); period = d.Grain.Period(period.To) {
		if slices.ContainsFunc(f.Sources, func(s *Source) bool { return len(s.in(d.Windows[s.Name].Span(period))) > 0 }) || slices.ContainsFunc(f.Upstream, func(u *Plan) bool {
			return slices.ContainsFunc(u.In(d.Windows[u.Dataset.Name].Span(period)), (*Partition).isInput)
		}) {
			periods = append(periods, period)
		}
	}
	return periods
}

func (s *Source) in(span table.Span) []Slot {
	from := sort.Search(len(s.Slots), func(i int) bool { return !s.Slots[i].Start.Before(span.From) })
	to := sort.Search(len(s.Slots), func(i int) bool { return !s.Slots[i].Start.Before(span.To) })
	return s.Slots[from:to]
}

// see gives a partition the inputs that lie in some windows.
func (p *Partition) see(f Facts, windows map[string]table.Window) {
	if maps.EqualFunc(p.Windows, windows, table.Window.Equal) {
		return
	}
	p.Windows, p.sources, p.Upstream = windows, make([]periodRows, len(f.Sources)), nil
	for i, source := range f.Sources {
		salt := saltOf(source, f.Sources)
		for _, slot := range source.in(p.Reach(source.Name, f.Dataset.Zone)) {
			p.sources[i].add(slot, salt)
		}
	}
	for _, upstream := range f.Upstream {
		for _, input := range upstream.In(p.Reach(upstream.Dataset.Name, f.Dataset.Zone)) {
			if input.isInput() {
				p.Upstream = append(p.Upstream, input)
			}
		}
	}
}

// Reach returns the time of the rows of an input that the partition is built from.
func (p *Partition) Reach(input string, zone *time.Location) table.Span {
	return p.Windows[input].Reach(p.Period, zone)
}
