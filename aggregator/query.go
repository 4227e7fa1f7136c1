package aggregator

import (
	"context"
	"fmt"
	"slices"

	"github.com/seqdav/seqdav/aggregator/columns"
	"github.com/seqdav/seqdav/fs"
	"github.com/seqdav/seqdav/fs/reports"
	"github.com/seqdav/seqdav/fs/view"
)

// An SQLError is the fault of a query, and not of the store.
type SQLError struct{ Message string }

func (e *SQLError) Error() string { return e.Message }

// A queryTable is a table that a query may use.
type queryTable struct {
	Table
	// fill adds the files that have rows in some times.
	fill func(ctx context.Context, table *Table, spans Spans) error
}

// A Query is one SELECT over the sources, the datasets and the lookups.
type Query struct {
	SQL string
	// MayRead, if set, says which names in the share the asker may read. A table takes all of its files.
	MayRead func(name string) bool
	// Warn is called for each log that is held out, before the result begins.
	Warn func(error)
}

func (q Query) mayRead(names ...string) bool {
	return q.MayRead == nil || slices.ContainsFunc(names, q.MayRead)
}

// namesOf returns the names in the share of which an asker must be able to read one, to use a table.
// A source's pattern stands for its files here, and they are checked when they are known.
func (c *Config) namesOf(table string) []string {
	if source, ok := c.Sources[table]; ok {
		return []string{shareName(source.Files)}
	}
	if lookup, ok := c.Lookups[table]; ok {
		return []string{shareName(lookup.File)}
	}
	return []string{datasetDir(table), datasetDir(table) + view.JobSuffix}
}

// Tables returns the names that a Query with this MayRead can use, in order.
func (a *Aggregator) Tables(mayRead func(name string) bool) []string {
	tables := []string{}
	for _, table := range slices.Concat(sortedKeys(a.config.Sources), sortedKeys(a.config.Lookups), sortedKeys(a.config.Datasets)) {
		if slices.ContainsFunc(a.config.namesOf(table), mayRead) {
			tables = append(tables, table)
		}
	}
	slices.Sort(tables)
	return tables
}

func forbidden(table string) error {
	return fmt.Errorf("you may not read all of %s: %w", table, fs.ErrPermission)
}

// Query reads only the logs and partitions that the time range needs, and can reach nothing else.
func (a *Aggregator) Query(ctx context.Context, q Query, out Sink) error {
	r, err := a.newRun(Options{})
	if err != nil {
		return err
	}
	return r.withEngines(true, func() error {
		mentioned, hidden, err := r.queryTables(ctx, q)
		if err != nil {
			return err
		}
		var tables []Table
		for _, t := range mentioned {
			tables = append(tables, t.Table)
		}
		scans, err := r.engine.Scans(ctx, tables, q.SQL)
		if err != nil && hidden != "" {
			return forbidden(hidden)
		}
		for i, t := range mentioned {
			if spans := scans[t.Name]; err == nil && len(spans) > 0 && t.fill != nil {
				err = t.fill(ctx, &tables[i], spans)
			}
		}
		if err != nil {
			return err
		}
		for _, problem := range r.problems {
			q.Warn(problem)
		}
		return r.engine.RunConfined(ctx, tables, q.SQL, out)
	})
}

// queryTables returns those that a query mentions and may read, and the name of one that it may not.
func (r *run) queryTables(ctx context.Context, q Query) (tables []queryTable, hidden string, _ error) {
	isWanted := func(table string) bool {
		if !Mentions(q.SQL, table) {
			return false
		}
		if !q.mayRead(r.config.namesOf(table)...) {
			hidden = table
		}
		return hidden != table
	}
	for name := range r.config.Sources {
		if isWanted(name) {
			tables = append(tables, queryTable{r.source(name).table(), func(ctx context.Context, table *Table, spans Spans) error {
				return r.fillSource(ctx, q, table, spans)
			}})
		}
	}
	for name := range r.config.Lookups {
		if !isWanted(name) {
			continue
		}
		l := r.lookup(ctx, name)
		if l.err != nil {
			return nil, "", l.err
		}
		tables = append(tables, queryTable{Table: l.table})
	}
	for _, d := range r.order {
		if d.workbook != nil || !isWanted(d.name) {
			continue
		}
		var err error
		if d.stored, err = r.catalog.Partitions(ctx, d.dir); err != nil {
			return nil, "", err
		}
		if d.columns = reports.AllColumns(d.stored); len(d.columns) == 0 {
			return nil, "", &SQLError{d.name + " has not been built yet"}
		}
		tables = append(tables, queryTable{d.table(), func(ctx context.Context, table *Table, spans Spans) error {
			return r.fillDataset(ctx, d, table, spans)
		}})
	}
	return tables, hidden, nil
}

func (r *run) fillSource(ctx context.Context, q Query, table *Table, spans Spans) error {
	s := r.source(table.Name)
	r.read(ctx, s, nil)
	if slices.ContainsFunc(s.allLogs(), func(log *logFile) bool { return !q.mayRead(log.Name) }) {
		return forbidden(s.name)
	}
	for _, log := range s.logs {
		if slices.ContainsFunc(log.summary.Slots, func(slot columns.Slot) bool {
			return slices.ContainsFunc(spans, Span{slot.Start(), slot.Start().Add(columns.SlotLength)}.overlaps)
		}) {
			table.Files = append(table.Files, log.File)
		}
	}
	return s.err
}

func (r *run) fillDataset(ctx context.Context, d *dataset, table *Table, spans Spans) error {
	for _, p := range d.stored {
		period, err := r.periodOf(d.recipe, p)
		switch {
		case err != nil:
		case !slices.ContainsFunc(spans, func(span Span) bool { return span.holds(period.From) }):
		case p.Current == nil && p.State() == reports.Failed:
			err = fmt.Errorf("%s could not be built: %s", p.Dir, p.Status.Reason)
		default:
			err = r.addPartition(ctx, table, p, r.catalog.CheckPart)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
