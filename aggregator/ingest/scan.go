package ingest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/seqdav/seqdav/aggregator/columns"
	"github.com/seqdav/seqdav/aggregator/ingest/ledger"
	"github.com/seqdav/seqdav/aggregator/ingest/reader"
	"github.com/seqdav/seqdav/codecs/table"
	"github.com/seqdav/seqdav/fs"
)

// mostRounds is how often a scan goes on when files move while they are read, or one verdict changes another.
const mostRounds = 10

// checkRate is how many bytes a second, on average, may be spent on checking a log whole that has grown.
const checkRate = 2 << 20

// ScanOptions say how to scan.
type ScanOptions struct {
	Reader Reader
	// Step is told how many files are to be read, and returns what to call for each. It may be nil.
	Step func(files int) func()
	// Wanted are the times whose rows must be in segments afterwards, as far as their logs are there.
	Wanted []table.Span

	accepted string // the file that is in conflict with nothing
}

// A scan is one look at a source's files.
type scan struct {
	*Source
	ScanOptions
	listing
	census        *census
	hasQuarantine bool

	done     map[string]bool         // the files that have been settled
	inDoubt  map[string]bool         // those that have to be read from their start
	released map[table.Checksum]bool // the rows of quarantined files that have left their names
}

// A look is a file that has to be read.
type look struct {
	reader.Request
	reader.Result
	info    fs.Info
	format  int
	holder  *ledger.Log // the one that had its name
	origins []int64     // the logs that have its first row
}

// Scan brings the ledger up to date with the files. After an error, the Source must not be committed.
func (s *Source) Scan(ctx context.Context, opts ScanOptions) (err error) {
	c := &scan{Source: s, ScanOptions: opts, done: map[string]bool{}, inDoubt: map[string]bool{}, released: map[table.Checksum]bool{}}
	moved := fs.ErrChanged
	for range mostRounds {
		if moved != nil {
			if c.listing, err = discover(ctx, s.env.Store, s.Source); err != nil {
				return err
			}
		}
		looks, isFirstLook := c.compare()
		if len(looks) > 0 {
			if err := c.read(ctx, looks); err != nil {
				return err
			}
			if moved, err = c.settleAll(ctx, looks); err != nil {
				return err
			}
		}
		// With no verdict that could hang on another, the census is as a new one would be.
		if len(looks) == 0 || isFirstLook && !c.hasQuarantine && !slices.ContainsFunc(looks, func(l *look) bool { return !c.done[l.Name] || l.Err != nil }) {
			c.census.noteGone(s.env.Now)
			return s.segments.prune(ctx)
		}
	}
	return cmp.Or(moved, fs.ErrChanged)
}

// compare takes a census of the files that are as the ledger has them, and returns the others.
// It also reports whether none of those is in the census.
func (c *scan) compare() (looks []*look, isFirstLook bool) {
	c.census = newCensus(c.ledger)
	var same []*ledger.File
	var changed []fs.Info
	listed := 0
	for _, info := range c.files {
		record := c.ledger.Files.Get(info.Name)
		if record != nil {
			listed++
		}
		if _, format := c.file(info.Name, "", 0); record != nil && (c.done[info.Name] || record.Version == info.Version && record.Format == format) {
			same = append(same, record)
			c.census.add(record)
		} else if !c.done[info.Name] {
			changed = append(changed, *info)
		}
	}
	if listed < c.ledger.Files.Len() {
		c.forgetVanished()
	}
	isFirstLook = true
	for _, record := range same {
		if c.hasQuarantine = c.hasQuarantine || record.Quarantine != nil; c.needsAnotherLook(record) {
			isFirstLook = false
			changed = append(changed, fs.Info{Name: record.Name, Version: record.Version, Size: record.Size})
		}
	}
	for _, info := range changed {
		l := &look{info: info, holder: c.census.holder(info.Name)}
		l.File, l.format = c.file(info.Name, info.Version, info.Size)
		looks = append(looks, l)
	}
	return looks, isFirstLook
}

func (c *scan) forgetVanished() {
	listed := make(map[string]bool, len(c.files))
	for _, info := range c.files {
		listed[info.Name] = true
	}
	for record := range c.ledger.Files.All {
		if !listed[record.Name] {
			if record.Quarantine != nil {
				c.released[record.Quarantine.Checksum] = true
			}
			c.rejects.release(record)
			c.ledger.Files.Delete(record.Name)
		}
	}
}

// needsAnotherLook takes a file that has not changed.
func (c *scan) needsAnotherLook(record *ledger.File) bool {
	switch q := record.Quarantine; {
	case q != nil && c.IsTable():
		return !c.done[record.Name] && q.Circumstances != ""
	case q != nil:
		return q.Circumstances != c.census.circumstances(q.Against, c.CountsCopies)
	case c.done[record.Name] || !record.Sampled && len(c.Wanted) == 0:
		return false
	}
	log := c.ledger.Logs.Get(record.Log)
	if log == nil || c.census.whole[log.ID] != record.Name {
		return false
	}
	// It has stopped growing, so it is time to check all of it.
	isDue := record.Sampled && (c.env.Now.UnixNano()-log.Checked)/1e9 >= record.Size/checkRate
	return isDue || c.isWanted(log)
}

// isWanted reports whether a log has to be read again, because its segments are gone.
func (c *scan) isWanted(log *ledger.Log) bool {
	return len(c.Wanted) > 0 && !c.IsTable() && slices.ContainsFunc(log.Extents, func(e ledger.Extent) bool {
		return !c.segments.holds(e) && touches(e, c.Wanted)
	})
}

func touches(e ledger.Extent, spans []table.Span) bool {
	return slices.ContainsFunc(e.Slots, func(slot ledger.Slot) bool { return slices.ContainsFunc(spans, ledger.SlotSpan(slot.Unix).Overlaps) })
}

// read sets the Result of each look.
func (c *scan) read(ctx context.Context, looks []*look) error {
	job := reader.Job{Now: c.env.Now}
	if !c.IsTable() {
		firsts, err := c.probe(ctx, looks)
		if err != nil {
			return err
		}
		job.Anchors = c.census.anchors(firsts)
		for i, l := range looks {
			l.Candidates = c.candidates(l, firsts[i])
			if l.holder != nil {
				l.After = l.holder.Newest
			}
		}
	}
	for _, l := range looks {
		job.Requests = append(job.Requests, l.Request)
	}
	step := func() {}
	if c.Step != nil {
		step = c.Step(len(looks))
	}
	batch, err := c.Reader.Read(ctx, job, step)
	for i, result := range batch.Results {
		looks[i].Result = result
		c.rejects.adopt(result.Rejects)
	}
	c.segments.stage(batch.Staged, looks[0].format)
	return err
}

// probe returns the hash of each file's first row, by which a log is found under a new name.
func (c *scan) probe(ctx context.Context, looks []*look) ([]uint64, error) {
	firsts := make([]uint64, len(looks))
	return firsts, fs.InParallel(ctx, 2*c.env.Cores, len(looks), func(i int) error {
		stored, err := c.env.Store.Open(fs.Incidental(ctx), looks[i].Name)
		if err == nil {
			defer stored.Close()
			firsts[i], err = reader.Probe(ctx, looks[i].File, stored)
		}
		if hasMoved(err) || errors.Is(err, fs.ErrStillOpen) || columns.IsUnreadable(err) {
			return nil // the reading finds that too
		}
		return err
	})
}

// mostCandidates is how many logs that begin with the same row a file's bytes are compared with.
const mostCandidates = 3

func (c *scan) candidates(l *look, first uint64) (candidates []reader.Candidate) {
	record := c.ledger.Files.Get(l.Name)
	isSame := record != nil && record.Version == l.info.Version
	for _, log := range c.census.mayBegin(l.Name, first, l.holder, mostCandidates) {
		isOwn := log == l.holder
		candidate := reader.Candidate{Log: log.ID, Cursor: log.Cursor, Again: log.Format != l.format || c.isWanted(log) || c.inDoubt[l.Name]}
		if isOwn && isSame && record.Sampled {
			candidate.Cursor.Sample = 0
		} else if isOwn && isSame && record.Rows == log.Rows && candidate.Again {
			candidate.Version = record.Version
		}
		if isOwn || !c.inDoubt[l.Name] {
			candidates = append(candidates, candidate)
		}
	}
	return candidates
}

// settleAll records what each file is. It also returns an error of one that has moved, if any has.
func (c *scan) settleAll(ctx context.Context, looks []*look) (moved, _ error) {
	var read []*look
	for _, l := range looks {
		switch {
		case errors.Is(l.Err, fs.ErrStillOpen): // its new rows come when it is closed
			c.done[l.Name] = true
		case hasMoved(l.Err):
			moved = fmt.Errorf("%s: %w", l.Name, fs.ErrChanged)
		case l.Err != nil:
			return nil, l.Err
		default:
			read = append(read, l)
		}
	}
	if c.IsTable() {
		if moved == nil {
			settleTable(c, read)
		}
		return moved, nil
	}
	origins, err := findOrigins(ctx, c.segments, read)
	if hasMoved(err) {
		return err, nil
	} else if err != nil {
		return nil, err
	}
	slices.SortStableFunc(read, compareLooks)
	for _, l := range read {
		if l.origins = origins[l.First]; l.Log == 0 && moved != nil {
			break // it may be the one that has moved
		}
		if err := c.settle(ctx, l); hasMoved(err) {
			moved = err
		} else if err != nil {
			return nil, err
		}
	}
	return moved, nil
}

// compareLooks puts first the logs that go on, longest first. The other files come shortest
// first, so that each can be found in those after it, and last those whose names have been used.
func compareLooks(a, b *look) int {
	rank := func(l *look) int {
		switch {
		case l.Log != 0 && l.holder != nil && l.holder.ID == l.Log:
			return 0
		case l.Log != 0:
			return 1
		case l.holder == nil:
			return 2
		}
		return 3
	}
	if a.Log != 0 && b.Log != 0 {
		return cmp.Or(rank(a)-rank(b), cmp.Compare(b.Cursor.Size, a.Cursor.Size))
	}
	return cmp.Or(rank(a)-rank(b), cmp.Compare(a.Rows, b.Rows), a.info.ModTime.Compare(b.info.ModTime))
}
