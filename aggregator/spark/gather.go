package spark

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/seqdav/seqdav/aggregator"
	"github.com/seqdav/seqdav/aggregator/columns"
	"github.com/seqdav/seqdav/aggregator/spark/connect"
	"github.com/seqdav/seqdav/aggregator/spark/worker"
	"github.com/seqdav/seqdav/fs"
	"github.com/seqdav/seqdav/fs/reports"
)

// A table is all the rows of a source, a dataset or a lookup that a stage needs.
type table struct {
	name    string
	columns []reports.Column
	queries []string // that read it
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
	t.queries = append(t.queries, sql)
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
	names := []string{}
	for _, column := range t.used() {
		names = append(names, quoteName(column.Name))
	}
	return definition{t.name, fmt.Sprintf("SELECT %s FROM (%s) WHERE %s = %s", cmp.Or(strings.Join(names, ", "), "0"), t.rows, cutName(cut), key)}
}

// everyColumn matches SQL that may use a column without naming it.
var everyColumn = regexp.MustCompile(`(?i)[^(\s]\s*\*|\*\s*[^)\s]|natural|struct|hash|to_json`)

// used returns the columns that its queries may read.
func (t *table) used() []reports.Column {
	sql := strings.Join(t.queries, " ")
	return slices.DeleteFunc(slices.Clone(t.columns), func(c reports.Column) bool { return !everyColumn.MatchString(sql) && !aggregator.Mentions(sql, c.Name) })
}

// gather has the cluster turn the tables' files into Parquet, in a folder that the caller should discard.
func (c *cluster) gather(ctx context.Context, all tables) (dir string, _ error) {
	var task worker.Gather
	var owners []*table // of each Input
	for _, t := range all {
		t.rows = selectList(t.used(), len(t.cuts), func(int) string { return "" }) + " WHERE false"
		groups := map[string]int{}
		for _, f := range t.files {
			located, err := c.locate(f)
			if t.faults[f.Name] = err; err != nil {
				continue
			}
			group, known := groups[f.Format.String()]
			if !known {
				group, groups[f.Format.String()], owners = len(owners), len(owners), append(owners, t)
				task.Inputs, task.Selections = append(task.Inputs, worker.Input{Format: *f.Format}), append(task.Selections, t.selection(f.Format.Columns))
			}
			task.Inputs[group].Files = append(task.Inputs[group].Files, located)
		}
	}
	if len(owners) == 0 {
		return "", nil
	}
	j, err := c.read(ctx, worker.Task{Gather: &task}, task.Inputs...)
	for _, r := range j.receipts {
		if r.Dir == "" {
			owners[r.Group].take(task.Inputs[r.Group].Files[r.File].Name, r)
		}
	}
	for group, t := range owners {
		if dir := strconv.Itoa(group); err == nil && j.files[dir] != nil {
			err = c.addRows(ctx, t, j.folder(dir), task.Selections[group].ParquetColumns(task.Inputs[group].Format.Columns))
		}
	}
	return j.dir, err
}

// selection is for those of its files that have these columns.
func (t *table) selection(stored []reports.Column) worker.Selection {
	s := worker.Selection{Cuts: t.cuts}
	for _, column := range t.used() {
		if at := reports.IndexName(reports.Names(stored), column.Name); at >= 0 {
			s.Columns = append(s.Columns, at)
		}
	}
	return s
}

func (t *table) take(file string, r worker.Receipt) {
	if r.Fault != "" {
		t.faults[file] = fmt.Errorf("%s: %s", file, r.Fault)
	}
	for cut, kept := range r.Kept {
		for key, tally := range kept {
			tally.Add(t.kept[cut][key])
			t.kept[cut][key] = tally
		}
	}
}

// addRows adds a folder of Parquet files to a table.
func (c *cluster) addRows(ctx context.Context, t *table, folder string, stored []reports.Column) error {
	var schema []string
	for i, column := range stored {
		schema = append(schema, columns.FieldName(i)+" "+sqlTypes[column.Type])
	}
	view, used := c.newName("rows"), t.used()
	t.rows += " UNION ALL " + selectList(used, len(t.cuts), func(i int) string {
		if i >= len(used) {
			return columns.FieldName(len(stored) - len(t.cuts) + i - len(used))
		}
		if at := reports.IndexName(reports.Names(stored), used[i].Name); at >= 0 {
			return columns.FieldName(at)
		}
		return ""
	}) + " FROM " + view
	location, _ := c.Locate(folder) // as its job was
	return c.session.CreateView(ctx, view, connect.Source{Format: "parquet", Schema: strings.Join(schema, ", "), Paths: []string{location}})
}
