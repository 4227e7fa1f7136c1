package aggregator

import (
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/seqdav/seqdav/aggregator/engine"
	"github.com/seqdav/seqdav/aggregator/ingest"
	"github.com/seqdav/seqdav/aggregator/parse"
	"github.com/seqdav/seqdav/aggregator/plan"
	"github.com/seqdav/seqdav/fs/catalog"
)

// Counts are a run's figures.
type Counts struct {
	// Logs counts the files of the sources. Rows and BadRows count all that they have given, not only what is new.
	Logs          int
	Rows, BadRows int64
	Written       int // revisions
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
	// Paths counts the revisions that were computed in each way. Fallbacks says, by partition, why a quicker way was tried in vain.
	Paths     map[engine.Path]int
	Fallbacks map[string]string
	// Datasets is empty if the run did not come to its end.
	Datasets []DatasetResult
	// Counted is set by a whole run. It takes a stored name.
	Counted func(name string) (CountedLog, bool)

	plans plans
}

// A DatasetResult says how a dataset stands after a run.
type DatasetResult struct {
	Name           string
	Failed         bool // none of it could be built
	Written, Fresh int  // Fresh does not include Written
	NotFresh       []PartitionResult
	// Complete is set if no row that was there when the run began waits for it.
	Complete bool
}

// A PartitionResult says why a partition is not fresh.
type PartitionResult struct {
	Dir string
	catalog.Status
}

// A tracker counts what a run does. It is safe for concurrent use.
type tracker struct {
	report    func(Progress)
	mu        sync.Mutex
	progress  Progress
	paths     map[engine.Path]int
	fallbacks map[string]string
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
	t.update(func(p *Progress) { p.Step, p.Done, p.Total = step, 0, total })
	return func() { t.update(func(p *Progress) { p.Done++ }) }
}

func (t *tracker) addWritten(partition string, method engine.Method) {
	t.update(func(p *Progress) {
		if p.Written++; t.paths == nil {
			t.paths, t.fallbacks = map[engine.Path]int{}, map[string]string{}
		}
		if t.paths[method.Path]++; method.Fallback != "" {
			t.fallbacks[partition] = method.Fallback
		}
	})
}

func (t *tracker) countRows(f *facts) {
	for _, s := range f.sources {
		if s.err == nil && s.scan.Reader != nil {
			files, good, bad := ingest.Totals(s.Source)
			t.progress.Logs, t.progress.Rows, t.progress.BadRows = t.progress.Logs+files, t.progress.Rows+good, t.progress.BadRows+bad
		}
	}
}

// result also returns all that the selected datasets and their sources have wrong.
func (t *tracker) result(f *facts, all plans) (Result, error) {
	result := Result{Counts: t.progress.Counts, Paths: t.paths, Fallbacks: t.fallbacks, plans: all}
	var problems []error
	for _, s := range f.w.spec.Sources {
		if opened := f.sources[s]; opened != nil && opened.err == nil && opened.scan.Reader != nil {
			for _, fault := range opened.rows.Faults {
				problems = append(problems, fault)
			}
		}
	}
	for _, d := range f.w.spec.Datasets {
		if f.scope.selected[d] {
			result.Datasets, problems = append(result.Datasets, resultOf(all[d])), append(problems, problemsOf(all[d])...)
		}
	}
	return result, errors.Join(problems...)
}

func resultOf(dataset *plan.Plan) DatasetResult {
	result := DatasetResult{Name: dataset.Dataset.Name, Failed: dataset.Err != nil, Complete: dataset.IsComplete()}
	for _, p := range dataset.Partitions {
		if p.IsWritten {
			result.Written++
		}
		if p.Status.State != catalog.Fresh {
			result.NotFresh = append(result.NotFresh, PartitionResult{p.Dir, p.Status})
		} else if p.Current != nil && !p.IsWritten {
			result.Fresh++
		}
	}
	return result
}

// mostProblems is how many of a dataset's partitions are named in an error.
const mostProblems = 5

func problemsOf(dataset *plan.Plan) (problems []error) {
	name := dataset.Dataset.Name
	if dataset.Err != nil {
		return []error{fmt.Errorf("%s was not refreshed: %w", name, dataset.Err)}
	}
	for _, p := range dataset.Partitions {
		if p.FailsRun && p.Status.State == catalog.Frozen {
			problems = append(problems, fmt.Errorf("%s is frozen: %s", p.Dir, p.Status.Reason))
		} else if p.FailsRun {
			problems = append(problems, fmt.Errorf("%s could not be built: %s", p.Dir, p.Status.Reason))
		}
	}
	if len(problems) > mostProblems {
		problems = append(problems[:mostProblems], fmt.Errorf("%d more partitions of %s are frozen or failed: see its _partitions.tsv", len(problems)-mostProblems, name))
	}
	return problems
}

// A CountedLog is a file whose good rows are all in the published reports.
type CountedLog struct {
	Version string
	BadRows int64
	// Until is when the last partition that it has rows in ends.
	Until time.Time
}

func counted(f *facts, all plans, name string) (log CountedLog, ok bool) {
	for _, s := range f.w.spec.SourcesOf(name) {
		opened := f.sources[s]
		if opened == nil || opened.err != nil || opened.scan.Reader == nil {
			return log, false
		}
		file, isCounted := opened.rows.Counted(name)
		if !isCounted || ok && file.Version != log.Version {
			return log, false
		}
		log.Version, log.BadRows, ok = file.Version, max(log.BadRows, file.BadRows), true
		for d, dataset := range all {
			for i := 0; i < len(file.Times) && slices.Contains(d.Sources, s); i++ {
				// An outdated partition would need its logs for a rebuild, but it has their rows.
				in := dataset.In(file.Times[i])
				if dataset.Err != nil || len(in) == 0 || in[0].IsBehind || in[0].Current == nil {
					return log, false
				}
				if end := parse.Instant(in[0].Period.To, d.Zone); end.After(log.Until) {
					log.Until = end
				}
			}
		}
	}
	return log, ok
}
