package spec

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"
	_ "time/tzdata" // Windows has no zone files

	"github.com/seqdav/seqdav/aggregator/workbook"
	"github.com/seqdav/seqdav/codecs/seqfile"
	"github.com/seqdav/seqdav/codecs/table"
	"github.com/seqdav/seqdav/fs/catalog"
	"github.com/seqdav/seqdav/fs/rules"
)

// A name is also a table's name in SQL and a folder's name on Windows.
var nameSyntax = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9_-]*$`)

// mistakes collects what is wrong with a Config, each under its key.
type mistakes []error

func (m *mistakes) add(key string, err error) {
	if err != nil {
		*m = append(*m, fmt.Errorf("%s: %w", key, err))
	}
}

// Validate reports every mistake that can be found without reading the store.
func (c *Config) Validate() error {
	var m mistakes
	m.add("timezone", checkZone(c.Timezone))
	if c.Refresh <= 0 {
		m.add("refresh", errors.New("it must be more than zero"))
	}
	m.add("engine", checkEngine(c.Engine))
	_, err := c.memoryLimit()
	m.add("memory", err)
	if c.Cores < 0 {
		m.add("cores", errors.New("it cannot be less than zero"))
	}
	m.add("rules", c.Rules.Validate())
	m.add("codec", seqfile.CheckCodec(c.Codec))

	taken := map[string]bool{}
	checkName := func(kind, name string) string {
		key := kind + "." + name
		if !nameSyntax.MatchString(name) {
			m.add(key, errors.New("a name is a letter, and then letters, digits, _ or -"))
		} else if taken[strings.ToLower(name)] {
			m.add(key, errors.New("another source, lookup, dataset or workbook has this name"))
		}
		taken[strings.ToLower(name)] = true
		return key
	}
	for _, name := range sortedKeys(c.Sources) {
		c.Sources[name].check(&m, checkName("sources", name))
	}
	for _, name := range sortedKeys(c.Lookups) {
		c.Lookups[name].check(&m, checkName("lookups", name))
	}
	for _, name := range sortedKeys(c.Datasets) {
		c.checkDataset(&m, checkName("datasets", name), name)
	}
	for _, name := range sortedKeys(c.Workbooks) {
		c.checkWorkbook(&m, checkName("workbooks", name), c.Workbooks[name])
	}
	return errors.Join(m...)
}

func checkZone(name string) error {
	if name == "" || name == "Local" {
		return errors.New("name a zone, such as UTC or Europe/Berlin")
	}
	_, err := time.LoadLocation(name)
	return err
}

const leastMemory = 400e6

func (c *Config) memoryLimit() (int64, error) {
	var limit rules.Size
	err := limit.UnmarshalText([]byte(c.Memory))
	if err == nil && limit < leastMemory {
		err = errors.New("it must be at least 400MB")
	}
	return int64(limit), err
}

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }

func checkEngine(engine string) error {
	_, err := parseEngine(engine)
	return err
}

func (l LookupConfig) check(m *mistakes, key string) {
	m.add(key+".file", checkPath(l.File))
	if len(l.Key) == 0 {
		m.add(key+".key", errors.New("name the columns that identify a row"))
	}
	m.add(key+".columns", l.Columns.Check())
	l.Check(func(dialectKey string, err error) { m.add(key+"."+dialectKey, err) })
}

// ShareName turns a path as people write it into a name in the store.
func ShareName(written string) string { return path.Clean(strings.TrimPrefix(written, "/")) }

func checkPath(written string) error {
	switch name := ShareName(written); {
	case name == "." || strings.HasPrefix(name+"/", "../") || strings.Contains(name, `\`):
		return fmt.Errorf("%q is not a path in the share, with / between its folders", written)
	case catalog.Contains(name):
		return errors.New("to read a report, name its dataset in from")
	}
	return nil
}

// Check refuses an unknown type, and a name that is empty or repeated.
func (c Columns) Check() error {
	taken := map[string]bool{"": true}
	for _, column := range c {
		if !slices.Contains(table.Types, column.Type) {
			return fmt.Errorf("the type of %s is %q, which is not one of %s", column.Name, column.Type, strings.Join(table.Types, ", "))
		}
		if taken[strings.ToLower(column.Name)] {
			return fmt.Errorf("the column name %q is empty or repeated", column.Name)
		}
		taken[strings.ToLower(column.Name)] = true
	}
	return nil
}

func (c *Config) checkDataset(m *mistakes, key, name string) {
	d := c.Datasets[name]
	c.checkInputs(m, key, d.Every, d.From)
	m.add(key+".sql", c.checkRunningTotal(d.Every, d.From, cmp.Or(d.SQL.DuckDB, d.SQL.Spark)))
	m.add(key+".engine", checkEngine(d.Engine))
	if onSpark := c.engineOf(d).IsRemote(); onSpark && strings.TrimSpace(d.SQL.Spark) == "" || !onSpark && strings.TrimSpace(d.SQL.DuckDB) == "" {
		m.add(key+".sql", errors.New("it is missing, or there is none for the dataset's engine"))
	}
	if DatasetDir(strings.ToLower(name)) == catalog.WorkbooksDir {
		m.add(key, errors.New("that folder is for the workbooks: choose another name"))
	}
	if cycle := c.cycle([]string{name}, map[string]bool{}); cycle != nil {
		m.add(key+".from", fmt.Errorf("a cycle: %s", strings.Join(cycle, " -> ")))
	}
}

func (c *Config) checkWorkbook(m *mistakes, key string, w WorkbookConfig) {
	if c.checkInputs(m, key, w.Every, w.From); len(w.Sheets) == 0 {
		m.add(key, errors.New("it needs sheets"))
	}
	for _, name := range w.From.Names {
		if _, isSource := c.Sources[name]; isSource {
			m.add(key+".from", fmt.Errorf("%q is not a dataset", name))
		}
	}
	for i, sheet := range w.Sheets {
		m.add(key+".sheets", cmp.Or(workbook.CheckSheetName(sheet.Name), c.checkRunningTotal(w.Every, w.From, sheet.SQL)))
		if slices.ContainsFunc(w.Sheets[:i], func(other Sheet) bool { return strings.EqualFold(other.Name, sheet.Name) }) {
			m.add(key+".sheets", fmt.Errorf("two are called %s", sheet.Name))
		}
	}
}
