package ingest

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/seqdav/seqdav/aggregator/columns"
	"github.com/seqdav/seqdav/aggregator/engine"
	"github.com/seqdav/seqdav/aggregator/ingest/ledger"
	"github.com/seqdav/seqdav/aggregator/plan"
	"github.com/seqdav/seqdav/codecs/table"
	"github.com/seqdav/seqdav/fs"
	"github.com/seqdav/seqdav/fs/catalog"
	"github.com/seqdav/seqdav/fs/view"
)

// Rows is a source's rows by their time. It is of no use once the Source has changed.
type Rows struct {
	source  *Source
	slots   []int64 // in order
	pieces  map[int64][]piece
	kept    map[uint64]bool // by segment
	Faults  []Fault
	Misfits Misfits
}

// A piece is the rows of one Extent in one slot.
type piece struct {
	log    *ledger.Log
	extent *ledger.Extent
	*ledger.Slot
}

// IndexRows returns those that the source has now.
func IndexRows(s *Source) *Rows {
	r := &Rows{source: s, pieces: map[int64][]piece{}, kept: map[uint64]bool{}, Misfits: misfitsOf(s)}
	r.Faults = faultsOf(s, r.Misfits.absent)
	for segment := range s.ledger.Segments.All {
		r.kept[segment.File.ID] = s.segments.holds(ledger.Extent{Segment: segment.File.ID})
	}
	for log := range s.ledger.Logs.All {
		for i := range log.Extents {
			for j := range log.Extents[i].Slots {
				slot := &log.Extents[i].Slots[j]
				r.pieces[slot.Unix] = append(r.pieces[slot.Unix], piece{log, &log.Extents[i], slot})
			}
		}
	}
	r.slots = slices.Sorted(maps.Keys(r.pieces))
	return r
}

// isLost reports whether rows are neither in a segment nor in a file.
func (r *Rows) isLost(p piece) bool { return p.log.Gone != 0 && !r.kept[p.extent.Segment] }

func (r *Rows) in(span table.Span) (pieces []piece) {
	from, _ := slices.BinarySearch(r.slots, span.From.Truncate(ledger.SlotLength).Unix())
	for _, slot := range r.slots[from:] {
		if !ledger.SlotSpan(slot).Overlaps(span) {
			break
		}
		pieces = append(pieces, r.pieces[slot]...)
	}
	return pieces
}

// Plan returns what the planner needs to know.
func (r *Rows) Plan() *plan.Source {
	s := r.source
	facts := &plan.Source{Name: s.Name, Ledger: s.Version(), Committed: s.ledger.Sequence, Vouched: s.ledger.Vouched, IsTable: s.IsTable(), Logs: r.logsIn}
	for _, unix := range r.slots {
		slot := plan.Slot{Start: ledger.SlotSpan(unix).From}
		for _, p := range r.pieces[unix] {
			if slot.All.Add(p.Checksum()); p.extent.Sequence > slot.Sequence || p.extent.Sequence == slot.Sequence && p.log.Name > slot.Latest {
				slot.Latest, slot.Sequence = p.log.Name, p.extent.Sequence
			}
			if slot.HasBadRows = slot.HasBadRows || p.log.Bad > 0; r.isLost(p) {
				slot.Lost.Add(p.Checksum())
				slot.LostLog = max(slot.LostLog, p.log.Name)
			}
		}
		facts.Slots = append(facts.Slots, slot)
	}
	for _, fault := range r.Faults {
		if fault.Reason != "" {
			facts.Gaps = append(facts.Gaps, fault.Gap)
		}
	}
	return facts
}

// logsIn returns each log's rows in a period, as a manifest of format 1 has them.
func (r *Rows) logsIn(period table.Span) (inputs []catalog.Input) {
	pieces := r.in(period)
	slices.SortFunc(pieces, func(a, b piece) int { return cmp.Or(cmp.Compare(a.log.ID, b.log.ID), cmp.Compare(a.Line, b.Line)) })
	for i, p := range pieces {
		if i == 0 || p.log != pieces[i-1].log {
			text, _ := view.TextName(p.log.Name)
			first := slices.MinFunc(p.log.Extents[0].Slots, func(a, b ledger.Slot) int { return cmp.Compare(a.Line, b.Line) })
			inputs = append(inputs, catalog.Input{Name: text, Version: strconv.FormatInt(p.log.ID, 10), FirstRow: p.FirstRow, Log: first.FirstRow})
		}
		inputs[len(inputs)-1].Add(p.Checksum())
	}
	return inputs
}

// NeedsReading reports whether some rows of those times are only in their logs, so that a scan must want them.
func (r *Rows) NeedsReading(spans []table.Span) bool {
	return !r.source.IsTable() && slices.ContainsFunc(spans, func(span table.Span) bool {
		return slices.ContainsFunc(r.in(span), func(p piece) bool { return !r.kept[p.extent.Segment] && !r.isLost(p) })
	})
}

// Table returns the rows that a period sees and that are not lost.
func (r *Rows) Table(period table.Span, window table.Window) (engine.Table, error) {
	reach := window.Reach(period, r.source.format.Zone)
	t, err := r.tableOf(reach, r.in(reach))
	t.Repeats = r.repeats(window.Unique, window.Span(period))
	return t, err
}

func (r *Rows) repeats(unique table.Unique, wanted table.Span) *engine.Repeats {
	if len(unique.Key) == 0 {
		return nil
	}
	return &engine.Repeats{Unique: unique, Wanted: wanted, Zone: r.source.format.Zone}
}

// Around returns a Table with all rows of some times that are not lost, and perhaps others.
func (r *Rows) Around(spans []table.Span) (engine.Table, error) {
	var pieces []piece
	for _, span := range spans {
		pieces = append(pieces, r.in(span)...)
	}
	t, err := r.tableOf(table.Span{}, pieces)
	t.Files, t.Partial = slices.Concat(t.Files, t.Partial), nil
	if len(r.slots) > 0 {
		t.Repeats = r.repeats(r.source.Unique, table.Span{From: ledger.SlotSpan(r.slots[0]).From, To: ledger.SlotSpan(r.slots[len(r.slots)-1]).To})
	}
	return t, err
}

func (r *Rows) tableOf(period table.Span, pieces []piece) (engine.Table, error) {
	s := r.source
	t := engine.Table{Name: s.Name, Columns: s.Columns(), Time: s.format.Time, Period: period}
	bySegment, byLog := map[uint64]int64{}, map[*ledger.Log]int64{}
	for _, p := range pieces {
		switch {
		case r.isLost(p):
			continue
		case s.IsTable():
			byLog[p.log] += p.Rows
			t.Digest += p.Digest
		case r.kept[p.extent.Segment]:
			bySegment[p.extent.Segment] += p.Rows
		default:
			return t, fmt.Errorf("%s: %w", p.log.Name, fs.ErrChanged)
		}
		t.Rows += p.Rows
	}
	add := func(file columns.File, rows, of int64) {
		if t.Scanned += of; rows == of {
			t.Files = append(t.Files, file)
		} else {
			t.Partial = append(t.Partial, file)
		}
	}
	// In the order of reading, so that SQL with no order of its own gives that of the logs.
	for _, id := range slices.SortedFunc(maps.Keys(bySegment), func(a, b uint64) int {
		return cmp.Or(cmp.Compare(s.ledger.Segments.Get(a).Read, s.ledger.Segments.Get(b).Read), cmp.Compare(a, b))
	}) {
		add(s.segments.file(id), bySegment[id], s.ledger.Segments.Get(id).File.Rows)
	}
	for _, log := range slices.SortedFunc(maps.Keys(byLog), func(a, b *ledger.Log) int { return strings.Compare(a.Name, b.Name) }) {
		record := s.ledger.Files.Get(log.Name)
		file, _ := s.file(record.Name, record.Version, record.Size)
		add(file, byLog[log], log.Rows)
	}
	return t, nil
}

// ErrNotAdded is returned for rows that have changed in another way than by more coming.
var ErrNotAdded = errors.New("some of the rows that it was built from have been replaced")

// Split returns a period's rows that are in before, as far as they are kept, and those that have come since.
func (r *Rows) Split(period table.Span, before table.Checksum) (old, added engine.Table, err error) {
	pieces := r.in(period)
	slices.SortFunc(pieces, func(a, b piece) int { return cmp.Compare(a.extent.Sequence, b.extent.Sequence) })
	var sum table.Checksum
	at, inOld := 0, map[uint64]bool{}
	for ; at < len(pieces) && sum.Rows < before.Rows; at++ {
		sum.Add(pieces[at].Checksum())
		inOld[pieces[at].extent.Segment] = true
	}
	if sum != before || at == len(pieces) || slices.ContainsFunc(pieces[at:], func(p piece) bool {
		return r.isLost(p) || !r.source.IsTable() && inOld[p.extent.Segment]
	}) {
		return old, added, ErrNotAdded
	}
	if added, err = r.tableOf(period, pieces[at:]); err != nil {
		return old, added, err
	}
	old, err = r.tableOf(period, slices.DeleteFunc(pieces[:at], func(p piece) bool { return !r.source.IsTable() && !r.kept[p.extent.Segment] }))
	return old, added, err
}

// Names yields those of the files, and those that the logs last had.
func (r *Rows) Names(yield func(string) bool) {
	for file := range r.source.ledger.Files.All {
		if !yield(file.Name) {
			return
		}
	}
	for log := range r.source.ledger.Logs.All {
		if log.Gone != 0 && !yield(log.Name) {
			return
		}
	}
}

// A Counted file has no good row that the ledger lacks.
type Counted struct {
	Version string
	BadRows int64
	Times   []table.Span // of its log's rows
}

// Counted returns what the ledger has of a file, if its rows count.
func (r *Rows) Counted(name string) (Counted, bool) {
	file := r.source.ledger.Files.Get(name)
	if file == nil || file.Rows == 0 || file.Sampled || r.source.ledger.Logs.Get(file.Log) == nil {
		return Counted{}, false
	}
	log := r.source.ledger.Logs.Get(file.Log)
	return Counted{file.Version, log.Bad, spansOf(log)}, true
}
