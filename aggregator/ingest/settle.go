package ingest

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/seqdav/seqdav/aggregator/ingest/ledger"
	"github.com/seqdav/seqdav/aggregator/ingest/reader"
	"github.com/seqdav/seqdav/codecs/table"
	"github.com/seqdav/seqdav/fs/rotation"
	"github.com/seqdav/seqdav/fs/view"
)

// smallLog is the number of rows below which a log that grows is compared whole with its twins. It may turn out to be a copy of one.
const smallLog = 10_000

// settle records what a file is, or else leaves it for the next round.
func (c *scan) settle(ctx context.Context, l *look) error {
	if l.holder != nil {
		l.holder = c.ledger.Logs.Get(l.holder.ID)
	}
	var begun *ledger.Log
	if l.Log != 0 {
		if begun = c.ledger.Logs.Get(l.Log); !c.stillBegins(l, begun) {
			return nil
		}
	}
	switch {
	case l.Fault != "":
		c.quarantineUnreadable(l)
	case begun != nil && !l.Resumed && l.Rows < begun.Finished():
		cause := fmt.Sprintf("with today's settings it has %d good rows, where it had %d", l.Rows, begun.Rows)
		c.quarantine(l, ledger.Quarantine{Cause: cause, Example: l.FirstBad, Against: []int64{begun.ID}, Replaceable: true})
	case begun != nil && l.Resumed:
		return c.settleGrowth(ctx, l, begun)
	case begun != nil && (l.Cursor.Size == begun.Cursor.Size || l.Candidates[0].Version == l.Version): // it has only been read again
		c.replace(l, []*ledger.Log{begun})
	case l.Rows == 0 && l.Bad == 0:
		c.record(l, l.holder, 0)
	default:
		return c.settleRows(ctx, l, begun)
	}
	return nil
}

// stillBegins reports whether the log that a file's bytes begin with is as it was, and may be that file's.
func (c *scan) stillBegins(l *look, log *ledger.Log) bool {
	if log == nil {
		return false
	}
	candidate := l.Candidates[slices.IndexFunc(l.Candidates, func(other reader.Candidate) bool { return other.Log == l.Log })]
	isTaken, _ := c.census.isElsewhere(log.ID, l.Name)
	isSameText := l.Cursor.Size == log.Cursor.Size && l.Cursor.CRC32C == log.Cursor.CRC32C
	return (candidate.Cursor.Size == log.Cursor.Size || isSameText) && (!isTaken || isOfFamily(log, rotation.Family(l.Name)))
}

// settleGrowth takes a file that has been read from where its log ended.
func (c *scan) settleGrowth(ctx context.Context, l *look, log *ledger.Log) error {
	grown := *log
	if l.Cursor.Size > log.Cursor.Size {
		if isPlain, err := c.hasOnlyGrown(ctx, l, log); err != nil || !isPlain {
			c.inDoubt[l.Name] = err == nil
			return err
		}
		grown.Content = extend(log.Content, c.stamped(l.Content, 0))
		if grown.Rows == 0 { // its only row has given way to a bad one
			c.inDoubt[l.Name] = true
			return nil
		}
		c.rejects.extend(&grown, log, l)
	} else if record := c.ledger.Files.Get(l.Name); record != nil && record.Sampled && !l.Sampled {
		grown.Checked = c.env.Now.UnixNano()
	}
	if taken, _ := c.census.isElsewhere(log.ID, l.Name); !taken || l.Cursor.Size > log.Cursor.Size {
		c.census.put(grown, l.Name)
	}
	c.record(l, &grown, grown.Rows)
	return nil
}

// extend returns a log's content, and what has been read from its last Position on.
func extend(log, more ledger.Content) ledger.Content {
	if log.HasTail {
		log.Extents, log.Rows = log.Extents[:len(log.Extents)-1], log.Rows-1
	}
	if log.Rows == 0 {
		log.First = more.First
	}
	return ledger.Content{
		Cursor: more.Cursor, Extents: slices.Concat(log.Extents, more.Extents), Rows: log.Rows + more.Rows, HasTail: more.HasTail,
		First: log.First, Last: cmp.Or(more.Last, log.Last), Sum: log.Sum + more.Sum, Newest: max(log.Newest, more.Newest),
		Bad: log.Bad - log.BadTail + more.Bad, BadTail: more.BadTail, DatesOnly: log.DatesOnly && (more.DatesOnly || more.Rows == 0),
	}
}

// hasOnlyGrown reports whether a log's new rows have nothing to do with any other log.
func (c *scan) hasOnlyGrown(ctx context.Context, l *look, log *ledger.Log) (bool, error) {
	content, own := l.Content, (*ledger.Log)(nil)
	others := c.census.having(l.Hits...)
	if log.Rows < smallLog {
		content, own, others = extend(log.Content, content), log, c.census.having(append(l.Hits, log.First)...)
	}
	others = slices.DeleteFunc(others, func(other *ledger.Log) bool { return other.ID == log.ID || own == nil && other.First == log.First })
	if len(others) == 0 || l.Rows == 0 {
		return true, nil
	}
	v, err := c.classify(ctx, l, content, others, own, nil)
	return v.conflict == 0 && v.copyOf == nil && !slices.ContainsFunc(v.replaces, func(other *ledger.Log) bool { return other.ID != log.ID }), err
}

// settleRows takes a file that has been read from its start.
func (c *scan) settleRows(ctx context.Context, l *look, begun *ledger.Log) (err error) {
	var v verdict
	if l.Rows > 0 {
		if v, err = c.classify(ctx, l, l.Content, slices.Concat(c.census.having(l.Hits...), c.census.logs(l.origins), c.census.mayHold(l.Content)), begun, l.holder); err != nil {
			return err
		}
	}
	switch {
	case v.copyOf != nil:
		c.rejects.drop(v.replaces)
		c.census.merge(v.replaces, v.copyOf.ID)
		c.record(l, v.copyOf, min(l.Rows, v.copyOf.Rows))
	case l.Rows == 0:
		c.quarantineBad(l)
	case v.conflict != 0 && l.Name != c.accepted:
		c.quarantineConflict(l, v)
	default:
		c.replace(l, v.replaces)
	}
	return nil
}

// classify gathers the facts for the function of that name. The logs begun and holder may be nil.
func (c *scan) classify(ctx context.Context, l *look, content ledger.Content, logs []*ledger.Log, begun, holder *ledger.Log) (_ verdict, err error) {
	var rivals []rival
	seen, family := map[int64]bool{}, rotation.Family(l.Name)
	for _, log := range append([]*ledger.Log{begun, holder}, logs...) {
		if log == nil || seen[log.ID] {
			continue
		}
		seen[log.ID] = true
		r := rival{Log: log, family: isOfFamily(log, family), hadName: holder != nil && log.ID == holder.ID, grew: log == begun}
		r.family = r.family || !c.CountsCopies && rotation.StandsIn(log.Name, l.Name)
		r.present, r.copied = c.census.isElsewhere(log.ID, l.Name)
		if r.present && !r.family {
			// A listing can see a log that moves under both of its names.
			if _, err := c.env.Store.Stat(ctx, c.census.whole[log.ID]); err != nil {
				return verdict{}, err
			}
			if c.CountsCopies || content.Rows < significant {
				continue
			}
		}
		if r.rows, err = c.segments.hashes(ctx, log.Extents); err != nil {
			return verdict{}, err
		}
		rivals = append(rivals, r)
	}
	if len(rivals) == 0 {
		return verdict{}, nil
	}
	f := suspect{hasTail: content.HasTail, isLater: 2*l.Later > l.Rows, countCopies: c.CountsCopies, wasRenamed: c.released[checksumOf(content)]}
	if f.rows, err = c.segments.hashes(ctx, content.Extents); err != nil {
		return verdict{}, err
	}
	if f.rows == nil { // its older rows are no longer kept, so it has to be read from its start
		return verdict{conflict: overlaps, against: []*ledger.Log{rivals[0].Log}}, nil
	}
	return classify(f, rivals), nil
}

// replace makes a file a log, in place of those that it has all rows of.
func (c *scan) replace(l *look, old []*ledger.Log) {
	var log ledger.Log
	var sequence int64
	if len(old) > 0 {
		log = *old[0]
		log.Heads, log.Families = slices.Clone(log.Heads), slices.Clone(log.Families)
		if len(old) == 1 && log.Sum == l.Sum && log.Rows == l.Rows {
			sequence = log.Extents[len(log.Extents)-1].Sequence // its rows are not new
		}
	} else {
		c.ledger.LastLog++
		log.ID = c.ledger.LastLog
	}
	for i := 0; len(old) > 1 && i < len(old); i++ {
		log.Heads = append(append(log.Heads, old[i].Heads...), old[i].First)
		log.Families = append(append(log.Families, old[i].Families...), rotation.Family(old[i].Name))
	}
	slices.Sort(log.Heads)
	slices.Sort(log.Families)
	log.Heads, log.Families = slices.Compact(log.Heads), slices.Compact(log.Families)
	log.Content, log.Format = c.stamped(l.Content, sequence), l.format
	c.rejects.drop(old)
	c.rejects.release(c.ledger.Files.Get(l.Name))
	log.Rejects = c.rejects.begin(l, log.ID)
	c.census.merge(old, log.ID)
	c.census.put(log, l.Name)
	c.record(l, &log, log.Rows)
}

// stamped gives content the Sequence of the next commit, unless it is given another.
func (c *scan) stamped(content ledger.Content, sequence int64) ledger.Content {
	for i := range content.Extents {
		content.Extents[i].Sequence = cmp.Or(sequence, c.ledger.Sequence+1)
	}
	return content
}

// record notes that a file has so many rows of a log, which may be nil.
func (c *scan) record(l *look, log *ledger.Log, rows int64) { c.putFile(l, log, rows, nil) }

func (c *scan) putFile(l *look, log *ledger.Log, rows int64, q *ledger.Quarantine) {
	file := ledger.File{Name: l.Name, Version: l.Version, Size: l.Size, Format: l.format, Rows: rows, Sampled: l.Sampled && q == nil, Quarantine: q}
	if log != nil {
		file.Log = log.ID
	}
	if q == nil {
		c.rejects.release(c.ledger.Files.Get(l.Name))
	}
	c.ledger.Files.Put(l.Name, file)
	c.census.add(&file)
	c.done[l.Name] = true
	delete(c.inDoubt, l.Name)
}

func (c *scan) quarantine(l *look, q ledger.Quarantine) {
	if l.holder != nil && c.census.whole[l.holder.ID] == l.Name {
		delete(c.census.whole, l.holder.ID)
	}
	q.Circumstances = cmp.Or(q.Circumstances, c.census.circumstances(q.Against, c.CountsCopies))
	q.Checksum, q.Bad = checksumOf(l.Content), l.Bad
	for _, extent := range l.Extents {
		for _, slot := range extent.Slots {
			q.Slots = append(q.Slots, slot.Unix)
		}
	}
	slices.Sort(q.Slots)
	if q.Slots = slices.Compact(q.Slots); q.Rejects == "" {
		c.rejects.release(c.ledger.Files.Get(l.Name))
	}
	c.hasQuarantine = true
	c.putFile(l, l.holder, 0, &q)
}

func checksumOf(content ledger.Content) (sum table.Checksum) {
	for _, extent := range content.Extents {
		for _, slot := range extent.Slots {
			sum.Add(slot.Checksum())
		}
	}
	return sum
}

func (c *scan) quarantineBad(l *look) {
	cause := fmt.Sprintf("%d of its %d rows are bad", l.Bad, l.Bad+l.Rows)
	c.quarantine(l, ledger.Quarantine{Cause: cause, Example: l.FirstBad, Rejects: c.rejects.begin(l, 0)})
}

func (c *scan) quarantineUnreadable(l *look) {
	// While a log is being compressed, the new file is cut. It is looked at again if the log goes.
	text, rank := view.TextName(l.Name)
	if file := c.ledger.Files.Get(text); rank > 0 && file != nil && c.census.whole[file.Log] == text &&
		(l.First == c.ledger.Logs.Get(file.Log).First || l.Rows == 0 && c.env.Now.Sub(l.info.ModTime) < time.Minute) {
		c.done[l.Name] = true
		c.ledger.Files.Delete(l.Name)
		return
	}
	c.quarantine(l, ledger.Quarantine{Cause: l.Fault})
}

func (c *scan) quarantineConflict(l *look, v verdict) {
	q := ledger.Quarantine{Replaceable: v.conflict != repeats}
	for _, log := range v.against {
		q.Against = append(q.Against, log.ID)
	}
	switch other := cmp.Or(c.census.whole[q.Against[0]], v.against[0].Name); v.conflict {
	case edited:
		q.Cause = "it has been edited, or its name has been used again for other rows of the same times"
	case overlaps:
		q.Cause = fmt.Sprintf("it has some of the rows of %s, and others", other)
	case repeats:
		q.Cause = "it repeats " + other
	}
	c.quarantine(l, q)
}
