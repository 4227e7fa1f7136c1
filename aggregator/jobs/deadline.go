package jobs

import (
	"cmp"
	"time"

	"github.com/seqdav/seqdav/aggregator"
)

// Freshness says how a dataset stands with its deadline.
type Freshness struct {
	// CompleteAt is the start of the last job that left no row waiting for it, or zero.
	CompleteAt time.Time
	// Missed says why the deadline is missed, if it is.
	Missed string
}

// Freshness holds a dataset to its deadline in two ways, since either the jobs or the logs can stop.
func (q *Queue) Freshness(d aggregator.Status, now time.Time) (f Freshness) {
	q.mu.Lock()
	defer q.mu.Unlock()
	switch f.CompleteAt = q.history.completeAt[d.Name]; {
	case d.Deadline == 0:
	case now.Sub(cmp.Or(f.CompleteAt, q.opened)) > d.Deadline:
		f.Missed = "no job has brought it up to date in that time"
	case now.Sub(cmp.Or(d.NextEnds, q.opened)) > d.Deadline:
		f.Missed = "there are no rows for the last period that is due: logs may have stopped coming"
	}
	return f
}
