package ingest

import (
	"fmt"
	"slices"
	"strings"

	"github.com/seqdav/seqdav/aggregator/ingest/ledger"
	"github.com/seqdav/seqdav/aggregator/plan"
	"github.com/seqdav/seqdav/codecs/table"
)

// A Fault is a file whose rows do not all count. As an error it may quote the file.
type Fault struct {
	plan.Gap
	File    string
	message string
}

func (f Fault) Error() string { return f.message }

func faultsOf(l *ledger.Ledger) (faults []Fault) {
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
		if log.IsMostlyBad() && log.Gone == 0 {
			reason := fmt.Sprintf("%d of the %d rows of %s are bad, and only the others count. Fix or remove the rows that %s lists", log.Bad, log.Bad+log.Rows, log.Name, log.Rejects)
			faults = append(faults, Fault{plan.Gap{Reason: reason, Unknown: true}, log.Name, reason})
		}
	}
	slices.SortFunc(faults, func(a, b Fault) int { return strings.Compare(a.Reason, b.Reason) })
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
