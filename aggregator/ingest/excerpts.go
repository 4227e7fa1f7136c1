package ingest

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/seqdav/seqdav/aggregator/columns"
	"github.com/seqdav/seqdav/aggregator/ingest/ledger"
)

// mostSearched is how many kept rows one search goes through. Without a bound, a cluster's whole intake would pass through its gateway.
const mostSearched = 16 << 20

// A stretch is where a Segment has some rows of a log.
type stretch struct{ log, first, rows int64 }

// findOrigins returns the logs that have the first row of each new file, by that row. An excerpt
// from the middle of a log has none of its anchors, so the row is looked for among those of its time.
func findOrigins(ctx context.Context, s *segments, looks []*look) (map[uint64][]int64, error) {
	origins, slots := map[uint64][]int64{}, map[int64]bool{}
	for _, l := range looks {
		if l.Log == 0 && l.Rows >= significant && l.Fault == "" {
			origins[l.First] = nil
			slots[slices.MinFunc(l.Extents[0].Slots, func(a, b ledger.Slot) int { return cmp.Compare(a.Line, b.Line) }).Unix] = true
		}
	}
	if len(slots) == 0 {
		return nil, nil
	}
	note := func(log int64, rows []uint64) {
		for _, row := range rows {
			if logs, isWanted := origins[row]; isWanted && !slices.Contains(logs, log) {
				origins[row] = append(logs, log)
			}
		}
	}
	for _, l := range looks {
		if l.Log != 0 { // what it has grown by is not in the ledger yet
			note(l.Log, l.Hits)
		}
	}
	stretches, searched := stretchesIn(s.ledger, slots), int64(0)
	for _, id := range slices.Sorted(maps.Keys(stretches)) {
		if !s.isThere(id) || searched > mostSearched {
			continue
		}
		rows, err := s.hashesOf(ctx, id)
		if columns.IsUnreadable(err) {
			continue
		} else if err != nil {
			return nil, err
		}
		searched += int64(len(rows))
		for _, in := range stretches[id] {
			note(in.log, rows[in.first:][:in.rows])
		}
	}
	return origins, nil
}

// stretchesIn returns, for each Segment, the stretches that have rows in any of some slots.
func stretchesIn(l *ledger.Ledger, slots map[int64]bool) map[uint64][]stretch {
	found := map[uint64][]stretch{}
	for log := range l.Logs.All {
		for _, e := range log.Extents {
			if log.Rows > significant && slices.ContainsFunc(e.Slots, func(slot ledger.Slot) bool { return slots[slot.Unix] }) {
				found[e.Segment] = append(found[e.Segment], stretch{log.ID, e.First, e.Rows()})
			}
		}
	}
	return found
}
