package columns

import (
	"cmp"
	"slices"
	"time"

	"github.com/seqdav/seqdav/aggregator/parse"
	"github.com/seqdav/seqdav/fs/reports"
)

// SlotLength divides every period, so a Summary serves all datasets.
const SlotLength = 15 * time.Minute

// A Summary says what one version of a file holds.
type Summary struct {
	Version string
	Size    int64 // as it is stored
	Good    reports.Tally
	// FirstRow is the hash of the first good row.
	FirstRow uint64
	Slots    []Slot // in time order; none without a time column
	Bad      int64
	// FirstBad is the line and the fault of the first bad row.
	FirstBad string
	// Checksum is the CRC-32 of the Parquet file, if there is one.
	Checksum uint32
}

// A Slot is a file's good rows in one SlotLength.
type Slot struct {
	Unix int64 // when it starts
	reports.Tally
	FirstLine int64
	FirstRow  uint64 // the hash of the row on that line
}

// Start returns when the Slot starts, on the clock of the zone.
func (s Slot) Start() time.Time { return time.Unix(s.Unix, 0).UTC() }

// A summarizer makes a Summary of rows.
type summarizer struct {
	Summary
	timed  bool
	slotAt map[int64]int
	last   int // the slot of the last row
}

func (s *summarizer) add(row *parse.Row) {
	one := reports.Tally{Rows: 1, Digest: reports.HashRow(row.Text)}
	if s.Good.Add(one); s.Good.Rows == 1 {
		s.FirstRow = one.Digest
	}
	if !s.timed {
		return
	}
	seconds := row.Time / 1e6
	if start := seconds - seconds%int64(SlotLength/time.Second); len(s.Slots) == 0 || s.Slots[s.last].Unix != start {
		var known bool
		if s.last, known = s.slotAt[start]; !known {
			s.last, s.slotAt[start] = len(s.Slots), len(s.Slots)
			s.Slots = append(s.Slots, Slot{Unix: start, FirstLine: row.Line, FirstRow: one.Digest})
		}
	}
	s.Slots[s.last].Add(one)
}

func (s *summarizer) finish() *Summary {
	summary := s.Summary
	slices.SortFunc(summary.Slots, func(a, b Slot) int { return cmp.Compare(a.Unix, b.Unix) })
	return &summary
}
