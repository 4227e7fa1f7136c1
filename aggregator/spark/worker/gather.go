package worker

import (
	"bufio"
	"bytes"
	"context"
	"slices"
	"strconv"

	"github.com/seqdav/seqdav/aggregator/columns"
	"github.com/seqdav/seqdav/aggregator/parse"
	"github.com/seqdav/seqdav/codecs/table"
)

// A Gather turns many files into a few of Parquet, in a folder that has the number of their Input.
type Gather struct {
	Inputs     []Input
	Selections []Selection // one for each
}

// A Selection says which rows and columns are wanted. The Parquet files have those
// columns, and then for each cut the position of the span that the row is in, or NULL.
type Selection struct {
	Columns []int
	Cuts    []Cut
}

// A Cut is the periods that a dataset is built for, in time order.
type Cut []Span

// A Span is from and to a time in microseconds. A row that has no time is at zero.
type Span [2]int64

// Find returns the position of the Span that holds a time, if one does.
func (c Cut) Find(time int64) (int, bool) {
	return slices.BinarySearchFunc(c, time, func(s Span, time int64) int {
		switch {
		case time < s[0]:
			return 1
		case time >= s[1]:
			return -1
		}
		return 0
	})
}

// ParquetColumns returns those of the files that are made from some with these.
func (s Selection) ParquetColumns(all []table.Column) (kept []table.Column) {
	for _, i := range s.Columns {
		kept = append(kept, all[i])
	}
	return append(kept, slices.Repeat([]table.Column{{Type: table.Int}}, len(s.Cuts))...)
}

func (g *Gather) run(ctx context.Context, zone string, lines *bufio.Reader, p *printer) error {
	tables := make([]*collector, len(g.Inputs))
	for i, input := range g.Inputs {
		tables[i] = &collector{printer: p, group: i, Selection: g.Selections[i], all: input.Format.Columns}
	}
	err := eachFile(ctx, g.Inputs, zone, lines, p, func(at Receipt, f columns.File, stored prefix) (Receipt, error) {
		t := tables[at.Group]
		for range t.Cuts {
			at.Kept = append(at.Kept, map[int]table.Checksum{})
		}
		return at, columns.ReadGoodRows(ctx, f, stored, func(row *parse.Row) error {
			if f.Format.Kind == parse.Report {
				row.Time = row.Values[0].Int // its period
			}
			return t.add(row, at.Kept)
		})
	})
	for i := 0; i < len(tables) && err == nil; i++ {
		err = tables[i].flush()
	}
	return err
}

// A collector collects the rows of one Input.
type collector struct {
	*printer
	Selection
	group int
	all   []table.Column

	rows   *columns.Writer // nil until there are any
	file   bytes.Buffer
	values []parse.Value
}

func (t *collector) add(row *parse.Row, kept []map[int]table.Checksum) error {
	t.values = t.values[:0]
	for _, i := range t.Columns {
		t.values = append(t.values, row.Values[i])
	}
	one, wanted := table.Checksum{Rows: 1, Digest: table.HashRow(row.Text)}, false
	for i, cut := range t.Cuts {
		span, found := cut.Find(row.Time)
		if t.values = append(t.values, parse.Value{Null: !found, Int: int64(span)}); found {
			kept[i][span], wanted = kept[i][span].Plus(one), true
		}
	}
	if !wanted {
		return nil
	}
	if t.rows == nil {
		t.rows = columns.NewWriter(&t.file, t.ParquetColumns(t.all))
	}
	if err := t.rows.Add(t.values); err != nil || t.file.Len() < fileSize {
		return err
	}
	return t.flush()
}

func (t *collector) flush() error {
	if t.rows == nil {
		return nil
	}
	if err := t.rows.Close(); err != nil {
		return err
	}
	t.rows = nil
	return t.print(Receipt{Dir: strconv.Itoa(t.group), Group: t.group}, &t.file)
}
