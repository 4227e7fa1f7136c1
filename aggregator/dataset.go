package aggregator

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/seqdav/seqdav/aggregator/parse"
	"github.com/seqdav/seqdav/fs/reports"
)

var periodColumn = reports.Column{Name: "period", Type: parse.Timestamp}

// A recipe is what a Dataset and a Workbook have in common.
type recipe struct {
	name, dir string
	from      []string
	grain     grain
	engine    Address // zero for the embedded one
	queries   []string
	otherSQL  string // that of the engine that it is not on; empty if one text serves both
	deadline  time.Duration
	workbook  *Workbook // nil for a Dataset
}

func (r recipe) isRemote() bool { return r.engine != Address{} }

func datasetDir(dataset string) string { return reports.Dir + "/" + dataset }

// ErrUnknownName is returned for a name that the config does not have.
var ErrUnknownName = errors.New("the config has no such dataset or workbook")

// Names returns those of the datasets, and then those of the workbooks.
func (c *Config) Names() []string { return append(sortedKeys(c.Datasets), sortedKeys(c.Workbooks)...) }

func (c *Config) recipe(name string) (recipe, error) {
	if d, ok := c.Datasets[name]; ok {
		grain, err := findGrain(d.Every)
		r := recipe{name: name, dir: datasetDir(name), from: []string{d.From}, grain: grain, deadline: time.Duration(d.Deadline)}
		r.engine, _ = parseEngine(cmp.Or(d.Engine, c.Engine)) // validated
		own, other := d.SQL.DuckDB, d.SQL.Spark
		if r.isRemote() {
			own, other = other, own
		}
		if r.queries = []string{own}; !d.SQL.isShared {
			r.otherSQL = cmp.Or(other, own)
		}
		return r, err
	}
	w, ok := c.Workbooks[name]
	if !ok {
		return recipe{}, fmt.Errorf("%q: %w", name, ErrUnknownName)
	}
	grain, err := findGrain(w.Every)
	r := recipe{name: name, dir: reports.WorkbooksDir + "/" + name, from: w.From, grain: grain, deadline: time.Duration(w.Deadline), workbook: &w}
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

	lookups []Table
	columns []reports.Column
	// A revision is up to date if it has either definition, so that a dataset can move between engines.
	definition, otherDefinition string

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
