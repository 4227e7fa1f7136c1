package aggregator

import (
	"errors"
	"fmt"
	"time"

	"github.com/seqdav/seqdav/aggregator/parse"
	"github.com/seqdav/seqdav/aggregator/plan"
	"github.com/seqdav/seqdav/aggregator/spec"
	"github.com/seqdav/seqdav/codecs/table"
)

// Options narrows or widens a run. The zero value refreshes all that is stale.
type Options struct {
	// Datasets are the ones to build, along with those that they are built from.
	Datasets []string
	// DryRun says what is stale and leaves the store as it is.
	DryRun bool
	// From and To limit the run to the partitions that overlap that time. They
	// are written like a log's timestamps, and To is not included.
	From, To string
	// Rebuild builds the partitions in that time even if they are not stale.
	Rebuild bool
	// AcceptLoss builds them even if that leaves out rows that are lost.
	AcceptLoss bool
	// Progress, if set, is told how far the run has come. Its calls do not overlap.
	Progress func(Progress)
}

// Whole reports whether the run refreshes everything.
func (o Options) Whole() bool { return len(o.Datasets) == 0 && !o.DryRun && o.From == "" }

func (o Options) timeRange(zone *time.Location) (span table.Span, err error) {
	switch {
	case o.AcceptLoss && !o.Rebuild:
		return span, errors.New("accepting loss goes with a rebuild")
	case o.From == "" && o.To == "" && !o.Rebuild:
		return table.AllTime, nil
	case o.From == "" || o.To == "":
		return span, errors.New("give both ends of the time range: from and to")
	}
	const example = "is not a time like 2026-03-02 or 2026-03-02T05:00"
	if span.From, err = parse.Time(o.From, zone); err != nil {
		return span, fmt.Errorf("%q %s", o.From, example)
	}
	if span.To, err = parse.Time(o.To, zone); err != nil {
		return span, fmt.Errorf("%q %s", o.To, example)
	}
	if !span.From.Before(span.To) {
		return span, errors.New("the time range is empty: its end is not included, and must come after its start")
	}
	return span, nil
}

// A scope is what a run is to build. It plans the other datasets too, so that their states stay true.
type scope struct {
	Options
	selected    map[*spec.Dataset]bool
	request     plan.Request
	moreSources []*spec.Source // to read even if no dataset is built from them
}

func scopeOf(s *spec.Spec, opts Options) (sc scope, err error) {
	sc = scope{Options: opts, request: plan.Request{Rebuild: opts.Rebuild, AcceptLoss: opts.AcceptLoss}}
	if sc.request.Span, err = opts.timeRange(s.Zone); err == nil {
		sc.selected, err = s.Select(opts.Datasets)
	}
	return sc, err
}
