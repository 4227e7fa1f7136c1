// Package ledger is what the store records of a source: each log by its content, how much of it has
// been read, when its rows fell, and which segments have them.
package ledger

import (
	"crypto/rand"
	"maps"
	"slices"
	"time"

	"github.com/seqdav/seqdav/aggregator/columns"
	"github.com/seqdav/seqdav/aggregator/parse"
	"github.com/seqdav/seqdav/codecs/table"
)

// A Ledger is not safe for concurrent use while it changes. The names of the fields in this file are part of the stored format.
type Ledger struct {
	Head
	Files    Records[string, File]
	Logs     Records[int64, Log]
	Segments Records[uint64, Segment]

	base, baseSize int64 // the Sequence and the size of its snapshot
	vouched        int   // how many of those are stored
}

// A Head is the part of a Ledger that is written whole at each commit.
type Head struct {
	ID       string // tells it from any other that the source has had
	Sequence int64  // counts commits
	LastLog  int64
	// Formats are all that the source's files have been read in. Records have positions in it.
	Formats []Format
	// Vouched has the Digest of each revision's input that it did not give, but has been seen to have. It is in rising order.
	Vouched []uint64
}

// A Format is how files are read.
type Format struct {
	Key        string
	Columns    []table.Column
	From       map[string][]string
	Time, Zone string
}

// A File is one version of a file that the source matches.
type File struct {
	Name, Version string
	Size          int64
	Format        int
	// Log is the one that it holds or, if it holds none, the last one that had its name.
	Log int64
	// Rows is how many of that Log's rows it has.
	Rows int64
	// Sampled is set if it has grown, and its older part has been checked only by samples.
	Sampled    bool
	Quarantine *Quarantine
}

// A Quarantine says why none of a File's new rows count.
type Quarantine struct {
	Cause string
	// Example quotes the file, so it is not for those who may read only the reports.
	Example string
	// Against are the logs that it is in conflict with, and Circumstances a digest of how they stood.
	Against       []int64
	Circumstances string
	Replaceable   bool    // seqdav accept can settle it
	Slots         []int64 // that it has rows in
	Checksum      table.Checksum
	Bad           int64
	Rejects       string // its table of bad rows
}

// A Log is a sequence of rows. It may have any number of Files, and stays when it has none.
type Log struct {
	ID int64
	// Name is the last that it had, and Families those that it has been of before.
	Name     string
	Families []string
	Format   int
	Content
	// Heads are the First of each log that was joined into it.
	Heads []uint64
	// Gone is when it was found to have no File with all of its rows, and Checked when
	// samples last gave way to a check of all of it. Both are in Unix nanoseconds, or zero.
	Gone, Checked int64
	Rejects       string // its table of bad rows
}

// Content is what reading a text has found.
type Content struct {
	Cursor  Cursor
	Extents []Extent // in the order of the rows
	// Rows counts the good ones. With HasTail, the last of them is unfinished, and has the last Extent to itself.
	Rows    int64
	HasTail bool
	// First and Last are the hashes of those rows, and Sum adds up those of all but a tail.
	First, Last, Sum uint64
	Newest           int64 // the latest time that is not in the future, in microseconds
	// Bad counts the bad rows, and BadTail those of them that are unfinished.
	Bad, BadTail int64
	DatesOnly    bool // no row's timestamp has a time of day
}

// Finished returns the number of good rows, less a tail.
func (c *Content) Finished() int64 {
	if c.HasTail {
		return c.Rows - 1
	}
	return c.Rows
}

// IsMostlyBad does not hold a last line against other rows, since it may be half written.
func (c *Content) IsMostlyBad() bool { return c.Bad-min(c.BadTail, c.Rows, 1) > c.Rows }

// HasTooManyBad reports whether their share is over a limit, and they are either many or most.
func (c *Content) HasTooManyBad(limit float64) bool {
	const many = 100
	return float64(c.Bad) > limit*float64(c.Bad+c.Rows) && (c.Bad > many || c.IsMostlyBad())
}

// A Cursor says how much of a text has been read.
type Cursor struct {
	// Position is before any unfinished row.
	Position parse.Position
	// Size and CRC32C are of all of the text. Sample is of some pieces, if it is large and stored as it is.
	Size           int64
	CRC32C, Sample uint32
}

// An Extent is some consecutive rows of a Log.
type Extent struct {
	// Segment has them from its row First on. It is zero once they are no longer kept, and in a table.
	Segment uint64
	First   int64
	// Sequence is that of the commit that brought them.
	Sequence int64
	Slots    []Slot // in time order
}

// Rows counts them.
func (e Extent) Rows() (rows int64) {
	for i := range e.Slots {
		rows += e.Slots[i].Rows
	}
	return rows
}

// SlotLength divides every period, so a Slot serves all datasets.
const SlotLength = 15 * time.Minute

// A Slot is an Extent's rows in one SlotLength.
type Slot struct {
	Unix     int64 // when it starts, on the clock of the zone
	Rows     int64
	Digest   uint64
	Line     int64  // of the first of them
	FirstRow uint64 // the hash of that one's text
}

// Checksum returns that of its rows.
func (s Slot) Checksum() table.Checksum { return table.Checksum{Rows: s.Rows, Digest: s.Digest} }

// SlotSpan returns the time of the Slot that has a Unix.
func SlotSpan(unix int64) table.Span {
	start := time.Unix(unix, 0).UTC()
	return table.Span{From: start, To: start.Add(SlotLength)}
}

// Join returns the Extent that has the rows of e and then those of next.
func (e Extent) Join(next Extent) Extent {
	slots := slices.Concat(e.Slots, next.Slots)
	slices.SortStableFunc(slots, func(a, b Slot) int { return int(a.Unix - b.Unix) })
	e.Slots, e.Sequence = slots[:0], max(e.Sequence, next.Sequence)
	for _, slot := range slots {
		if last := len(e.Slots) - 1; last >= 0 && e.Slots[last].Unix == slot.Unix {
			e.Slots[last].Rows, e.Slots[last].Digest = e.Slots[last].Rows+slot.Rows, e.Slots[last].Digest+slot.Digest
		} else {
			e.Slots = append(e.Slots, slot)
		}
	}
	return e
}

// A Segment has Extents of one or more logs, and no other rows.
type Segment struct {
	File   columns.Segment
	Format int
	Read   int64 // when the last of its rows were, in Unix nanoseconds
}

// New returns a Ledger that has nothing, and has never been stored.
func New() *Ledger { return &Ledger{Head: Head{ID: rand.Text()[:12]}} }

// FormatOf returns the position of a Format, which it adds if need be.
func (l *Ledger) FormatOf(format Format) int {
	at := slices.IndexFunc(l.Formats, func(f Format) bool { return f.Key == format.Key })
	if at < 0 {
		at, l.Formats = len(l.Formats), append(l.Formats, format)
	}
	return at
}

// Changed reports whether there is anything to commit.
func (l *Ledger) Changed() bool {
	return l.Files.unsaved || l.Logs.unsaved || l.Segments.unsaved || len(l.Vouched) > l.vouched
}

// Records know which of them differ from the snapshot. To change one, Put another in its place.
type Records[K comparable, V File | Log | Segment] struct {
	all     map[K]*V
	changed map[K]bool
	unsaved bool
}

// Get returns nil if there is none.
func (r *Records[K, V]) Get(key K) *V { return r.all[key] }

// Len counts them.
func (r *Records[K, V]) Len() int { return len(r.all) }

// All yields them in no order. Each may be replaced or deleted meanwhile.
func (r *Records[K, V]) All(yield func(*V) bool) { maps.Values(r.all)(yield) }

// Put adds or replaces one.
func (r *Records[K, V]) Put(key K, value V) {
	r.note(key)
	r.all[key] = &value
}

// Delete removes one, if it is there.
func (r *Records[K, V]) Delete(key K) {
	if r.all[key] != nil {
		r.note(key)
		delete(r.all, key)
	}
}

func (r *Records[K, V]) note(key K) {
	if r.all == nil {
		r.all, r.changed = map[K]*V{}, map[K]bool{}
	}
	r.changed[key], r.unsaved = true, true
}
