package aggregator

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/seqdav/seqdav/fs/reports"
)

// judge sets a partition's state, and whether it is due. An edit of the
// dataset's definition reaches the periods from restateFrom on.
func (r *run) judge(ctx context.Context, p *partition, restateFrom time.Time) error {
	if p.State() == reports.Held {
		p.state, p.reason = reports.Held, fmt.Sprintf("it was rolled back to revision %d", p.Current.CopyOf)
		return nil
	}
	for _, state := range []reports.State{reports.Failed, reports.Stale} {
		if i := slices.IndexFunc(p.upstream, func(u *partition) bool { return u.state == state }); i >= 0 {
			p.state, p.reason = state, "it waits for "+p.upstream[i].Dir
			return nil
		}
	}
	inRange := r.span.overlaps(p.period)
	stale := func(reason string) { p.state, p.reason, p.due = reports.Stale, reason, inRange }
	switch p.state = reports.Fresh; {
	case p.Current == nil && len(p.inputs) > 0:
		stale("it is new")
	case p.Current == nil:
	case p.total != p.Current.Input:
		loss, waiting, err := r.findLoss(ctx, p)
		if err != nil {
			return err
		}
		if loss == "" || inRange && r.AcceptLoss {
			stale(cmp.Or(waiting, loss, "its rows have changed"))
			break
		}
		p.state, p.reason, p.problem = reports.Frozen, loss, inRange && (waiting != "" || r.Rebuild)
		if waiting != "" {
			p.reason += "; " + waiting
		}
		if p.Damage != "" {
			p.reason, p.problem = p.reason+"; "+p.Damage, inRange
		}
	case p.Damage != "":
		stale(p.Damage)
	case inRange && r.Rebuild:
		stale("a rebuild was asked for")
	case p.Current.Definition != p.of.definition && p.Current.Definition != p.of.otherDefinition:
		const edited = "its SQL, its source's columns or a lookup has changed"
		if p.period.From.Before(restateFrom) {
			p.state, p.reason = reports.Outdated, edited
		} else {
			stale(edited)
		}
	}
	return nil
}

// findLoss says which rows would be lost by building p now, if any, and what calls for a build.
func (r *run) findLoss(ctx context.Context, p *partition) (loss, waiting string, err error) {
	retracted := r.retractedFrom(p)
	if len(p.inputs) == 0 && len(retracted) == 0 && !r.findsAllLost {
		return "all that it was built from is gone", "", nil // as is usual for old ones, so this has to be quick
	}
	before, err := r.catalog.Inputs(ctx, p.Partition)
	if err != nil {
		return "", "", err
	}
	m := matching{before: before, now: slices.Clone(p.inputs)}
	byName, byFirstRow := func(in reports.Input) string { return in.Name }, func(in reports.Input) string { return fmt.Sprint(in.FirstRow) }
	if m.pair(func(in reports.Input) string { return fmt.Sprint(in.Tally) }, anyCount); len(m.now) > 0 {
		waiting = "it lacks new or changed rows of " + m.now[0].Name
	}
	if p.of.source == nil {
		m.pair(byName, anyCount) // whether that may shrink was decided when it was built
	} else {
		m.pair(func(in reports.Input) string { return fmt.Sprint(in.FirstRow, in.Name) }, noFewer)
		m.pair(func(in reports.Input) string { return fmt.Sprint(in.FirstRow, in.Log) }, noFewer)
		others, unpaired := m.now, len(m.before)
		m.now = retracted
		if m.pair(byFirstRow, anyCount); len(m.before) < unpaired {
			waiting = "it still has the rows of a retracted log"
		}
		m.now = others
		m.pair(byName, noFewer)
	}
	if p.lost = m.before; len(p.lost) == 0 {
		return "", waiting, nil
	}
	return fmt.Sprintf("%s gave it %d rows, and is gone or gives fewer", p.lost[0].Name, p.lost[0].Rows), waiting, nil
}

// A matching holds the inputs of a revision, and of its partition now, that have no partner yet.
type matching struct{ before, now []reports.Input }

func anyCount(_, _ reports.Input) bool       { return true }
func noFewer(before, now reports.Input) bool { return now.Rows >= before.Rows }

// pair removes the inputs that have the same key and fit, one for one.
func (m *matching) pair(key func(reports.Input) string, fits func(before, now reports.Input) bool) {
	candidates := map[string][]reports.Input{}
	for _, now := range m.now {
		candidates[key(now)] = append(candidates[key(now)], now)
	}
	paired := map[string]bool{}
	m.before = slices.DeleteFunc(m.before, func(before reports.Input) bool {
		for _, now := range candidates[key(before)] {
			if !paired[now.Name] && fits(before, now) {
				paired[now.Name] = true
				return true
			}
		}
		return false
	})
	m.now = slices.DeleteFunc(m.now, func(now reports.Input) bool { return paired[now.Name] })
}
