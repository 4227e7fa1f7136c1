package spark

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/seqdav/seqdav/aggregator/columns"
	"github.com/seqdav/seqdav/aggregator/engine"
	"github.com/seqdav/seqdav/aggregator/spark/worker"
	"github.com/seqdav/seqdav/aggregator/sqltree"
	"github.com/seqdav/seqdav/codecs/table"
	"github.com/seqdav/seqdav/fs"
)

// An input is all the rows of a source, a dataset or a lookup that a stage needs.
type input struct {
	name    string
	columns []table.Column
	queries []*sqltree.Query
	used    []table.Column // the others are not gathered
	files   map[string]columns.File
	cuts    []worker.Cut

	// These are set once it has been gathered.
	rows   string // a query of its columns that are used, and then of its cuts
	kept   []map[int]table.Checksum
	faults map[string]error // by file
}

// inputs are known by name, and a lookup also by its snapshot.
type inputs map[string]*input

func keyOf(t engine.Table) string {
	if t.Time == "" {
		return t.Name + "/" + t.Files[0].Name
	}
	return t.Name
}

func (all inputs) of(t engine.Table) *input { return all[keyOf(t)] }

// need adds the rows that a query reads in some partitions. It returns the cut that tells those apart.
func (all inputs) need(query *sqltree.Query, periods ...engine.Table) (cut int) {
	if all.of(periods[0]) == nil {
		all[keyOf(periods[0])] = &input{name: periods[0].Name, columns: periods[0].Columns, files: map[string]columns.File{}, faults: map[string]error{}}
	}
	t, spans := all.of(periods[0]), worker.Cut{}
	t.queries = append(t.queries, query)
	t.used = engine.UsedColumns(t.columns, t.queries)
	for _, rows := range periods {
		for _, f := range slices.Concat(rows.Files, rows.Partial) {
			t.files[f.Name] = f
		}
		spans = append(spans, spanOf(rows))
	}
	slices.SortFunc(spans, func(a, b worker.Span) int { return cmp.Compare(a[0], b[0]) })
	if cut = slices.IndexFunc(t.cuts, func(c worker.Cut) bool { return slices.Equal(c, spans) }); cut < 0 {
		cut, t.cuts, t.kept = len(t.cuts), append(t.cuts, spans), append(t.kept, map[int]table.Checksum{})
	}
	return cut
}

func spanOf(rows engine.Table) worker.Span {
	if rows.Time == "" {
		rows.Period = table.AllTime
	}
	return worker.Span{rows.Period.From.UnixMicro(), rows.Period.To.UnixMicro()}
}

// key returns what a cut's column has in some rows.
func (t *input) key(cut int, rows engine.Table) int {
	key, _ := t.cuts[cut].Find(spanOf(rows)[0])
	return key
}

// check fails unless what was gathered is just the rows that a partition was planned to have.
func (t *input) check(cut int, rows engine.Table) error {
	if kept := t.kept[cut][t.key(cut, rows)]; kept.Rows == rows.Rows && (rows.Digest == 0 || kept.Digest == rows.Digest) {
		return nil
	}
	for _, f := range slices.Concat(rows.Files, rows.Partial) {
		if fault := t.faults[f.Name]; fault != nil {
			return fault
		}
	}
	return fmt.Errorf("the cluster did not find the rows of %s that it should have: a file is damaged, or %w", t.name, fs.ErrChanged)
}

// where defines the table as its rows that have a key in a cut.
func (t *input) where(cut int, key string) engine.View {
	list := dialect.Select(t.columns, func(i int) string {
		if slices.Contains(t.used, t.columns[i]) {
			return dialect.Name(t.columns[i].Name)
		}
		return "CAST(raise_error('name each column that the SQL uses') AS " + dialect.Types[t.columns[i].Type] + ")"
	})
	return engine.View{Name: t.name, Rows: fmt.Sprintf("%s FROM (%s) WHERE %s = %s", list, t.rows, cutName(cut), key)}
}

// checkTypes refuses a file whose values the two engines would turn into the table's type differently.
func (t *input) checkTypes(f columns.File) error {
	isExact := func(c table.Column) bool { return c.Type == table.Int || c.Type == table.Decimal }
	for _, now := range t.used {
		at := table.IndexName(table.Names(f.Format.Columns), now.Name)
		if at >= 0 && f.Format.Columns[at].Type != now.Type && (!isExact(now) || !isExact(f.Format.Columns[at])) {
			return fmt.Errorf("%s has %s as %s, which is now %s: rebuild it, or use the engine duckdb", f.Name, now.Name, f.Format.Columns[at].Type, now.Type)
		}
	}
	return nil
}
