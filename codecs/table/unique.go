package table

import "time"

// Unique drops a row if an earlier one has its Key, and is no more than Within before it. A row with NULL in its Key is never dropped.
type Unique struct {
	Key    []string      `json:"key"`
	Within time.Duration `json:"within_ns"`
}

// Lookback returns how long before a Span the rows can lie that make any of its own a repeat. It is whole 15m periods.
func (u *Unique) Lookback(span Span, zone *time.Location) time.Duration {
	if u == nil {
		return 0
	}
	lookback := u.Within
	for _, change := range ClockChanges(Span{span.From.Add(-u.Within), span.To}, zone) {
		lookback = max(lookback, u.Within+change.Length())
	}
	return (lookback + grains[0].length - 1).Truncate(grains[0].length)
}

// Reach returns a Span, and the time before it that its Lookback covers.
func (u *Unique) Reach(span Span, zone *time.Location) Span {
	return Span{span.From.Add(-u.Lookback(span, zone)), span.To}
}
