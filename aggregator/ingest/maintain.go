package ingest

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/seqdav/seqdav/aggregator/ingest/ledger"
	"github.com/seqdav/seqdav/aggregator/parse"
	"github.com/seqdav/seqdav/codecs/table"
	"github.com/seqdav/seqdav/fs/catalog"
	"github.com/seqdav/seqdav/fs/view"
)

// Tidy removes the segments that are past the source's keep, or whose logs have expired, and merges small ones.
// It spares the rows of the times that are needed, such as those that wait for a build. Those of the times that are useful it spares from the keep alone.
func (s *Source) Tidy(ctx context.Context, needed, useful []table.Span) error {
	now, anyOld := s.env.Now.UnixNano(), len(s.env.Rules) > 0
	isOld := func(segment *ledger.Segment) bool { return segment == nil || now-segment.Read >= int64(s.Keep) }
	for segment := range s.ledger.Segments.All {
		anyOld = anyOld || isOld(segment)
	}
	if anyOld {
		s.segments.expire(func(log *ledger.Log, e ledger.Extent) bool {
			return (isOld(s.ledger.Segments.Get(e.Segment)) && !touches(e, useful) || s.hasExpired(log)) && !touches(e, needed)
		})
	}
	if err := s.segments.prune(ctx); err != nil {
		return err
	}
	return s.segments.compact(ctx)
}

// hasExpired reports whether a log is gone, and is as old as one that expire_after removes.
func (s *Source) hasExpired(log *ledger.Log) bool {
	if log.Gone == 0 {
		return false
	}
	after := view.Settings(s.env.Rules, log.Name).ExpireAfter
	return after > 0 && s.env.Now.Sub(parse.Instant(time.UnixMicro(log.Newest).UTC(), s.format.Zone)) >= after
}

// A Removal is what it takes to remove a log from a source.
type Removal struct {
	Logs  []int64
	Files []string // that have their rows, and so must go too
	Marks []catalog.Mark
}

func (s *Source) removalOf(logs []int64, files ...string) Removal {
	r := Removal{Files: files}
	for _, id := range logs {
		if log := s.ledger.Logs.Get(id); log != nil && !slices.Contains(r.Logs, id) {
			r.Logs = append(r.Logs, id)
			for _, extent := range log.Extents {
				for _, slot := range extent.Slots {
					r.Marks = append(r.Marks, markOf(slot))
				}
			}
		}
	}
	for file := range s.ledger.Files.All {
		if file.Rows > 0 && slices.Contains(r.Logs, file.Log) && !slices.Contains(r.Files, file.Name) {
			r.Files = append(r.Files, file.Name)
		}
	}
	return r
}

func markOf(slot ledger.Slot) catalog.Mark {
	return catalog.Mark{Time: ledger.SlotSpan(slot.Unix).From, FirstRow: slot.FirstRow}
}

// findFile returns the file of that name or else, of those whose text has it, the one that is served.
func (s *Source) findFile(name string) *ledger.File {
	text, _ := view.TextName(name)
	for _, stored := range append([]string{name}, view.StoredNames(text)...) {
		if file := s.ledger.Files.Get(stored); file != nil {
			return file
		}
	}
	return nil
}

// Retraction returns the Removal of the file called name or, if there is none, of the log that last had that name.
// Earlier is the last Retraction of the name, or nil: to repeat the command must not reach an older log.
func (s *Source) Retraction(name string, earlier *catalog.Retraction) (Removal, error) {
	if file := s.findFile(name); file != nil && file.Rows > 0 {
		return s.removalOf([]int64{file.Log}, file.Name), nil
	} else if file != nil {
		return s.removalOf(nil, file.Name), nil // none of its rows have counted
	}
	text, _ := view.TextName(name)
	var gone []int64
	for log := range s.ledger.Logs.All {
		last, _ := view.TextName(log.Name)
		isNamed := last == text && log.Gone != 0 && (earlier == nil || log.Gone > earlier.Made.UnixNano())
		isLeftOver := earlier != nil && slices.Contains(earlier.Logs[s.Name], log.ID) && slices.Contains(earlier.Marks, markOf(log.Extents[0].Slots[0]))
		if isNamed || isLeftOver {
			gone = append(gone, log.ID)
		}
	}
	if len(gone) > 1 {
		return Removal{}, fmt.Errorf("%d logs that are gone were called %s: restore the bad one first", len(gone), text)
	}
	return s.removalOf(gone), nil
}

// Acceptance returns the stored name of a file, and the Removal of what it is to replace. Both are empty if it replaces nothing.
func (s *Source) Acceptance(name string) (stored string, _ Removal, _ error) {
	file := s.findFile(name)
	var logs []int64
	switch {
	case file == nil:
	case file.Quarantine != nil && !file.Quarantine.Replaceable:
		return "", Removal{}, fmt.Errorf("it cannot take the place of a log: %s", describeQuarantine(file, true))
	case file.Quarantine != nil:
		logs = file.Quarantine.Against
	case s.ledger.Logs.Get(file.Log) != nil && s.ledger.Logs.Get(file.Log).Gone != 0: // it has been cut short, or emptied
		logs = []int64{file.Log}
	}
	if len(logs) == 0 {
		return "", Removal{}, nil
	}
	r := s.removalOf(logs)
	r.Files = slices.DeleteFunc(r.Files, func(other string) bool { return other == file.Name })
	return file.Name, r, nil
}

// Remove takes logs out of the ledger, once their files have been moved. The file that is accepted, if any, is read as a new log.
func (s *Source) Remove(ctx context.Context, r Removal, accepted string, opts ScanOptions) error {
	for _, id := range r.Logs {
		s.rejects.drop([]*ledger.Log{s.ledger.Logs.Get(id)})
		s.ledger.Logs.Delete(id)
	}
	s.ledger.Files.Delete(accepted)
	opts.accepted = accepted
	return s.Scan(ctx, opts)
}
