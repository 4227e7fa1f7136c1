package aggregator

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/seqdav/seqdav/aggregator/parse"
	"github.com/seqdav/seqdav/fs"
	"github.com/seqdav/seqdav/fs/reports"
)

var periodColumn = reports.Column{Name: "period", Type: parse.Timestamp}

// A recipe is what a Dataset and a Workbook have in common.
type recipe struct {
	name, dir string
	from      []string
	grain     grain
	queries   []string
	deadline  time.Duration
	workbook  *Workbook // nil for a Dataset
}

func datasetDir(dataset string) string { return reports.Dir + "/" + dataset }

// ErrUnknownName is returned for a name that the config does not have.
var ErrUnknownName = errors.New("the config has no such dataset or workbook")

// Names returns those of the datasets, and then those of the workbooks.
func (c *Config) Names() []string { return append(sortedKeys(c.Datasets), sortedKeys(c.Workbooks)...) }

func (c *Config) recipe(name string) (recipe, error) {
	if d, ok := c.Datasets[name]; ok {
		grain, err := findGrain(d.Every)
		return recipe{name, datasetDir(name), []string{d.From}, grain, []string{d.SQL}, time.Duration(d.Deadline), nil}, err
	}
	w, ok := c.Workbooks[name]
	if !ok {
		return recipe{}, fmt.Errorf("%q: %w", name, ErrUnknownName)
	}
	grain, err := findGrain(w.Every)
	r := recipe{name, reports.WorkbooksDir + "/" + name, w.From, grain, nil, time.Duration(w.Deadline), &w}
	for _, sheet := range w.Sheets {
		r.queries = append(r.queries, sheet.SQL)
	}
	return r, err
}

// A dataset is a Dataset or a Workbook in one run.
type dataset struct {
	recipe
	source   *source    // what it is built from, or else
	upstream []*dataset // these
	stage    int        // how many datasets lie between it and the logs

	lookups    []Table
	columns    []reports.Column
	definition string

	stored     []*reports.Partition
	partitions []*partition // in time order
	notBefore  time.Time    // the earliest date for a new revision
	err        error        // why none of them could be looked at
}

func (d *dataset) failed() bool { return d.err != nil }

// table returns the dataset with no files.
func (d *dataset) table() Table {
	return Table{Name: d.name, Columns: d.columns, Time: periodColumn.Name}
}

// include adds a dataset to the run, after those that it is built from.
func (r *run) include(name string) (*dataset, error) {
	if at := slices.IndexFunc(r.order, func(d *dataset) bool { return d.name == name }); at >= 0 {
		return r.order[at], nil
	}
	recipe, err := r.config.recipe(name)
	if err != nil {
		return nil, err
	}
	d := &dataset{recipe: recipe}
	for _, from := range d.from {
		if _, isSource := r.config.Sources[from]; isSource {
			d.source = r.source(from)
			continue
		}
		upstream, err := r.include(from)
		if err != nil {
			return nil, err
		}
		d.upstream, d.stage = append(d.upstream, upstream), max(d.stage, upstream.stage+1)
	}
	r.order = append(r.order, d)
	return d, nil
}

// waitsFor returns why what d is built from is not there.
func (d *dataset) waitsFor() error {
	if at := slices.IndexFunc(d.upstream, (*dataset).failed); at >= 0 {
		return fmt.Errorf("it waits for %s", d.upstream[at].name)
	}
	return nil
}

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

func (r *run) gatherLookups(ctx context.Context, d *dataset) error {
	definition := slices.Clone(d.from)
	for _, query := range d.queries {
		definition = append(definition, strings.TrimSpace(query))
	}
	if s := d.source; s != nil {
		definition = append(definition, fmt.Sprint(s.Time, s.Columns, s.Dialect))
	}
	if w := d.workbook; w != nil {
		definition = append(definition, fmt.Sprint(w.Per, w.Sheets))
	}
	for _, name := range sortedKeys(r.config.Lookups) {
		if !Mentions(strings.Join(d.queries, " "), name) {
			continue
		}
		l := r.lookup(ctx, name)
		if l.err != nil {
			return l.err
		}
		d.lookups = append(d.lookups, l.table)
		definition = append(definition, name, fmt.Sprint(l.table.Columns, l.rows))
	}
	d.definition = fs.Digest(definition...)
	return nil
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
	empty, err := r.engine.Load(ctx, tables, nil)
	if err != nil {
		return err
	}
	defer empty.Close()
	for i, query := range d.queries {
		// SQL may fail on purpose when there are no rows, so it is asked for none.
		err := empty.Run(ctx, fmt.Sprintf("SELECT * FROM (\n%s\n) LIMIT 0", TrimSQL(query)), Sink{Columns: d.setColumns})
		if failure = cmp.Or(failure, err); d.workbook == nil {
			m.add("datasets."+d.name+".sql", err)
		} else {
			m.add("workbooks."+d.name+".sheets."+d.workbook.Sheets[i].Name, err)
		}
	}
	return failure
}

// TrimSQL returns a query without the semicolon that it may end in.
func TrimSQL(query string) string { return strings.TrimRight(query, "; \t\r\n") }

func (d *dataset) setColumns(columns []reports.Column) error {
	switch {
	case d.workbook == nil && Columns(columns).find(periodColumn.Name) >= 0:
		return errors.New("every report begins with the column period, so leave yours out or give it another name")
	case d.workbook == nil:
		d.columns = append([]reports.Column{periodColumn}, columns...)
	case d.workbook.Per != "" && Columns(columns).find(d.workbook.Per) < 0:
		return fmt.Errorf("it has no column %s, which says whose workbook each row goes to", d.workbook.Per)
	}
	return nil
}
