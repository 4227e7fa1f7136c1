package spark

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"

	"github.com/seqdav/seqdav/aggregator"
	"github.com/seqdav/seqdav/aggregator/columns"
	"github.com/seqdav/seqdav/aggregator/parse"
	"github.com/seqdav/seqdav/aggregator/spark/worker"
	"github.com/seqdav/seqdav/fs"
	"github.com/seqdav/seqdav/fs/reports"
)

// A table is all the rows of a source, a dataset or a lookup that a stage needs.
type table struct {
	name    string
	columns []reports.Column
	used    []reports.Column // the others are not gathered
	files   map[string]columns.File
	cuts    []worker.Cut

	// These are set once it has been gathered.
	rows   string // a query of its columns that are used, and then of its cuts
	kept   []map[int]reports.Tally
	faults map[string]error // by file
}

// tables are known by name.
type tables map[string]*table

// need adds the rows that a query reads in some partitions. It returns the cut that tells those apart.
func (all tables) need(sql string, shares ...aggregator.Table) (cut int) {
	name := shares[0].Name
	if all[name] == nil {
		all[name] = &table{name: name, columns: shares[0].Columns, files: map[string]columns.File{}, faults: map[string]error{}}
	}
	t, spans := all[name], worker.Cut{}
	t.use(sql)
	for _, share := range shares {
		for _, f := range slices.Concat(share.Files, share.Partial) {
			t.files[f.Name] = f
		}
		spans = append(spans, spanOf(share))
	}
	slices.SortFunc(spans, func(a, b worker.Span) int { return cmp.Compare(a[0], b[0]) })
	if cut = slices.IndexFunc(t.cuts, func(c worker.Cut) bool { return slices.Equal(c, spans) }); cut < 0 {
		cut, t.cuts, t.kept = len(t.cuts), append(t.cuts, spans), append(t.kept, map[int]reports.Tally{})
	}
	return cut
}

func spanOf(share aggregator.Table) worker.Span {
	if share.Time == "" {
		share.Period = aggregator.AllTime
	}
	return worker.Span{share.Period.From.UnixMicro(), share.Period.To.UnixMicro()}
}

// key returns what a cut's column has in the rows of share.
func (t *table) key(cut int, share aggregator.Table) int {
	key, _ := t.cuts[cut].Find(spanOf(share)[0])
	return key
}

// check fails unless what was gathered is just the rows that a share was planned to have.
func (t *table) check(cut int, share aggregator.Table) error {
	if t.kept[cut][t.key(cut, share)] == share.Tally {
		return nil
	}
	for _, f := range slices.Concat(share.Files, share.Partial) {
		if fault := t.faults[f.Name]; fault != nil {
			return fault
		}
	}
	return fmt.Errorf("the cluster did not find the rows of %s that it should have: a file is damaged, or %w", t.name, fs.ErrChanged)
}

// where defines the table as its rows that have a key in a cut.
func (t *table) where(cut int, key string) definition {
	list := selectList(t.columns, 0, func(i int) string {
		if slices.Contains(t.used, t.columns[i]) {
			return quoteName(t.columns[i].Name)
		}
		return "CAST(raise_error('name each column that the SQL uses') AS " + sqlTypes[t.columns[i].Type] + ")"
	})
	return definition{t.name, fmt.Sprintf("%s FROM (%s) WHERE %s = %s", list, t.rows, cutName(cut), key)}
}

var (
	countOfRows = regexp.MustCompile(`(?i)count\s*\(\s*\*\s*\)`)
	// everyColumn matches SQL that may use a column without naming it.
	everyColumn = regexp.MustCompile(`(?i)\*|\bnatural\b|\btable\b|(^|\()\s*from\b`)
)

// use adds the columns that a query may read.
func (t *table) use(sql string) {
	readsAll := everyColumn.MatchString(countOfRows.ReplaceAllString(sql, ""))
	for _, column := range t.columns {
		if !slices.Contains(t.used, column) && (readsAll || aggregator.Mentions(sql, column.Name)) {
			t.used = append(t.used, column)
		}
	}
}

// checkTypes refuses a file whose values the two engines would turn into the table's type differently.
func (t *table) checkTypes(f columns.File) error {
	isExact := func(c reports.Column) bool { return c.Type == parse.Int || c.Type == parse.Decimal }
	for _, now := range t.used {
		at := reports.IndexName(reports.Names(f.Format.Columns), now.Name)
		if at >= 0 && f.Format.Columns[at].Type != now.Type && (!isExact(now) || !isExact(f.Format.Columns[at])) {
			return fmt.Errorf("%s has %s as %s, which is now %s: rebuild it, or use the engine duckdb", f.Name, now.Name, f.Format.Columns[at].Type, now.Type)
		}
	}
	return nil
}
