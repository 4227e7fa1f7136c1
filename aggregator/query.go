package aggregator

import (
	"context"
	"fmt"
	"slices"

	"github.com/seqdav/seqdav/aggregator/columns"
	"github.com/seqdav/seqdav/fs/reports"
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

// Query runs one SELECT over the sources, the datasets and the lookups. It can reach
// nothing else, and reads only the logs and partitions that its time range needs.
// Before the result, it calls warn for each log that is held out.
func (a *Aggregator) Query(ctx context.Context, sql string, out Sink, warn func(error)) error {
	r, err := a.newRun(Options{})
	if err != nil {
		return err
	}
	return r.withEngine(func() error {
		mentioned, err := r.queryTables(ctx, sql)
		if err != nil {
			return err
		}
		var tables []Table
		for _, t := range mentioned {
			tables = append(tables, t.Table)
		}
		scans, err := r.engine.Scans(ctx, tables, sql)
		for i, t := range mentioned {
			if spans := scans[t.Name]; err == nil && len(spans) > 0 && t.fill != nil {
				err = t.fill(ctx, &tables[i], spans)
			}
		}
		if err != nil {
			return err
		}
		for _, problem := range r.problems {
			warn(problem)
		}
		return r.engine.RunConfined(ctx, tables, sql, out)
	})
}

// queryTables returns those that sql mentions.
func (r *run) queryTables(ctx context.Context, sql string) (tables []queryTable, _ error) {
	for name := range r.config.Sources {
		if Mentions(sql, name) {
			tables = append(tables, queryTable{r.source(name).table(), r.fillSource})
		}
	}
	for name := range r.config.Lookups {
		if !Mentions(sql, name) {
			continue
		}
		l := r.lookup(ctx, name)
		if l.err != nil {
			return nil, l.err
		}
		tables = append(tables, queryTable{Table: l.table})
	}
	for _, d := range r.order {
		if d.workbook != nil || !Mentions(sql, d.name) {
			continue
		}
		var err error
		if d.stored, err = r.catalog.Partitions(ctx, d.dir); err != nil {
			return nil, err
		}
		if d.columns = reports.AllColumns(d.stored); len(d.columns) == 0 {
			return nil, &SQLError{d.name + " has not been built yet"}
		}
		tables = append(tables, queryTable{d.table(), func(ctx context.Context, table *Table, spans Spans) error {
			return r.fillDataset(ctx, d, table, spans)
		}})
	}
	return tables, nil
}

func (r *run) fillSource(ctx context.Context, table *Table, spans Spans) error {
	s := r.source(table.Name)
	r.read(ctx, s)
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
			err = r.addPartition(ctx, table, p)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
