package ingest

import (
	"cmp"
	"context"
	"math/bits"
	"slices"
	"time"

	"github.com/seqdav/seqdav/aggregator/columns"
	"github.com/seqdav/seqdav/aggregator/ingest/ledger"
	"github.com/seqdav/seqdav/aggregator/parse"
)

const (
	// Segments below smallSegment are merged once there are fanIn of about one size, so each row is rewritten only a few times.
	smallSegment = 1 << 20
	fanIn        = 8
)

// users returns the logs that have rows in each of some segments.
func (s *segments) users(segments []*ledger.Segment) map[uint64][]int64 {
	logs := map[uint64][]int64{}
	for _, segment := range segments {
		logs[segment.File.ID] = nil
	}
	for log := range s.ledger.Logs.All {
		for _, extent := range log.Extents {
			if known, isWanted := logs[extent.Segment]; isWanted {
				logs[extent.Segment] = append(known, log.ID)
			}
		}
	}
	return logs
}

// prune takes out of the segments the rows that no log has, so that whoever reads one can take all of it.
func (s *segments) prune(ctx context.Context) error {
	if !s.ledger.Changed() {
		return nil
	}
	rows := map[uint64]int64{}
	for log := range s.ledger.Logs.All {
		for i := range log.Extents {
			rows[log.Extents[i].Segment] += log.Extents[i].Rows()
		}
	}
	var sets [][]*ledger.Segment
	for segment := range s.ledger.Segments.All {
		if rows[segment.File.ID] < segment.File.Rows {
			sets = append(sets, []*ledger.Segment{segment})
		}
	}
	return s.rewriteAll(ctx, sets)
}

// rewriteAll makes one segment of each set.
func (s *segments) rewriteAll(ctx context.Context, sets [][]*ledger.Segment) error {
	if len(sets) == 0 {
		return nil
	}
	users := s.users(slices.Concat(sets...))
	for _, set := range sets {
		var logs []int64
		for _, segment := range set {
			logs = append(logs, users[segment.File.ID]...)
		}
		if err := s.rewrite(ctx, set, logs); err != nil {
			return err
		}
	}
	return nil
}

// compact merges small segments. Those of different days stay apart, so that each expires in its time.
func (s *segments) compact(ctx context.Context) error {
	type tier struct{ format, day, size int }
	day := func(nanos int64) int { return int(nanos / int64(24*time.Hour)) }
	tiers := map[tier][]*ledger.Segment{}
	for segment := range s.ledger.Segments.All {
		if t := (tier{segment.Format, day(segment.Read), -1}); segment.File.Size < smallSegment && s.isThere(segment.File.ID) {
			if t.day == day(s.env.Now.UnixNano()) {
				t.size = bits.Len64(uint64(segment.File.Size>>11)) / 3
			}
			tiers[t] = append(tiers[t], segment)
		}
	}
	var sets [][]*ledger.Segment
	for t, segments := range tiers {
		slices.SortFunc(segments, func(a, b *ledger.Segment) int { return cmp.Compare(a.Read, b.Read) })
		for some := range slices.Chunk(segments, fanIn) {
			if len(some) == fanIn || t.size < 0 && len(some) > 1 {
				sets = append(sets, some)
			}
		}
	}
	return s.rewriteAll(ctx, sets)
}

// rewrite replaces segments of one format with one that has just the rows of some logs.
// Rows that cannot be read are no longer kept.
func (s *segments) rewrite(ctx context.Context, old []*ledger.Segment, logs []int64) error {
	merged, readers := ledger.Segment{Format: old[0].Format}, map[uint64]*columns.SegmentReader{}
	stored := s.ledger.Formats[merged.Format].Columns
	for _, segment := range old {
		id := segment.File.ID
		if merged.Read, readers[id] = max(merged.Read, segment.Read), nil; len(logs) == 0 || !s.isThere(id) {
			continue
		}
		f, err := s.open(ctx, id)
		if err == nil {
			defer f.Close()
			readers[id], err = columns.NewSegmentReader(f, segment.File.Size, stored)
		}
		if err != nil && !columns.IsUnreadable(err) {
			return err
		}
	}
	w := columns.NewSegmentWriter(stored)
	slices.Sort(logs)
	for _, id := range slices.Compact(logs) {
		log := *s.ledger.Logs.Get(id)
		log.Extents = slices.Clone(log.Extents)
		for i, extent := range log.Extents {
			r, isOld := readers[extent.Segment]
			if isOld {
				log.Extents[i].Segment, log.Extents[i].First = 0, 0
			}
			if r == nil {
				continue
			}
			log.Extents[i].Segment, log.Extents[i].First = w.ID, w.Rows
			if err := r.Each(extent.First, extent.Rows(), func(values []parse.Value, hash uint64) error {
				w.Add(values, hash)
				return nil
			}); err != nil {
				return err
			}
		}
		w.EndLog()
		s.ledger.Logs.Put(id, joinExtents(log))
	}
	for id := range readers {
		s.ledger.Segments.Delete(id)
	}
	content, err := w.Finish()
	if err != nil || w.Rows == 0 {
		return err
	}
	merged.File, s.staged[w.ID] = w.Segment, Staged{Segment: w.Segment}
	s.ledger.Segments.Put(w.ID, merged)
	return cacheSegment(s.env.Cache, w.Segment, content)
}

// joinExtents makes one of each two that follow each other in a segment, or are both in none. It changes the log's Extents in place.
func joinExtents(log ledger.Log) ledger.Log {
	joined := log.Extents[:1]
	for i, extent := range log.Extents[1:] {
		last := &joined[len(joined)-1]
		isTail := log.HasTail && i == len(log.Extents)-2
		if !isTail && last.Segment == extent.Segment && (extent.Segment == 0 || last.First+last.Rows() == extent.First) {
			*last = last.Join(extent)
		} else {
			joined = append(joined, extent)
		}
	}
	log.Extents = joined
	return log
}

// expire lets go of the rows of the Extents for which isOld is true.
func (s *segments) expire(isOld func(*ledger.Log, ledger.Extent) bool) {
	for log := range s.ledger.Logs.All {
		expires := func(e ledger.Extent) bool { return e.Segment != 0 && isOld(log, e) }
		if !slices.ContainsFunc(log.Extents, expires) {
			continue
		}
		left := *log
		left.Extents = slices.Clone(log.Extents)
		for i, extent := range left.Extents {
			if expires(extent) {
				left.Extents[i].Segment, left.Extents[i].First = 0, 0
			}
		}
		s.ledger.Logs.Put(log.ID, joinExtents(left))
	}
}
