package aggregator

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/seqdav/seqdav/fs"
	"github.com/seqdav/seqdav/fs/reports"
)

// define loads the lookups and tries all SQL on empty tables, so that a
// mistake in it is reported before any work.
func (r *run) define(ctx context.Context) error {
	var m mistakes
	for _, d := range r.order {
		if d.err = cmp.Or(d.waitsFor(), r.gatherLookups(ctx, d)); d.err == nil {
			d.err = r.describe(ctx, d, &m)
		}
	}
	return cmp.Or(ctx.Err(), errors.Join(m...))
}

// Mentions reports whether SQL has name in it as a word. To take a mere mention
// for a use does no harm, and needs no SQL parser.
func Mentions(sql, name string) bool {
	return regexp.MustCompile(`(?i)(^|\W)` + regexp.QuoteMeta(name) + `($|\W)`).MatchString(sql)
}

func (r *run) gatherLookups(ctx context.Context, d *dataset) (err error) {
	d.definition, d.lookups, err = r.digest(ctx, d, d.queries)
	if d.otherDefinition = d.definition; d.otherSQL != "" && err == nil {
		d.otherDefinition, _, err = r.digest(ctx, d, []string{d.otherSQL})
	}
	return err
}

// digest stands for all but the rows that decides what queries give. It also returns the lookups that they use.
func (r *run) digest(ctx context.Context, d *dataset, queries []string) (_ string, lookups []Table, _ error) {
	definition := slices.Clone(d.from)
	for _, query := range queries {
		definition = append(definition, strings.TrimSpace(query))
	}
	if s := d.source; s != nil {
		definition = append(definition, fmt.Sprint(s.Time, s.Columns, s.Dialect))
	}
	if w := d.workbook; w != nil {
		definition = append(definition, fmt.Sprint(w.Per, w.Sheets))
	}
	for _, name := range sortedKeys(r.config.Lookups) {
		if !Mentions(strings.Join(queries, " "), name) {
			continue
		}
		l := r.lookup(ctx, name)
		if l.err != nil {
			return "", nil, l.err
		}
		lookups = append(lookups, l.table)
		definition = append(definition, name, fmt.Sprint(l.table.Columns, l.table.Tally))
	}
	return fs.Digest(definition...), lookups, nil
}

func (r *run) describe(ctx context.Context, d *dataset, m *mistakes) (failure error) {
	var tables []Table
	if d.source != nil {
		tables = append(tables, d.source.table())
	}
	for _, upstream := range d.upstream {
		tables = append(tables, upstream.table())
	}
	for _, lookup := range d.lookups {
		tables = append(tables, Table{Name: lookup.Name, Columns: lookup.Columns})
	}
	for i, query := range d.queries {
		described, err := r.describeQuery(ctx, d, tables, query)
		if err == nil {
			err = d.setColumns(described)
		}
		switch failure = cmp.Or(failure, err); {
		case !errors.As(err, new(*SQLError)): // it holds up only what is built from d
		case d.workbook == nil:
			m.add("datasets."+d.name+".sql", err)
		default:
			m.add("workbooks."+d.name+".sheets."+d.workbook.Sheets[i].Name, err)
		}
	}
	return failure
}

// describeQuery holds SQL that serves both engines to the columns that the embedded one gives.
func (r *run) describeQuery(ctx context.Context, d *dataset, tables []Table, query string) ([]reports.Column, error) {
	if !d.isRemote() {
		return r.describeEmbedded(ctx, tables, query)
	}
	cluster, err := r.cluster(d.engine)
	if err != nil {
		return nil, err
	}
	theirs, err := cluster.Describe(ctx, tables, query)
	if err != nil || r.engine == nil || d.otherSQL == query {
		return theirs, err
	}
	ours, err := r.describeEmbedded(ctx, tables, cmp.Or(d.otherSQL, query))
	switch {
	case errors.As(err, new(*SQLError)):
		return theirs, nil // it is in Spark's dialect
	case err != nil:
		return nil, err
	case len(ours) != len(theirs), d.otherSQL != "" && !slices.EqualFunc(reports.Names(ours), reports.Names(theirs), strings.EqualFold):
		return nil, &SQLError{fmt.Sprintf("it has the columns %v on DuckDB but %v on Spark", reports.Names(ours), reports.Names(theirs))}
	case d.otherSQL != "":
		return theirs, nil
	}
	for i, column := range ours {
		if theirs[i].Type != column.Type {
			return nil, &SQLError{fmt.Sprintf("the column %s is %s on DuckDB but %s on Spark, so the reports would differ: "+
				"cast what it is computed from, or give SQL for each engine", column.Name, column.Type, theirs[i].Type)}
		}
	}
	return ours, nil // each has its own names for columns that the SQL does not name
}

func (r *run) describeEmbedded(ctx context.Context, tables []Table, query string) (described []reports.Column, _ error) {
	empty, err := r.engine.Load(ctx, tables, nil)
	if err != nil {
		return nil, err
	}
	defer empty.Close()
	// SQL may fail on purpose when there are no rows, so it is asked for none.
	err = empty.Run(ctx, fmt.Sprintf("SELECT * FROM (\n%s\n) LIMIT 0", TrimSQL(query)), Sink{Columns: func(columns []reports.Column) error {
		described = columns
		return nil
	}})
	return described, err
}

// TrimSQL returns a query without the semicolon that it may end in.
func TrimSQL(query string) string { return strings.TrimRight(query, "; \t\r\n") }

func (d *dataset) setColumns(columns []reports.Column) error {
	switch {
	case d.workbook == nil && Columns(columns).find(periodColumn.Name) >= 0:
		return &SQLError{"every report begins with the column period, so leave yours out or give it another name"}
	case d.workbook == nil:
		d.columns = append([]reports.Column{periodColumn}, columns...)
	case d.workbook.Per != "" && Columns(columns).find(d.workbook.Per) < 0:
		return &SQLError{fmt.Sprintf("it has no column %s, which says whose workbook each row goes to", d.workbook.Per)}
	}
	return nil
}
