package aggregator

import (
	"fmt"
	"slices"
	"sync"

	"github.com/seqdav/seqdav/fs/reports"
)

// Counts are a run's figures.
type Counts struct {
	// Logs, Rows and BadRows count all that the sources hold, not only what is new.
	Logs          int
	Rows, BadRows int64
	// Written counts revisions, and Grown those of them that were made by adding new logs to the last.
	Written, Grown int
}

// Progress says how much of its present step a run has done.
type Progress struct {
	Step        string
	Done, Total int
	Counts
}

// A Result says what a run found and did.
type Result struct {
	Counts
	// Datasets is empty if the run did not come to its end.
	Datasets []DatasetResult
	// Counted is set, by stored name, by a whole run in which every dataset was looked at.
	Counted map[string]CountedLog
}

// A DatasetResult says how a dataset stands after a run.
type DatasetResult struct {
	Name           string
	Failed         bool // none of it could be looked at
	Written, Fresh int  // Fresh does not include Written
	NotFresh       []PartitionResult
	// Complete is set if no row that was there when the run began waits for it.
	Complete bool
}

// A PartitionResult says why a partition is not fresh.
type PartitionResult struct {
	Dir    string
	State  reports.State
	Reason string
}

// A tracker counts what a run does, and collects what goes wrong.
type tracker struct {
	report   func(Progress)
	mu       sync.Mutex
	progress Progress
	problems []error
}

func (t *tracker) update(change func(*Progress)) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if change(&t.progress); t.report != nil {
		t.report(t.progress)
	}
}

// beginStep returns what to call when one more of total is done.
func (t *tracker) beginStep(step string, total int) (advance func()) {
	if total > 0 {
		t.update(func(p *Progress) { p.Step, p.Done, p.Total = step, 0, total })
	}
	return func() { t.update(func(p *Progress) { p.Done++ }) }
}

func (t *tracker) addWritten() { t.update(func(p *Progress) { p.Written++ }) }

func (t *tracker) addGrown() { t.update(func(p *Progress) { p.Grown++ }) }

func (t *tracker) addProblem(err error) {
	if err != nil {
		t.problems = append(t.problems, err)
	}
}

func (t *tracker) addLog(log *logFile) {
	t.progress.Logs++
	if log.summary != nil {
		t.progress.BadRows += log.summary.Bad
	}
	if log.heldOut != nil {
		t.addProblem(fmt.Errorf("%s is held out until it is mended or retracted: %w", log.Name, log.heldOut))
		return
	}
	t.progress.Rows += log.summary.Good.Rows
}

// mostProblems is how many of a dataset's partitions are named in an error.
const mostProblems = 5

func (t *tracker) resultOf(d *dataset) DatasetResult {
	result := DatasetResult{Name: d.name, Failed: d.failed(), Complete: d.isComplete()}
	if d.failed() {
		t.addProblem(fmt.Errorf("%s was not refreshed: %w", d.name, d.err))
		return result
	}
	var problems []error
	for _, p := range d.partitions {
		switch {
		case p.written:
			result.Written++
		case p.state != reports.Fresh:
			result.NotFresh = append(result.NotFresh, PartitionResult{p.Dir, p.state, p.reason})
		case p.Current != nil:
			result.Fresh++
		}
		if p.problem && p.state == reports.Frozen {
			problems = append(problems, fmt.Errorf("%s is frozen: %s. Restore or retract what is gone, or rebuild with --accept-loss", p.Dir, p.reason))
		} else if p.problem {
			problems = append(problems, fmt.Errorf("%s could not be built: %s", p.Dir, p.reason))
		}
	}
	if len(problems) > mostProblems {
		problems = append(problems[:mostProblems], fmt.Errorf("%d more partitions of %s are frozen or failed: see their _STATUS files", len(problems)-mostProblems, d.name))
	}
	t.problems = append(t.problems, problems...)
	return result
}

func (d *dataset) isComplete() bool {
	return !d.failed() && (d.source == nil || len(d.source.heldOut) == 0) && !slices.ContainsFunc(d.partitions, (*partition).isBehind) &&
		!slices.ContainsFunc(d.upstream, func(upstream *dataset) bool { return !upstream.isComplete() })
}
