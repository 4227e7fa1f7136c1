package spark

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/seqdav/seqdav/aggregator/columns"
	"github.com/seqdav/seqdav/aggregator/spark/connect"
	"github.com/seqdav/seqdav/aggregator/spark/worker"
	"github.com/seqdav/seqdav/codecs/table"
)

// gather has the cluster turn the tables' files into Parquet, in a folder that the caller should discard.
func gather(ctx context.Context, c *client, all inputs) (dir string, _ error) {
	var task worker.Gather
	var owners []*input // of each Input
	for _, t := range all {
		t.rows = dialect.Nothing(withCuts(t.used, len(t.cuts)))
		groups := map[string]int{}
		for _, f := range t.files {
			located, err := c.locate(f)
			if t.faults[f.Name] = cmp.Or(err, t.checkTypes(f)); t.faults[f.Name] != nil {
				continue
			}
			format := f.Format.String()
			group, known := groups[format]
			if !known {
				group, groups[format], owners = len(owners), len(owners), append(owners, t)
				task.Inputs, task.Selections = append(task.Inputs, worker.Input{Format: *f.Format}), append(task.Selections, t.selection(f.Format.Columns))
			}
			task.Inputs[group].Files = append(task.Inputs[group].Files, located)
		}
	}
	if len(owners) == 0 {
		return "", nil
	}
	j, err := readFiles(ctx, c, worker.Task{Gather: &task}, task.Inputs...)
	for _, r := range j.receipts {
		if r.Dir == "" {
			owners[r.Group].take(task.Inputs[r.Group].Files[r.File].Name, r)
		}
	}
	for group, t := range owners {
		if dir := strconv.Itoa(group); err == nil && j.files[dir] != nil {
			err = addRows(ctx, c, t, j.folder(dir), task.Selections[group].ParquetColumns(task.Inputs[group].Format.Columns))
		}
	}
	return j.dir, err
}

// selection is for those of its files that have these columns.
func (t *input) selection(stored []table.Column) worker.Selection {
	s := worker.Selection{Cuts: t.cuts}
	for _, column := range t.used {
		if at := table.IndexName(table.Names(stored), column.Name); at >= 0 {
			s.Columns = append(s.Columns, at)
		}
	}
	return s
}

func (t *input) take(file string, r worker.Receipt) {
	if r.Fault != "" {
		t.faults[file] = fmt.Errorf("%s: %s", file, r.Fault)
	}
	for cut, kept := range r.Kept {
		for key, rows := range kept {
			t.kept[cut][key] = t.kept[cut][key].Plus(rows)
		}
	}
}

// addRows adds a folder of Parquet files to a table.
func addRows(ctx context.Context, c *client, t *input, folder string, stored []table.Column) error {
	var schema []string
	for i, column := range stored {
		schema = append(schema, columns.FieldName(i)+" "+dialect.TypeOf(column))
	}
	view, used := c.newName("rows"), t.used
	t.rows += " UNION ALL " + dialect.Select(withCuts(used, len(t.cuts)), func(i int) string {
		if i >= len(used) {
			return columns.FieldName(len(stored) - len(t.cuts) + i - len(used))
		}
		return dialect.Field(stored, table.Index(stored, used[i].Name), used[i])
	}) + " FROM " + view
	location, _ := c.Locate(folder) // as its job was
	return c.session.CreateView(ctx, view, connect.Source{Format: "parquet", Schema: strings.Join(schema, ", "), Paths: []string{location}})
}
