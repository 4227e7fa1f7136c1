package spark

import (
	"fmt"
	"maps"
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
	// repeats is its Table for all periods, if it has Repeats.
	repeats *engine.Table

	// These are set once it has been gathered.
	rows   string // a query of its columns that are used, and then of its cuts
	kept   []map[int]table.Checksum
	faults map[string]error // by file
}

// inputs are known by name, a lookup also by its snapshot, and a source by how its repeats are found.
type inputs map[string]*input

func keyOf(t engine.Table) string {
	if t.Time == "" {
		return t.Name + "/" + t.Files[0].Name
	}
	if t.Repeats != nil {
		return fmt.Sprint(t.Name, t.Repeats.Unique)
	}
	return t.Name
}

func (all inputs) of(t engine.Table) *input { return all[keyOf(t)] }

// A selection is two of an input's cuts. They differ if rows are read only to find repeats.
type selection struct {
	seen, read int
}

// need adds the rows that a query reads in some partitions.
func (all inputs) need(query *sqltree.Query, periods ...engine.Table) selection {
	if all.of(periods[0]) == nil {
		all[keyOf(periods[0])] = &input{name: periods[0].Name, columns: periods[0].Columns, files: map[string]columns.File{}, faults: map[string]error{}}
	}
	t := all.of(periods[0])
	t.queries = append(t.queries, query)
	t.used = engine.UsedColumns(t.columns, t.queries)
	var own, read []worker.Span
	for _, rows := range periods {
		for _, f := range slices.Concat(rows.Files, rows.Partial) {
			t.files[f.Name] = f
		}
		if own, read = append(own, periodOf(rows)), append(read, spanOf(rows)); rows.Repeats != nil {
			t.addRepeats(rows)
		}
	}
	return selection{t.addCut(own), t.addCut(read)}
}

func (t *input) addRepeats(rows engine.Table) {
	if t.used = t.columns; t.repeats == nil { // any of them can decide which row counts
		rows.Repeats = new(*rows.Repeats)
		t.repeats = &rows
	}
	all, wanted := &t.repeats.Repeats.Wanted, rows.Repeats.Wanted
	if wanted.From.Before(all.From) {
		all.From = wanted.From
	}
	if wanted.To.After(all.To) {
		all.To = wanted.To
	}
}

// addCut splits spans where they overlap, and returns the position of their cut.
func (t *input) addCut(spans []worker.Span) int {
	change := map[int64]int{} // in how many of them hold a time
	for _, span := range spans {
		change[span[0]]++
		change[span[1]]--
	}
	var cut worker.Cut
	bounds, holding := slices.Sorted(maps.Keys(change)), 0
	for i, bound := range bounds {
		if holding += change[bound]; holding > 0 {
			cut = append(cut, worker.Span{bound, bounds[i+1]})
		}
	}
	at := slices.IndexFunc(t.cuts, func(other worker.Cut) bool { return slices.Equal(other, cut) })
	if at < 0 {
		at, t.cuts, t.kept = len(t.cuts), append(t.cuts, cut), append(t.kept, map[int]table.Checksum{})
	}
	return at
}

func spanOf(rows engine.Table) worker.Span {
	if rows.Time == "" {
		rows.Period = table.AllTime
	}
	return worker.Span{rows.Period.From.UnixMicro(), rows.Period.To.UnixMicro()}
}

func periodOf(rows engine.Table) worker.Span {
	if rows.Repeats != nil {
		rows.Period = rows.Repeats.Wanted
	}
	return spanOf(rows)
}

// keys returns the first and the last of the spans of a cut that make up another.
func (t *input) keys(cut int, span worker.Span) (first, last int) {
	first, _ = t.cuts[cut].Find(span[0])
	last, _ = t.cuts[cut].Find(span[1] - 1)
	return first, last
}

// check fails unless what was gathered is just the rows that a partition was planned to have.
func (t *input) check(cut int, rows engine.Table) error {
	var kept table.Checksum
	for key, last := t.keys(cut, spanOf(rows)); key <= last; key++ {
		kept.Add(t.kept[cut][key])
	}
	if kept.Rows == rows.Rows && (rows.Digest == 0 || kept.Digest == rows.Digest) {
		return nil
	}
	for _, f := range slices.Concat(rows.Files, rows.Partial) {
		if fault := t.faults[f.Name]; fault != nil {
			return fault
		}
	}
	return fmt.Errorf("the cluster did not find the rows of %s that it should have: a file is damaged, or %w", t.name, fs.ErrChanged)
}

// between defines the table as the rows that a partition sees.
func (t *input) between(cut int, rows engine.Table) engine.View {
	first, last := t.keys(cut, periodOf(rows))
	return t.where(cut, fmt.Sprintf("BETWEEN %d AND %d", first, last))
}

// where defines the table as its rows whose key in a cut meets a condition.
func (t *input) where(cut int, condition string) engine.View {
	list := dialect.Select(t.columns, func(i int) string {
		if slices.Contains(t.used, t.columns[i]) {
			return dialect.Name(t.columns[i].Name)
		}
		return "CAST(raise_error('name each column that the SQL uses') AS " + dialect.TypeOf(t.columns[i]) + ")"
	})
	rows := t.rows
	if t.repeats != nil {
		rows = dialect.WithoutRepeats(*t.repeats, []string{cutName(cut)}, rows)
	}
	return engine.View{Name: t.name, Rows: fmt.Sprintf("%s FROM (%s) WHERE %s %s", list, rows, cutName(cut), condition)}
}

// checkTypes refuses a file whose values the two engines would turn into the table's type differently.
func (t *input) checkTypes(f columns.File) error {
	isExact := func(c table.Column) bool { return c.Type == table.Int || c.Type == table.Decimal }
	for _, now := range t.used {
		at := table.IndexName(table.Names(f.Format.Columns), now.Name)
		if at >= 0 && f.Format.Columns[at].Type != now.Type && (!isExact(now) || !isExact(f.Format.Columns[at])) {
			return fmt.Errorf("%s has %s as %s, which is now %s: rebuild it, or use the engine duckdb", f.Name, now.Name, f.Format.Columns[at].Type, now.Type)
		}
		if at >= 0 && f.Format.Columns[at].Places > now.Places {
			return fmt.Errorf("%s has %s with more decimal places than now: rebuild it, or use the engine duckdb", f.Name, now.Name)
		}
	}
	return nil
}
