package aggregator

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/seqdav/seqdav/aggregator/engine"
	"github.com/seqdav/seqdav/aggregator/plan"
	"github.com/seqdav/seqdav/aggregator/spec"
	"github.com/seqdav/seqdav/codecs/table"
	"github.com/seqdav/seqdav/fs"
	"github.com/seqdav/seqdav/fs/catalog"
)

// A task is a partition that is due, with all that it takes to build and publish it.
type task struct {
	*plan.Partition
	dataset    *spec.Dataset
	definition *definition
	engine     spec.Address
	build      engine.Build
	manifest   catalog.Manifest
	fallback   string // why it cannot be merged, if that was planned
	err        error  // why it cannot be built
}

// buildStage builds what is due of datasets that do not depend on each other, on all of their engines at once.
func buildStage(ctx context.Context, f *facts, stage []*plan.Plan, t *tracker) {
	tasks, names := tasksOf(f, stage)
	if len(tasks) == 0 {
		return
	}
	name := names[0]
	if len(names) > 1 {
		name = fmt.Sprintf("%s and %d more", name, len(names)-1)
	}
	publisher := &publisher{w: f.w, tracker: t, step: t.beginStep("building "+name, len(tasks))}
	_ = fs.InParallel(ctx, datasetsAtOnce, len(tasks), func(i int) error { // the caller sees that ctx has ended
		if tasks[i].err == nil {
			tasks[i].err = tasks[i].addRevisions(ctx, f.w.Catalog)
		}
		return nil
	})
	builds := map[engine.Engine][]engine.Build{}
	for _, task := range tasks {
		task.build.Done = func(out engine.Output, err error) { publisher.finish(ctx, task, out, err) }
		if e, err := f.w.engine(task.engine); cmp.Or(task.err, err) == nil {
			builds[e] = append(builds[e], task.build)
		} else {
			task.build.Done(engine.Output{}, cmp.Or(task.err, err))
		}
	}
	var engines sync.WaitGroup
	for e, builds := range builds {
		engines.Go(func() { e.Build(ctx, builds) })
	}
	engines.Wait()
}

// tasksOf also returns the names of their datasets. It puts the oldest
// first, which leaves no gap in a joined view. A backfill is wanted newest first.
func tasksOf(f *facts, stage []*plan.Plan) (tasks []*task, names []string) {
	rows := sourceTables{}
	for _, dataset := range stage {
		d, count := dataset.Dataset, len(tasks)
		var notBefore time.Time
		for _, p := range dataset.Partitions {
			if p.Task == nil {
				continue
			}
			if len(tasks) == count {
				names, notBefore = append(names, d.Name), catalog.NextDate(f.stored[d].partitions)
			}
			t := newTask(f, d, p, notBefore)
			t.err = t.addSources(f, rows)
			tasks = append(tasks, t)
		}
	}
	slices.SortStableFunc(tasks, func(a, b *task) int {
		if f.scope.From != "" {
			a, b = b, a
		}
		return a.Period.From.Compare(b.Period.From)
	})
	return tasks, names
}

func newTask(f *facts, d *spec.Dataset, p *plan.Partition, notBefore time.Time) *task {
	t := &task{Partition: p, dataset: d, engine: d.Engine, definition: cmp.Or(f.earlier[d][p.Task.Definition], f.definitions.of[d])}
	t.build = engine.Build{Queries: t.definition.queries, Period: p.Period, Lookups: t.definition.lookupTables(p.Period)}
	t.build.Inputs, _ = f.definitions.emptyInputs(d) // they are known, or there would be no Task
	if p.Task.MustMerge && d.Engine.IsRemote() {     // a cluster only builds in full, and the new rows are few
		t.engine, t.build.Queries = spec.Address{}, spec.QueriesOf(&t.definition.Definition, false)
	}
	t.manifest = catalog.Manifest{Inputs: p.Task.Inputs, Revision: catalog.Revision{
		Period: p.Period.From.Format(time.DateTime), Every: d.Grain.Name, Timezone: d.Zone.String(), Published: notBefore,
		Definition: p.Task.Definition, Lost: p.Task.Lost, Windows: p.Windows,
	}}
	for _, s := range d.Sources {
		t.manifest.Ledgers = append(t.manifest.Ledgers, f.sources[s].Version())
	}
	if len(f.retractions) > 0 {
		t.manifest.Retractions = f.retractions[len(f.retractions)-1].Number
	}
	return t
}

// sourceTables makes the tables of a source's period once, for all datasets.
type sourceTables map[sourceRows]splitRows

type sourceRows struct {
	source *source
	period table.Span
	window string         // as it is printed
	before table.Checksum // the rows of a revision, or zero for no split
}

type splitRows struct {
	old, added engine.Table
	err        error
}

func (s sourceTables) get(key sourceRows, window table.Window) splitRows {
	key.window = fmt.Sprint(window)
	rows, known := s[key]
	if !known && key.before.Rows == 0 {
		rows.added, rows.err = key.source.rows.Table(key.period, window)
	} else if !known {
		rows.old, rows.added, rows.err = key.source.rows.Split(key.period, key.before)
	}
	s[key] = rows
	return rows
}

// addSources gives the build the rows of its sources and, if it may merge, the new ones apart.
func (t *task) addSources(f *facts, tables sourceTables) error {
	for i, s := range t.dataset.Sources {
		if t.Task.MustMerge {
			break
		}
		all := tables.get(sourceRows{source: f.sources[s], period: t.Period}, t.Windows[s.Name])
		if t.build.Inputs[i] = all.added; all.err != nil {
			return all.err
		}
	}
	if t.Task.Merging == engine.Unmergeable || t.engine.IsRemote() {
		return nil
	}
	rows := tables.get(sourceRows{source: f.sources[t.dataset.Sources[0]], period: t.Period, before: t.Current.Input.Plus(t.Current.Lost)}, table.Window{})
	if rows.err == nil && !slices.Equal(t.Current.Columns, t.definition.columns) {
		rows.err = errors.New("its columns have changed")
	}
	if rows.err != nil {
		return t.cannotMerge(rows.err)
	}
	t.build.Increment = &engine.Increment{Old: rows.old, Added: rows.added, Merging: t.Task.Merging, IsOnlyWay: t.Task.MustMerge}
	return nil
}

func (t *task) cannotMerge(cause error) error {
	if t.build.Increment = nil; t.Task.MustMerge {
		return fmt.Errorf("%w: %w", engine.ErrNotMerged, cause)
	}
	t.fallback = fmt.Sprintf("it could not be %s: %v", engine.Merged, cause)
	return nil
}

// addRevisions gives the build the reports that it reads, which have to be checked.
func (t *task) addRevisions(ctx context.Context, c *catalog.Catalog) error {
	check := c.CheckPart
	if t.engine.IsRemote() {
		check = c.StatPart // the cluster checks the rows as it reads them
	}
	for i, upstream := range t.dataset.Upstream {
		input := &t.build.Inputs[len(t.dataset.Sources)+i]
		input.Period = t.Windows[upstream.Name].Span(t.Period)
		for _, p := range t.Upstream {
			if !fs.Within(p.Dir, upstream.Dir) {
				continue
			}
			if err := input.AddRevision(ctx, p.Partition, check); err != nil {
				return err
			}
		}
	}
	if increment := t.build.Increment; increment != nil {
		increment.Revision = engine.Table{Name: t.dataset.Name, Columns: t.definition.columns, Time: spec.PeriodColumn.Name}
		if err := increment.Revision.AddRevision(ctx, t.Partition.Partition, check); err != nil {
			return t.cannotMerge(err)
		}
	}
	return nil
}
