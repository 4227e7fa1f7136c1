package ingest

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/seqdav/seqdav/aggregator/ingest/ledger"
	"github.com/seqdav/seqdav/fs"
	"github.com/seqdav/seqdav/fs/rotation"
	"github.com/seqdav/seqdav/fs/view"
)

// A census knows which logs are in which files now, and finds logs by their names and rows.
// All changes to the ledger's logs go through it.
type census struct {
	ledger *ledger.Ledger
	whole  map[int64]string // a file that has all of a log's rows
	copied map[int64]string // one that has most

	// These are made on first use.
	byAnchor map[uint64]int64       // one log for each
	others   map[uint64][]int64     // and any others
	missing  map[string]*ledger.Log // the newest of each text's name that is in no file
	vanished []*ledger.Log          // those of them that were there at the last scan
}

func newCensus(l *ledger.Ledger) *census {
	return &census{ledger: l, whole: make(map[int64]string, l.Files.Len()), copied: map[int64]string{}}
}

// add counts a file that is there.
func (c *census) add(file *ledger.File) {
	switch log := c.ledger.Logs.Get(file.Log); {
	case log == nil:
	case file.Rows == log.Rows && (c.whole[log.ID] == "" || file.Name == log.Name):
		c.whole[log.ID] = file.Name
	case 2*file.Rows > log.Rows:
		c.copied[log.ID] = file.Name
	}
}

// isElsewhere reports whether a file other than name has all of a log's rows, and whether one has most.
func (c *census) isElsewhere(log int64, name string) (whole, most bool) {
	whole = c.whole[log] != "" && c.whole[log] != name
	return whole, whole || c.copied[log] != "" && c.copied[log] != name
}

// circumstances changes when a verdict against some logs may.
func (c *census) circumstances(logs []int64, countCopies bool) string {
	if len(logs) == 0 {
		return ""
	}
	fields := []string{fmt.Sprint(countCopies)}
	for _, id := range logs {
		fields = append(fields, fmt.Sprint(c.ledger.Logs.Get(id) != nil, c.whole[id], c.copied[id] != ""))
	}
	return fs.Digest(fields...)
}

func (c *census) findMissing() {
	if c.missing != nil {
		return
	}
	c.missing = map[string]*ledger.Log{}
	for log := range c.ledger.Logs.All {
		if c.whole[log.ID] != "" {
			continue
		}
		if text, _ := view.TextName(log.Name); c.missing[text] == nil || c.missing[text].ID < log.ID {
			c.missing[text] = log
		}
		if log.Gone == 0 {
			c.vanished = append(c.vanished, log)
		}
	}
}

// holder returns the log that last had a name, or nil.
func (c *census) holder(name string) *ledger.Log {
	if file := c.ledger.Files.Get(name); file != nil && c.ledger.Logs.Get(file.Log) != nil {
		return c.ledger.Logs.Get(file.Log)
	}
	c.findMissing()
	text, _ := view.TextName(name)
	return c.missing[text]
}

// index notes a log's anchors: the rows by which it would show in another file.
func (c *census) index(log *ledger.Log) {
	note := func(row uint64) {
		if first, taken := c.byAnchor[row]; !taken {
			c.byAnchor[row] = log.ID
		} else if first != log.ID {
			c.others[row] = append(c.others[row], log.ID)
		}
	}
	for _, head := range log.Heads {
		note(head)
	}
	note(log.First)
	note(log.Last)
}

// anchors returns those of all logs, and more. It comes before the other look-ups by rows.
func (c *census) anchors(more []uint64) []uint64 {
	c.byAnchor, c.others = make(map[uint64]int64, 2*c.ledger.Logs.Len()), map[uint64][]int64{}
	for log := range c.ledger.Logs.All {
		c.index(log)
	}
	return slices.AppendSeq(append(make([]uint64, 0, len(c.byAnchor)+len(more)), more...), maps.Keys(c.byAnchor))
}

// having returns the logs that have any of some anchors, oldest first.
func (c *census) having(anchors ...uint64) []*ledger.Log {
	var ids []int64
	for _, anchor := range anchors {
		ids = append(append(ids, c.byAnchor[anchor]), c.others[anchor]...)
	}
	return c.logs(ids)
}

// logs returns those of some that have not been merged away, oldest first.
func (c *census) logs(ids []int64) (logs []*ledger.Log) {
	slices.Sort(ids)
	for _, id := range slices.Compact(ids) {
		if log := c.ledger.Logs.Get(id); log != nil {
			logs = append(logs, log)
		}
	}
	return logs
}

// mayBegin returns so many logs that a file would be, if it began with their bytes.
func (c *census) mayBegin(name string, first uint64, holder *ledger.Log, most int) []*ledger.Log {
	family := rotation.Family(name)
	logs := slices.DeleteFunc(c.having(first), func(log *ledger.Log) bool {
		return log == holder || log.First != first || c.whole[log.ID] != "" && !isOfFamily(log, family)
	})
	slices.SortStableFunc(logs, func(a, b *ledger.Log) int { return cmp.Compare(b.Rows, a.Rows) })
	if holder != nil {
		logs = slices.Insert(logs, 0, holder)
	}
	return logs[:min(len(logs), most)]
}

func isOfFamily(log *ledger.Log, family string) bool {
	return slices.Contains(log.Families, family) || rotation.Family(log.Name) == family
}

// mayHold returns the logs that have just vanished, and have rows enough to have been split into a file.
func (c *census) mayHold(file ledger.Content) (logs []*ledger.Log) {
	if c.findMissing(); file.Rows < significant {
		return nil
	}
	for _, log := range c.vanished {
		if log.Rows > file.Rows && c.whole[log.ID] == "" && c.ledger.Logs.Get(log.ID) == log && slices.ContainsFunc(log.Extents, func(e ledger.Extent) bool {
			return slices.ContainsFunc(e.Slots, func(s ledger.Slot) bool { return s.Unix == file.Extents[0].Slots[0].Unix })
		}) {
			logs = append(logs, log)
		}
	}
	return logs
}

// put records a log, which a file has all of.
func (c *census) put(log ledger.Log, file string) {
	if old := c.whole[log.ID]; old != "" && old != file {
		c.copied[log.ID] = old
	}
	if family := rotation.Family(cmp.Or(log.Name, file)); log.Name != file && family != rotation.Family(file) && !slices.Contains(log.Families, family) {
		log.Families = append(slices.Clip(log.Families), family)
	}
	log.Name, log.Gone, c.whole[log.ID] = file, 0, file
	if c.ledger.Logs.Put(log.ID, log); c.byAnchor != nil {
		c.index(&log)
	}
}

// merge removes logs, and gives their files to another.
func (c *census) merge(logs []*ledger.Log, into int64) {
	merged := map[int64]bool{}
	for _, log := range logs {
		if log.ID != into {
			c.ledger.Logs.Delete(log.ID)
			merged[log.ID] = true
		}
	}
	if len(merged) == 0 {
		return
	}
	for file := range c.ledger.Files.All {
		if merged[file.Log] {
			moved := *file
			moved.Log = into
			c.ledger.Files.Put(file.Name, moved)
		}
	}
}

// noteGone records which logs have no file with all of their rows, and a name that each of the others has.
func (c *census) noteGone(now time.Time) {
	for log := range c.ledger.Logs.All {
		if file := c.whole[log.ID]; file != "" && (file != log.Name || log.Gone != 0) {
			c.put(*log, file)
		} else if file == "" && log.Gone == 0 {
			gone := *log
			gone.Gone = now.UnixNano()
			c.ledger.Logs.Put(log.ID, gone)
		}
	}
}
