package ingest

import (
	"fmt"
	"slices"
	"strings"

	"github.com/seqdav/seqdav/aggregator/ingest/ledger"
	"github.com/seqdav/seqdav/aggregator/plan"
	"github.com/seqdav/seqdav/codecs/table"
)

// A Fault is a file whose rows do not all count, or that lacks a field. As an error it may quote the file.
type Fault struct {
	plan.Gap
	File    string
	message string
}

func (f Fault) Error() string { return f.message }

// Faults returns those of all of a source's files, in order.
func Faults(s *Source) []Fault { return faultsOf(s, absentFields(s.ledger, s.format)) }

func faultsOf(s *Source, absentFields []absentField) (faults []Fault) {
	l := s.ledger
	for file := range l.Files.All {
		if file.Quarantine == nil {
			continue
		}
		fault := Fault{plan.Gap{Reason: describeQuarantine(file, false)}, file.Name, describeQuarantine(file, true)}
		for _, slot := range file.Quarantine.Slots {
			fault.Spans = append(fault.Spans, ledger.SlotSpan(slot))
		}
		for i := 0; file.Quarantine.Replaceable && i < len(file.Quarantine.Against); i++ {
			if log := l.Logs.Get(file.Quarantine.Against[i]); log != nil {
				fault.Spans = append(fault.Spans, spansOf(log)...)
			}
		}
		// What cannot be read may be of any time.
		fault.Unknown = len(file.Quarantine.Against) == 0
		faults = append(faults, fault)
	}
	for log := range l.Logs.All {
		if log.HasTooManyBad(s.MaxRejects) && log.Gone == 0 {
			reason := fmt.Sprintf("%d of the %d rows of %s are bad, which is more than max_rejects allows, and only the others count. Fix or remove the rows that %s lists",
				log.Bad, log.Bad+log.Rows, log.Name, log.Rejects)
			faults = append(faults, Fault{plan.Gap{Reason: reason, Spans: spansOf(log), Unknown: true}, log.Name, reason})
		}
	}
	for _, absent := range absentFields {
		message := fmt.Sprintf("no row of any log of %s has the field %s%s. Correct the column or its from, or name it in optional", s.Name, absent.Field, absent.Hint())
		faults = append(faults, Fault{File: absent.log, message: message})
	}
	slices.SortFunc(faults, func(a, b Fault) int { return strings.Compare(a.message, b.message) })
	return faults
}

func spansOf(log *ledger.Log) (spans []table.Span) {
	for _, extent := range log.Extents {
		for _, slot := range extent.Slots {
			spans = append(spans, ledger.SlotSpan(slot.Unix))
		}
	}
	return spans
}

func describeQuarantine(file *ledger.File, withExample bool) string {
	q := file.Quarantine
	cause, remedy := q.Cause, "Fix it, or run seqdav retract "+file.Name
	if withExample && q.Example != "" {
		cause += ", such as " + q.Example
	}
	switch {
	case q.Replaceable:
		remedy = "To count it in place of the old rows, run seqdav accept " + file.Name + ". To count both, give it a name of its own"
	case len(q.Against) > 0:
		remedy = "Remove either, or run seqdav retract " + file.Name + ". If both are meant, give the source copies: count"
	}
	return fmt.Sprintf("%s is quarantined: %s. %s", file.Name, cause, remedy)
}

// Totals counts a source's files that are there, and the good and bad rows of all of its logs.
func Totals(s *Source) (files int, good, bad int64) {
	for log := range s.ledger.Logs.All {
		good, bad = good+log.Rows, bad+log.Bad
	}
	for file := range s.ledger.Files.All {
		if file.Quarantine != nil {
			bad += file.Quarantine.Bad
		}
	}
	return s.ledger.Files.Len(), good, bad
}
