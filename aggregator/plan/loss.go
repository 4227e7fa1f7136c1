package plan

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/seqdav/seqdav/fs/catalog"
)

// trusts reports whether the ledgers are known to have had all rows that a partition's revision was built from.
// Rows leave a ledger only on request, so any change since is meant.
func (j *judge) trusts(p *Partition) bool {
	// A ledger that had never been committed gave no rows, and has another ID each time.
	lacksNone := len(p.Current.Ledgers) > 0 && !slices.ContainsFunc(p.Current.Ledgers, func(v catalog.LedgerVersion) bool {
		return v.Sequence > 0 && !slices.ContainsFunc(j.Sources, func(s *Source) bool { return s.Ledger.ID == v.ID })
	})
	return !slices.ContainsFunc(j.Sources, func(s *Source) bool {
		isNamed := slices.ContainsFunc(p.Current.Ledgers, func(v catalog.LedgerVersion) bool { return v.ID == s.Ledger.ID })
		if (isNamed || lacksNone) && !j.isLedgerBehind(p) {
			return false
		}
		_, isVouched := slices.BinarySearch(s.Vouched, p.Current.Input.Digest)
		return !isVouched
	})
}

// isLedgerBehind reports whether a ledger is, or has been, older than the revision.
func (j *judge) isLedgerBehind(p *Partition) bool {
	return p.Partition.Status.LedgerBehind || slices.ContainsFunc(j.Sources, func(s *Source) bool {
		return slices.ContainsFunc(p.Current.Ledgers, func(v catalog.LedgerVersion) bool { return v.ID == s.Ledger.ID && v.Sequence > s.Committed })
	})
}

// retractedFrom returns stand-ins for the logs that have been taken out since the partition's revision.
// Those of one Retraction have the same name, so that it excuses only one.
func (j *judge) retractedFrom(p *Partition, is func(*catalog.Retraction) bool) (inputs []catalog.Input) {
	for _, retraction := range j.Retractions {
		if retraction.Number <= p.Current.Retractions || len(j.Sources) == 0 || !is(retraction) {
			continue
		}
		for _, mark := range retraction.Marks {
			if slices.ContainsFunc(j.Sources, func(s *Source) bool { return p.Reach(s.Name, j.Dataset.Zone).Holds(mark.Time) }) {
				inputs = append(inputs, catalog.Input{Name: strconv.Itoa(retraction.Number), FirstRow: mark.FirstRow})
			}
		}
	}
	return inputs
}

// isReplaced reports whether a file has been accepted since. With only its header corrected, it has the checksum of the old one.
func (j *judge) isReplaced(p *Partition) bool {
	return j.retractedFrom(p, func(r *catalog.Retraction) bool {
		return r.Accepted && slices.ContainsFunc(j.Sources, func(s *Source) bool { return len(r.Logs[s.Name]) > 0 })
	}) != nil
}

// findLoss says which rows of its revision a partition would lose by being built now, if any, and what calls for a build.
func (j *judge) findLoss(p *Partition) (loss, waiting string) {
	if len(j.Sources) > 0 && j.trusts(p) {
		return j.findLostReport(p)
	}
	retracted := j.retractedFrom(p, func(*catalog.Retraction) bool { return true })
	switch _, hasInput := p.total(); {
	case !hasInput && retracted == nil:
		return "all that it was built from is gone", "" // as is usual for old ones, so this has to be quick
	case len(p.Current.Ledgers) > 0:
		return "the ledger that it was built from has been lost or replaced", "its logs give other rows"
	}
	m := matching{before: slices.Clone(j.builtFrom(p)), now: j.inputs(p)}
	if len(j.Sources) > 0 {
		m.now = j.Sources[0].Logs(p.Period)
	}
	if m.pair(func(in catalog.Input) string { return fmt.Sprint(in.Checksum) }, anyCount); len(m.now) > 0 {
		waiting = "it lacks new or changed rows of " + m.now[0].Name
	}
	if len(j.Sources) == 0 {
		m.pair(func(in catalog.Input) string { return in.Name }, anyCount) // whether that may shrink was decided when it was built
	} else if m.pairLogs(retracted) {
		waiting = "it still has the rows of a retracted log"
	}
	if len(m.before) == 0 || len(j.Sources) > 0 && catalog.Total(m.before) == catalog.Total(m.now) { // they were joined
		return "", waiting
	}
	return fmt.Sprintf("%s gave it %d rows, and is gone, gives fewer, or is a copy", m.before[0].Name, m.before[0].Rows), waiting
}

func (j *judge) builtFrom(p *Partition) []catalog.Input {
	before, known := j.BuiltFrom[p.Dir]
	if !known {
		j.plan.NeedsBuiltFrom = append(j.plan.NeedsBuiltFrom, p.Partition)
	}
	return before
}

// findLostReport is findLoss for the other datasets of one that has sources too.
func (j *judge) findLostReport(p *Partition) (loss, waiting string) {
	if len(j.Upstream) == 0 {
		return "", ""
	}
	m := matching{before: slices.Clone(j.builtFrom(p)), now: j.inputs(p)}
	if m.pair(func(in catalog.Input) string { return fmt.Sprint(in.Name, in.Checksum) }, anyCount); len(m.now) > 0 {
		waiting = "it lacks new or changed rows of " + m.now[0].Name
	}
	m.pair(func(in catalog.Input) string { return in.Name }, anyCount)
	for _, input := range m.before {
		if slices.ContainsFunc(j.Upstream, func(u *Plan) bool { return strings.HasPrefix(input.Name, u.Dataset.Dir+"/") }) {
			return fmt.Sprintf("%s gave it %d rows, and is gone", input.Name, input.Rows), waiting
		}
	}
	return "", ""
}

// A matching holds the inputs of a revision, and of its partition now, that have no partner yet.
type matching struct{ before, now []catalog.Input }

func anyCount(_, _ catalog.Input) bool      { return true }
func isMore(before, now catalog.Input) bool { return now.Rows > before.Rows }

// pairLogs finds the logs of a manifest of format 1 that have grown or been retracted, and reports whether any was retracted.
func (m *matching) pairLogs(retracted []catalog.Input) bool {
	m.pair(func(in catalog.Input) string { return fmt.Sprint(in.FirstRow, in.Log) }, isMore)
	others, unpaired := m.now, len(m.before)
	m.now = retracted
	m.pair(func(in catalog.Input) string { return fmt.Sprint(in.FirstRow) }, anyCount)
	m.now = others
	return len(m.before) < unpaired
}

// pair removes the inputs that have the same key and fit, one for one.
func (m *matching) pair(key func(catalog.Input) string, fits func(before, now catalog.Input) bool) {
	candidates := map[string][]catalog.Input{}
	for _, now := range m.now {
		candidates[key(now)] = append(candidates[key(now)], now)
	}
	identity := func(in catalog.Input) string { return in.Name + "\x00" + in.Version }
	paired := map[string]bool{}
	m.before = slices.DeleteFunc(m.before, func(before catalog.Input) bool {
		for _, now := range candidates[key(before)] {
			if !paired[identity(now)] && fits(before, now) {
				paired[identity(now)] = true
				return true
			}
		}
		return false
	})
	m.now = slices.DeleteFunc(m.now, func(now catalog.Input) bool { return paired[identity(now)] })
}
