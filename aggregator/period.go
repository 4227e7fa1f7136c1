package aggregator

import (
	"fmt"
	"slices"
	"time"
)

// A grain is the length of a dataset's periods. Times are read off the clock of
// the configured zone and held as UTC, so every day has 24 hours.
type grain struct {
	name   string
	length time.Duration // zero for a month
	layout string        // of a partition's folder
}

const day = 24 * time.Hour

var grains = []grain{
	{"15m", 15 * time.Minute, "2006/01/02/15/04"},
	{"hour", time.Hour, "2006/01/02/15"},
	{"day", day, "2006/01/02"},
	{"week", 7 * day, "2006/01/02"},
	{"month", 0, "2006/01"},
}

func findGrain(name string) (grain, error) {
	i := slices.IndexFunc(grains, func(g grain) bool { return g.name == name })
	if i < 0 {
		return grain{}, fmt.Errorf("%q is not 15m, hour, day, week or month", name)
	}
	return grains[i], nil
}

// divides reports whether each period of whole is made of g's.
func (g grain) divides(whole grain) bool {
	return g == whole || g.length > 0 && g.length <= max(whole.length, day) && (whole.length == 0 || g.length < whole.length)
}

// period returns the one that t is in.
func (g grain) period(t time.Time) Span {
	if g.length == 0 {
		start := time.Date(t.Year(), t.Month(), 1, 0, 0, 0, 0, time.UTC)
		return Span{start, start.AddDate(0, 1, 0)}
	}
	start := t.UTC().Truncate(g.length) // it counts from January 1 of the year 1, which was a Monday
	return Span{start, start.Add(g.length)}
}

// periodOf takes a partition's folder, from its dataset's on.
func (g grain) periodOf(folder string) (Span, bool) {
	start, err := time.Parse(g.layout, folder)
	period := g.period(start)
	return period, err == nil && start.Equal(period.From)
}
