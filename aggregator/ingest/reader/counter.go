package reader

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/seqdav/seqdav/aggregator/ingest/ledger"
	"github.com/seqdav/seqdav/aggregator/parse"
	"github.com/seqdav/seqdav/codecs/table"
)

// Hashes returns that of a row's text, which checksums sum, and that by which the row is known.
// The same text under another header is another row.
func Hashes(row *parse.Row) (text, identity uint64) {
	text = table.HashRow(row.Text)
	return text, text ^ row.Header
}

// A counter makes a Result of rows.
type counter struct {
	Result
	Output
	name           string
	anchors        Anchors
	hit            map[uint64]bool
	after, horizon int64

	slotAt map[int64]int // in the last Extent
	slot   *ledger.Slot  // that of the last row
}

func newCounter(r Request, anchors Anchors, now time.Time, out Output) *counter {
	// No zone's clock is a day ahead.
	return &counter{Output: out, name: r.Name, anchors: anchors, after: r.After, horizon: now.AddDate(0, 0, 1).UnixMicro()}
}

func (c *counter) add(row *parse.Row) error {
	if row.Fault != nil {
		return c.reject(row)
	}
	text, hash := Hashes(row)
	segment, position, err := c.Rows(row, hash)
	if c.Content.Rows++; c.Content.Rows == 1 {
		c.First = hash
	}
	c.DatesOnly = row.IsDate && (c.DatesOnly || c.Content.Rows == 1)
	if c.Last, c.HasTail = hash, row.Unfinished; !c.HasTail {
		c.Sum += hash
	}
	if row.Time > c.after {
		c.Later++
	}
	if row.Time > c.Newest && row.Time < c.horizon {
		c.Newest = row.Time
	}
	if c.anchors.has(hash) && !c.hit[hash] {
		if c.hit == nil {
			c.hit = map[uint64]bool{}
		}
		c.hit[hash], c.Hits = true, append(c.Hits, hash)
	}
	if len(c.Extents) == 0 || c.Extents[len(c.Extents)-1].Segment != segment || c.HasTail {
		c.Extents, c.slotAt, c.slot = append(c.Extents, ledger.Extent{Segment: segment, First: position}), map[int64]int{}, nil
	}
	c.addToSlot(row, text)
	return err
}

func (c *counter) addToSlot(row *parse.Row, text uint64) {
	seconds := row.Time / 1e6
	if start := seconds - seconds%int64(ledger.SlotLength/time.Second); c.slot == nil || c.slot.Unix != start {
		extent := &c.Extents[len(c.Extents)-1]
		at, known := c.slotAt[start]
		if !known {
			at, c.slotAt[start] = len(extent.Slots), len(extent.Slots)
			extent.Slots = append(extent.Slots, ledger.Slot{Unix: start, Line: row.Line, FirstRow: text})
		}
		c.slot = &extent.Slots[at]
	}
	c.slot.Rows++
	c.slot.Digest += text
}

func (c *counter) reject(row *parse.Row) error {
	if c.Bad++; c.Bad == 1 {
		c.FirstBad = fmt.Sprintf("line %d: %v", row.Line, row.Fault)
	}
	if row.Unfinished {
		c.BadTail++
	}
	// The slash keeps a spreadsheet from taking a file's name for a formula.
	_, err := fmt.Fprintf(c.Output.Rejects, "/%s\t%d\t%s\n", table.OneField(c.name), row.Line, table.OneField(row.Fault.Error()))
	return err
}

func (c *counter) finish() Result {
	for _, extent := range c.Extents {
		slices.SortFunc(extent.Slots, func(a, b ledger.Slot) int { return cmp.Compare(a.Unix, b.Unix) })
	}
	return c.Result
}
