package spec

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/seqdav/seqdav/aggregator/sqltree"
	"github.com/seqdav/seqdav/codecs/table"
	"github.com/seqdav/seqdav/fs"
	"github.com/seqdav/seqdav/fs/catalog"
)

// PeriodColumn begins every report.
var PeriodColumn = table.Column{Name: "period", Type: table.Timestamp}

// PeriodTable has one row, which the functions period_start and period_end read.
const PeriodTable = "seqdav_period"

// A Dataset is a report or a workbook.
type Dataset struct {
	Name, Dir  string
	Grain      table.Grain
	Zone       *time.Location
	Deadline   time.Duration
	Restate    time.Duration
	CloseAfter *time.Duration // nil if its periods stay open
	Engine     Address        // zero for the embedded one

	// From names its inputs, which are Sources and Upstream.
	From     []string
	Sources  []*Source
	Upstream []*Dataset
	// Windows are those of the inputs that have one, by name. It is nil if none has.
	Windows map[string]table.Window
	Stage   int // how many datasets lie between it and the logs

	// Definition has no Lookups, since their rows are not known yet.
	Definition catalog.Definition
	// Queries are those of the Definition for its Engine, and Lookups the ones that they read.
	Queries []*sqltree.Query
	Lookups []*Lookup
	Checks  []Check // by name
}

// A Check is a query over a new revision that must give no rows.
type Check struct {
	Name string
	*sqltree.Query
}

func analyse(sql string) *sqltree.Query {
	return sqltree.Analyse(sqltree.Analyse(sql).WithPeriodFrom(PeriodTable))
}

// DatasetDir returns the folder of a dataset that is no workbook.
func DatasetDir(name string) string { return catalog.Dir + "/" + name }

func compileDataset(c *Config, name string) *Dataset {
	d := &Dataset{Name: name, Restate: time.Duration(c.Restate)}
	var inputs Inputs
	d.Zone, _ = time.LoadLocation(c.Timezone) // validated, as is the grain
	if w, isWorkbook := c.Workbooks[name]; isWorkbook {
		d.Dir, inputs, d.Deadline, d.Definition.Per = catalog.WorkbooksDir+"/"+name, w.From, time.Duration(w.Deadline), w.Per
		d.Grain, _ = table.FindGrain(w.Every)
		for _, sheet := range w.Sheets {
			d.Definition.Sheets, d.Definition.DuckDB = append(d.Definition.Sheets, sheet.Name), append(d.Definition.DuckDB, sheet.SQL)
		}
	} else {
		config := c.Datasets[name]
		d.Dir, inputs, d.Deadline, d.Engine = DatasetDir(name), config.From, time.Duration(config.Deadline), c.engineOf(config)
		d.Grain, _ = table.FindGrain(config.Every)
		d.Definition.DuckDB, d.Definition.Spark = []string{config.SQL.DuckDB}, []string{config.SQL.Spark}
		d.Restate, d.CloseAfter = time.Duration(*cmp.Or(config.Restate, &c.Restate)), (*time.Duration)(config.CloseAfter)
		for _, check := range sortedKeys(config.Checks) {
			d.Checks = append(d.Checks, Check{check, analyse(config.Checks[check])})
		}
	}
	d.From, d.Windows = inputs.Names, c.windowsOf(inputs)
	d.Queries = QueriesOf(&d.Definition, d.Engine.IsRemote())
	return d
}

// windowsOf adds to each source's window how its repeats are found.
func (c *Config) windowsOf(inputs Inputs) map[string]table.Window {
	windows := map[string]table.Window{}
	for _, name := range inputs.Names {
		window := inputs.Windows[name]
		if window.Unique = c.Sources[name].unique(); !window.Equal(table.Window{}) {
			windows[name] = window
		}
	}
	if len(windows) == 0 {
		return nil
	}
	return windows
}

func (c *Config) engineOf(d DatasetConfig) Address {
	at, _ := parseEngine(cmp.Or(d.Engine, c.Engine)) // validated on its own
	return at
}

// IsWorkbook reports whether the Dataset is one.
func (d *Dataset) IsWorkbook() bool { return len(d.Definition.Sheets) > 0 }

func textsOf(definition *catalog.Definition, onSpark bool) []string {
	if onSpark {
		return definition.Spark
	}
	return definition.DuckDB
}

// QueriesOf returns none if the Definition has no SQL for that engine.
func QueriesOf(definition *catalog.Definition, onSpark bool) (queries []*sqltree.Query) {
	for _, sql := range textsOf(definition, onSpark) {
		if sql != "" || len(definition.Sheets) > 0 {
			queries = append(queries, analyse(sql))
		}
	}
	return queries
}

// LookupsOf returns those that any of queries reads.
func (s *Spec) LookupsOf(queries []*sqltree.Query) []*Lookup {
	return slices.DeleteFunc(slices.Clone(s.Lookups), func(l *Lookup) bool {
		return !slices.ContainsFunc(queries, func(q *sqltree.Query) bool { return q.Reads(l.Name) })
	})
}

// LookupsInFormat1 returns those that the digest in a manifest of format 1 took in: all whose names are in the text as words.
func (s *Spec) LookupsInFormat1(queries []*sqltree.Query) []*Lookup {
	return slices.DeleteFunc(slices.Clone(s.Lookups), func(l *Lookup) bool {
		word := regexp.MustCompile(`(?i)(^|\W)` + l.Name + `($|\W)`)
		return !slices.ContainsFunc(queries, func(q *sqltree.Query) bool { return word.MatchString(q.SQL) })
	})
}

// Digest stands for all but the rows that decides what the Dataset gives on an engine.
// Manifests hold it, so the same config must always give the same one.
func (d *Dataset) Digest(onSpark bool, lookups []catalog.Snapshot) string {
	fields := slices.Clone(d.From)
	for _, sql := range textsOf(&d.Definition, onSpark) {
		fields = append(fields, strings.TrimSpace(sql))
	}
	for _, s := range d.Sources {
		fields = append(fields, fmt.Sprint(s.Format.Time, s.Format.Columns, s.Format.Dialect)+s.Format.Suffix())
	}
	if d.Windows != nil {
		fields = append(fields, fmt.Sprint(d.Windows))
	}
	if d.IsWorkbook() {
		var sheets []Sheet
		for i, name := range d.Definition.Sheets {
			sheets = append(sheets, Sheet{name, d.Definition.DuckDB[i]})
		}
		fields = append(fields, fmt.Sprint(d.Definition.Per, sheets))
	}
	for _, l := range lookups {
		fields = append(fields, l.Name, fmt.Sprint(l.Columns, l.Checksum))
	}
	return fs.Digest(fields...)
}

// PeriodOf returns that of one of the Dataset's stored partitions.
func (d *Dataset) PeriodOf(p *catalog.Partition) (table.Span, error) {
	if built := p.Current; built != nil && (built.Timezone != d.Zone.String() || built.Every != d.Grain.Name) {
		return table.Span{}, fmt.Errorf("it was built every %s in the time zone %s, and that cannot change: put it back, or give the dataset a new name", built.Every, built.Timezone)
	}
	period, ok := d.Grain.PeriodOf(p.Dir[min(len(d.Dir)+1, len(p.Dir)):])
	if !ok {
		return table.Span{}, fmt.Errorf("%s is not the folder of a whole %s: remove it, or give the dataset a new name", p.Dir, d.Grain.Name)
	}
	return period, nil
}
