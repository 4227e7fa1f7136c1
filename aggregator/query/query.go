// Package query runs ad hoc SQL over the sources, datasets and lookups. It changes nothing in the store.
package query

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/seqdav/seqdav/aggregator/engine"
	"github.com/seqdav/seqdav/aggregator/ingest"
	"github.com/seqdav/seqdav/aggregator/lookup"
	"github.com/seqdav/seqdav/aggregator/spec"
	"github.com/seqdav/seqdav/aggregator/sqltree"
	"github.com/seqdav/seqdav/codecs/table"
	"github.com/seqdav/seqdav/fs"
	"github.com/seqdav/seqdav/fs/catalog"
	"github.com/seqdav/seqdav/fs/view"
)

// A Sandbox runs SQL that anyone may have written.
type Sandbox interface {
	// Scans vets a query, and returns the times that it reads of each table that it uses. It reads no file.
	Scans(ctx context.Context, tables []engine.Table, q *sqltree.Query) (map[string][]table.Span, error)
	// Run runs it where it can reach nothing but tables.
	Run(ctx context.Context, tables []engine.Table, q *sqltree.Query, out engine.Sink) error
}

// A Request is one SELECT.
type Request struct {
	SQL string
	// MayRead, if set, says which names in the share the asker may read. A table takes all of its files.
	MayRead func(name string) bool
	// Warn is called for each Fault of its sources, before the result begins.
	Warn func(error)
}

// An Env is what a query runs in.
type Env struct {
	ingest.Env
	Spec    *spec.Spec
	Sandbox Sandbox
}

// An offer is a table that a query may use.
type offer struct {
	name string
	// paths are those in the share of which an asker must be able to read one. A source's pattern stands for its files here.
	paths []string
	open  func(context.Context, Env, Request) (opened, error)
}

// An opened table has its columns, and fill adds the files that have rows in some times.
type opened struct {
	engine.Table
	fill func(spans []table.Span) (engine.Table, []ingest.Fault, error)
}

func offers(s *spec.Spec) (all []offer) {
	for _, source := range s.Sources {
		all = append(all, offer{source.Name, []string{source.Pattern}, func(ctx context.Context, env Env, r Request) (opened, error) {
			return opened{engine.Table{Name: source.Name, Columns: source.Columns(), Time: source.Format.Time}, func(spans []table.Span) (engine.Table, []ingest.Fault, error) {
				return fillSource(ctx, env, r, source, spans)
			}}, nil
		}})
	}
	for _, l := range s.Lookups {
		all = append(all, offer{l.Name, []string{l.File}, func(ctx context.Context, env Env, _ Request) (opened, error) { return openLookup(ctx, env, l) }})
	}
	for _, d := range s.Datasets {
		if !d.IsWorkbook() {
			all = append(all, offer{d.Name, []string{d.Dir, d.Dir + view.JobSuffix}, func(ctx context.Context, env Env, _ Request) (opened, error) { return openDataset(ctx, env, d) }})
		}
	}
	return all
}

// Tables returns the names that a Request with this MayRead can use, in order.
func Tables(s *spec.Spec, mayRead func(name string) bool) []string {
	tables := []string{}
	for _, o := range offers(s) {
		if slices.ContainsFunc(o.paths, mayRead) {
			tables = append(tables, o.name)
		}
	}
	slices.Sort(tables)
	return tables
}

func forbidden(table string) error {
	return fmt.Errorf("you may not read all of %s: %w", table, fs.ErrPermission)
}

// attempts is how often a query begins, if a run replaces the segments that it was about to read.
const attempts = 3

// Run reads only the segments and partitions that the query's time range needs, and can reach nothing else.
func Run(ctx context.Context, env Env, r Request, out engine.Sink) (err error) {
	if r.MayRead == nil {
		r.MayRead = func(string) bool { return true }
	}
	for range attempts {
		if err = run(ctx, env, r, out); !errors.Is(err, fs.ErrChanged) {
			break
		}
	}
	return err
}

func run(ctx context.Context, env Env, r Request, out engine.Sink) error {
	q := sqltree.Analyse(r.SQL)
	var used []opened
	var tables []engine.Table
	var hidden string
	for _, o := range offers(env.Spec) {
		if !q.Reads(o.name) {
			continue
		}
		if !slices.ContainsFunc(o.paths, r.MayRead) {
			hidden = o.name
			continue
		}
		t, err := o.open(ctx, env, r)
		if err != nil {
			return err
		}
		used, tables = append(used, t), append(tables, t.Table)
	}
	scans, err := env.Sandbox.Scans(ctx, tables, q)
	if err != nil && hidden != "" {
		return forbidden(hidden)
	}
	var faults []ingest.Fault
	for i, t := range used {
		if spans := scans[t.Name]; err == nil && len(spans) > 0 && t.fill != nil {
			var more []ingest.Fault
			tables[i], more, err = t.fill(spans)
			faults = append(faults, more...)
		}
	}
	if err != nil {
		return err
	}
	return env.Sandbox.Run(ctx, tables, q, engine.Sink{Row: out.Row, Columns: func(columns []table.Column) error {
		for _, fault := range faults {
			r.Warn(fault)
		}
		return out.Columns(columns)
	}})
}

func openLookup(ctx context.Context, env Env, l *spec.Lookup) (opened, error) {
	loaded, err := lookup.Reader{Spec: env.Spec, Store: env.Store, Definitions: env.Catalog.Definitions(), Cache: env.Cache}.Load(ctx, l)
	if err != nil {
		return opened{}, err
	}
	return opened{Table: lookup.Table(loaded.Snapshot)}, nil
}

// fillSource sees the rows that the next run will count, as far as they are kept.
func fillSource(ctx context.Context, env Env, r Request, source *spec.Source, spans []table.Span) (t engine.Table, _ []ingest.Fault, _ error) {
	for i, span := range spans {
		spans[i] = table.Window{Unique: source.Unique}.Reach(span, env.Spec.Zone)
	}
	s, err := ingest.Open(ctx, env.Env, source)
	if err == nil {
		defer s.Close()
		err = s.Scan(ctx, ingest.ScanOptions{Reader: ingest.Local(env.Env), Wanted: spans})
	}
	if err != nil {
		return t, nil, fmt.Errorf("the source %s: %w", source.Name, err)
	}
	rows := ingest.IndexRows(s)
	for name := range rows.Names {
		if !r.MayRead(name) {
			return t, nil, forbidden(source.Name)
		}
	}
	t, err = rows.Around(spans)
	return t, rows.Faults, err
}

func openDataset(ctx context.Context, env Env, d *spec.Dataset) (opened, error) {
	stored, err := env.Catalog.Partitions(ctx, d.Dir)
	if err != nil {
		return opened{}, err
	}
	t := engine.Table{Name: d.Name, Columns: catalog.AllColumns(stored), Time: spec.PeriodColumn.Name}
	if len(t.Columns) == 0 {
		return opened{}, &engine.SQLError{Message: d.Name + " has not been built yet"}
	}
	return opened{t, func(spans []table.Span) (engine.Table, []ingest.Fault, error) {
		for _, p := range stored {
			period, err := d.PeriodOf(p)
			switch {
			case err != nil:
			case !slices.ContainsFunc(spans, func(span table.Span) bool { return span.Holds(period.From) }):
			case p.Current == nil && p.State() == catalog.Failed:
				err = fmt.Errorf("%s could not be built: %s", p.Dir, p.Status.Reason)
			default:
				err = t.AddRevision(ctx, p, env.Catalog.CheckPart)
			}
			if err != nil {
				return t, nil, err
			}
		}
		return t, nil, nil
	}}, nil
}
