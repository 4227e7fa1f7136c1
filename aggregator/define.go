package aggregator

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/seqdav/seqdav/aggregator/engine"
	"github.com/seqdav/seqdav/aggregator/lookup"
	"github.com/seqdav/seqdav/aggregator/spec"
	"github.com/seqdav/seqdav/aggregator/sqltree"
	"github.com/seqdav/seqdav/codecs/table"
	"github.com/seqdav/seqdav/fs/catalog"
)

// A definition is a dataset's SQL and lookups, today's or earlier ones, ready for an engine.
type definition struct {
	catalog.Definition
	digests []string // its own, and then those that mean the same
	queries []*sqltree.Query
	columns []table.Column // of its report
	merging engine.Merging

	err          error // why nothing can be built with it
	isEngineDown bool
}

// definitions are today's, for all datasets.
type definitions struct {
	w       *workspace
	of      map[*spec.Dataset]*definition
	lookups map[*spec.Lookup]loadedLookup
}

type loadedLookup struct {
	*lookup.Loaded
	err error
}

// define loads the lookups and tries the SQL on empty tables. The error has the mistakes in that of the selected datasets.
func define(ctx context.Context, w *workspace, selected map[*spec.Dataset]bool, failed ...lookupFailure) (*definitions, error) {
	all := &definitions{w: w, of: map[*spec.Dataset]*definition{}, lookups: map[*spec.Lookup]loadedLookup{}}
	for _, f := range failed {
		all.lookups[f.lookup] = loadedLookup{err: f.err}
	}
	var mistakes []error
	for _, d := range w.spec.Datasets {
		def := &definition{Definition: d.Definition, queries: d.Queries}
		all.of[d] = def
		if def.Lookups, def.err = all.snapshots(ctx, d.Lookups); def.err != nil {
			continue
		}
		def.digests = all.digests(ctx, d, def.Lookups)
		if selected[d] && !d.Engine.IsRemote() {
			if _, err := w.engine(d.Engine); err != nil {
				return nil, err
			}
		}
		if selected[d] || !d.Engine.IsRemote() { // a cluster is asked only for what it is to build
			def.err = all.describe(ctx, d, def)
		}
		if def.err == nil && def.columns != nil {
			def.err = describeChecks(ctx, w, d, def.columns)
		}
		// A lookup that has lost a column is bad input, and holds up only the datasets that use it.
		if isData := slices.ContainsFunc(d.Lookups, func(l *spec.Lookup) bool { return all.lookups[l].HasLostColumn }); selected[d] && !isData && engine.IsSQLError(def.err) {
			mistakes = append(mistakes, def.err)
		}
	}
	return all, cmp.Or(ctx.Err(), errors.Join(mistakes...))
}

// A lookupFailure is that of a lookup's command.
type lookupFailure struct {
	lookup *spec.Lookup
	err    error
}

// fetchLookups runs the commands of those that the selected datasets use.
func fetchLookups(ctx context.Context, w *workspace, selected map[*spec.Dataset]bool) (failed []lookupFailure) {
	for _, l := range w.spec.Lookups {
		isUsed := slices.ContainsFunc(w.spec.Datasets, func(d *spec.Dataset) bool { return selected[d] && slices.Contains(d.Lookups, l) })
		if isUsed && len(l.Command) > 0 {
			if err := w.lookups().Fetch(ctx, l); err != nil {
				failed = append(failed, lookupFailure{l, err})
			}
		}
	}
	return failed
}

func (all *definitions) snapshots(ctx context.Context, lookups []*spec.Lookup) (snapshots []catalog.Snapshot, _ error) {
	for _, l := range lookups {
		loaded, known := all.lookups[l]
		if !known {
			loaded.Loaded, loaded.err = all.w.lookups().Load(ctx, l)
			all.lookups[l] = loaded
		}
		if loaded.err != nil {
			return nil, loaded.err
		}
		snapshots = append(snapshots, loaded.Snapshot)
	}
	return snapshots, nil
}

// digests includes the other engine's, so that a dataset can move between them.
func (all *definitions) digests(ctx context.Context, d *spec.Dataset, own []catalog.Snapshot) []string {
	digests := []string{d.Digest(d.Engine.IsRemote(), own)}
	for _, onSpark := range []bool{false, true} {
		queries := spec.QueriesOf(&d.Definition, onSpark)
		for _, lookups := range [][]*spec.Lookup{all.w.spec.LookupsOf(queries), all.w.spec.LookupsInFormat1(queries)} {
			if snapshots, err := all.snapshots(ctx, lookups); err == nil && len(queries) > 0 && !slices.Contains(digests, d.Digest(onSpark, snapshots)) {
				digests = append(digests, d.Digest(onSpark, snapshots))
			}
		}
	}
	return digests
}

// emptyInputs returns a dataset's inputs with no files, unless the columns of one are not known.
func (all *definitions) emptyInputs(d *spec.Dataset) (tables []engine.Table, known bool) {
	for _, source := range d.Sources {
		tables = append(tables, engine.Table{Name: source.Name, Columns: source.Columns(), Time: source.Format.Time})
	}
	for _, upstream := range d.Upstream {
		tables = append(tables, engine.Table{Name: upstream.Name, Columns: all.of[upstream].columns, Time: spec.PeriodColumn.Name})
	}
	return tables, !slices.ContainsFunc(tables, func(t engine.Table) bool { return t.Columns == nil })
}

// lookupTables includes that of the period, if the SQL asks for it.
func (def *definition) lookupTables(period table.Span) (tables []engine.Table) {
	if slices.ContainsFunc(def.queries, func(q *sqltree.Query) bool { return q.Reads(spec.PeriodTable) }) {
		tables = append(tables, engine.PeriodTable(spec.PeriodTable, period))
	}
	for _, snapshot := range def.Lookups {
		tables = append(tables, lookup.Table(snapshot))
	}
	return tables
}

// describe sets a definition's columns and merging.
func (all *definitions) describe(ctx context.Context, d *spec.Dataset, def *definition) (failures error) {
	tables, known := all.emptyInputs(d)
	for i := 0; known && i < len(def.queries); i++ {
		described, err := all.describeQuery(ctx, d, def, i, append(slices.Clip(tables), def.lookupTables(table.Span{})...))
		if def.isEngineDown = err != nil && !engine.IsSQLError(err); def.isEngineDown {
			return err
		}
		if name := all.w.spec.OtherTable(d, def.queries[i]); err != nil && name != "" {
			err = fmt.Errorf("%w. To read %s, add it to from", err, name)
		}
		switch columns := described.Columns; {
		case d.IsWorkbook():
			if err == nil && def.Per != "" && table.Index(columns, def.Per) < 0 {
				err = &engine.SQLError{Message: fmt.Sprintf("it has no column %s, which says whose workbook each row goes to", def.Per)}
			}
			if err != nil {
				failures = errors.Join(failures, fmt.Errorf("workbooks.%s.sheets.%s: %w", d.Name, def.Sheets[i], err))
			}
		case err != nil:
			return fmt.Errorf("datasets.%s.sql: %w", d.Name, err)
		case table.Index(columns, spec.PeriodColumn.Name) >= 0:
			return &engine.SQLError{Message: "datasets." + d.Name + ".sql: every report begins with the column period, so leave yours out or give it another name"}
		default:
			def.columns, def.merging = append([]table.Column{spec.PeriodColumn}, columns...), described.Merging
		}
	}
	return failures
}

// describeQuery holds SQL for a cluster to the columns that the embedded engine gives, if that takes it too.
func (all *definitions) describeQuery(ctx context.Context, d *spec.Dataset, def *definition, query int, tables []engine.Table) (engine.Description, error) {
	own, err := all.w.engine(d.Engine)
	if err != nil {
		return engine.Description{}, err
	}
	theirs, err := own.Describe(ctx, def.queries[query], tables)
	if err != nil || !d.Engine.IsRemote() {
		return theirs, err
	}
	embedded, absent := all.w.engine(spec.Address{})
	queries := spec.QueriesOf(&def.Definition, false)
	if absent != nil || len(queries) == 0 {
		return theirs, nil
	}
	ours, err := embedded.Describe(ctx, queries[0], tables)
	if engine.IsSQLError(err) {
		return theirs, nil // it is in Spark's dialect
	} else if err != nil {
		return theirs, err
	}
	return reconcile(ours, theirs, slices.Equal(def.DuckDB, def.Spark))
}

// reconcile takes DuckDB's description and Spark's, and is told if they are of one text.
func reconcile(ours, theirs engine.Description, isShared bool) (engine.Description, error) {
	ourNames, theirNames := table.Names(ours.Columns), table.Names(theirs.Columns)
	if len(ourNames) != len(theirNames) || !isShared && !slices.EqualFunc(ourNames, theirNames, strings.EqualFold) {
		return theirs, &engine.SQLError{Message: fmt.Sprintf("it has the columns %v on DuckDB but %v on Spark", ourNames, theirNames)}
	}
	if !isShared {
		return theirs, nil
	}
	for i, column := range ours.Columns {
		if theirs.Columns[i].Type != column.Type {
			return theirs, &engine.SQLError{Message: fmt.Sprintf("the column %s is %s on DuckDB but %s on Spark, so the reports would differ: "+
				"cast what it is computed from, or give SQL for each engine", column.Name, column.Type, theirs.Columns[i].Type)}
		}
	}
	return ours, nil // each has its own names for columns that the SQL does not name
}
