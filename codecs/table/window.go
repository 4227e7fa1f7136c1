package table

import (
	"slices"
	"time"
)

// SinceAll is the Since of a Window that has no beginning.
const SinceAll = "all"

// A Window is the rows of an input that a period sees. The zero Window is those of the period itself.
type Window struct {
	Lookback  time.Duration `json:"lookback_ns,omitempty"`
	Lookahead time.Duration `json:"lookahead_ns,omitempty"`
	// Since is SinceAll, or the name of a Grain from the start of whose period it sees.
	Since  string `json:"since,omitempty"`
	Unique Unique `json:"unique,omitzero"`
}

// Unique drops a row if an earlier one has its Key, and is no more than Within before it.
// A row with NULL in its Key is never dropped, and nor is any if there is no Key.
type Unique struct {
	Key    []string      `json:"key"`
	Within time.Duration `json:"within_ns"`
}

// IsWide reports whether it sees beyond the period.
func (w Window) IsWide() bool { return w.Lookback > 0 || w.Lookahead > 0 || w.Since != "" }

// Equal reports whether they see the same.
func (w Window) Equal(other Window) bool {
	return w.Lookback == other.Lookback && w.Lookahead == other.Lookahead && w.Since == other.Since &&
		w.Unique.Within == other.Unique.Within && slices.Equal(w.Unique.Key, other.Unique.Key)
}

// Span returns the time that a period sees.
func (w Window) Span(period Span) Span {
	return Span{w.since(period.From).From.Add(-w.Lookback), period.To.Add(w.Lookahead)}
}

// since returns the time in which the Window has the same start as at t.
func (w Window) since(t time.Time) Span {
	if w.Since == SinceAll {
		return AllTime
	}
	if w.Since == "" {
		return Span{t, t}
	}
	grain, _ := FindGrain(w.Since) // checked with the config
	return grain.Period(t)
}

// Reach returns a period's Span and, in whole 15m periods before that, the rows that can make a repeat of any in it.
func (w Window) Reach(period Span, zone *time.Location) Span {
	span := w.Span(period)
	if len(w.Unique.Key) == 0 || w.Since == SinceAll {
		return span
	}
	before := w.Unique.Within
	for _, change := range ClockChanges(Span{span.From.Add(-before), span.To}, zone) {
		before = max(before, w.Unique.Within+change.Length())
	}
	return Span{span.From.Add(-before).Truncate(grains[0].length), span.To}
}

// SeenFrom returns the time of the periods that some rows bear on.
func (w Window) SeenFrom(rows Span) Span {
	seen := Span{rows.From.Add(-w.Lookahead), rows.To.Add(w.Lookback + w.Unique.Within)}
	if w.Since != "" {
		seen.To = w.since(seen.To.Add(-time.Nanosecond)).To
	}
	return seen
}
