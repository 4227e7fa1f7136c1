package table

import (
	"fmt"
	"slices"
	"time"
)

// A Span is the time from From until just before To. Times are read off the clock of
// the configured zone and held as UTC, so every day has 24 hours.
type Span struct{ From, To time.Time }

// AllTime is wider than any period can be.
var AllTime = Span{time.Time{}, time.Date(9999, 1, 1, 0, 0, 0, 0, time.UTC)}

// Overlaps reports whether the two have a moment in common.
func (s Span) Overlaps(other Span) bool { return s.From.Before(other.To) && other.From.Before(s.To) }

// Holds reports whether t is in the Span.
func (s Span) Holds(t time.Time) bool { return !t.Before(s.From) && t.Before(s.To) }

// A Grain is the length of a dataset's periods.
type Grain struct {
	Name   string
	length time.Duration // zero if it has months
	months int
	layout string // of a partition's folder
}

const day = 24 * time.Hour

var grains = []Grain{
	{"15m", 15 * time.Minute, 0, "2006/01/02/15/04"},
	{"hour", time.Hour, 0, "2006/01/02/15"},
	{"day", day, 0, "2006/01/02"},
	{"week", 7 * day, 0, "2006/01/02"},
	{"month", 0, 1, "2006/01"},
	{"year", 0, 12, "2006"},
}

// FindGrain takes a Grain's Name.
func FindGrain(name string) (Grain, error) {
	i := slices.IndexFunc(grains, func(g Grain) bool { return g.Name == name })
	if i < 0 {
		return Grain{}, fmt.Errorf("%q is not 15m, hour, day, week, month or year", name)
	}
	return grains[i], nil
}

// Divides reports whether each period of whole is made of g's.
func (g Grain) Divides(whole Grain) bool {
	return g == whole || 0 < g.months && g.months < whole.months || g.length > 0 && g.length <= max(whole.length, day) && (whole.length == 0 || g.length < whole.length)
}

// Measures reports whether a duration is always a whole number of its periods.
func (g Grain) Measures(d time.Duration) bool { return d == 0 || g.length > 0 && d%g.length == 0 }

// IsPartOfDay reports whether a date alone does not tell a row's period.
func (g Grain) IsPartOfDay() bool { return g.length > 0 && g.length < day }

// Period returns the one that t is in.
func (g Grain) Period(t time.Time) Span {
	if g.length == 0 {
		start := time.Date(t.Year(), t.Month()-(t.Month()-1)%time.Month(g.months), 1, 0, 0, 0, 0, time.UTC)
		return Span{start, start.AddDate(0, g.months, 0)}
	}
	start := t.UTC().Truncate(g.length) // it counts from January 1 of the year 1, which was a Monday
	return Span{start, start.Add(g.length)}
}

// Folder returns that of a period, from its dataset's on.
func (g Grain) Folder(period Span) string { return period.From.Format(g.layout) }

// PeriodOf is the reverse of Folder.
func (g Grain) PeriodOf(folder string) (Span, bool) {
	start, err := time.Parse(g.layout, folder)
	period := g.Period(start)
	return period, err == nil && start.Equal(period.From)
}

// A ClockChange is the times that a zone's clocks skip or, if they go back, show twice.
type ClockChange struct {
	Span
	GoesBack bool
}

// Length returns how far the clocks move.
func (c ClockChange) Length() time.Duration { return c.To.Sub(c.From) }

// ClockChanges returns those that touch a Span, as far as rows can have such times.
func ClockChanges(span Span, zone *time.Location) (changes []ClockChange) {
	for t := span.From.Add(-2 * day).In(zone); ; {
		_, before := t.Zone()
		_, end := t.ZoneBounds()
		if end.IsZero() || end.After(span.To.Add(2*day)) || end.Year() >= 2100 {
			return changes
		}
		if !end.After(t) { // as on the last day of a leap year
			end = t.Add(day)
		}
		t = end
		_, after := t.Zone()
		change := ClockChange{Span{t.UTC().Add(time.Duration(min(before, after)) * time.Second), t.UTC().Add(time.Duration(max(before, after)) * time.Second)}, after < before}
		if before != after && change.From.Before(span.To) && !change.To.Before(span.From) {
			changes = append(changes, change)
		}
	}
}
