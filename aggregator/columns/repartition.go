package columns

import (
	"cmp"
	"context"
	"encoding/binary"
	"io"
	"os"
	"slices"
	"time"

	"github.com/parquet-go/parquet-go/format"
	"github.com/zeebo/xxh3"

	"github.com/seqdav/seqdav/aggregator/parse"
	"github.com/seqdav/seqdav/codecs/table"
)

// A Repartitioning is some rows and columns of files that have the same columns.
type Repartitioning struct {
	Files    []File
	From, To time.Time // the rows' time is at least From, and less than To
	Columns  []int     // by position
	// SplitBy is the position of a text or int column. Rows that have the same value in it go to the same file.
	SplitBy int
	Memory  int // for the rows that have not been written yet
}

// Repartition writes a Repartitioning as one or more Parquet files. It looks up a dictionary's
// words once, not for each row, and so takes a third of the time that SQL would.
func (c *Cache) Repartition(ctx context.Context, what Repartitioning, files []io.Writer) (err error) {
	all := what.Files[0].Format.Columns
	g := repartitioner{Repartitioning: what, timeColumn: slices.Index(table.Names(all), what.Files[0].Format.Time), rowsOf: make([][]int32, len(files))}
	var columns []table.Column
	for _, position := range what.Columns {
		columns = append(columns, all[position])
	}
	for _, w := range files {
		g.outs = append(g.outs, newWriter(w, columns, min(what.Memory/len(files), groupBytes)))
	}
	for i := 0; i < len(what.Files) && err == nil; i++ {
		var path string
		if path, err = c.Parquet(ctx, what.Files[i]); err == nil {
			err = cmp.Or(ctx.Err(), g.addFile(path))
		}
	}
	for _, out := range g.outs {
		err = cmp.Or(err, out.Close())
	}
	return err
}

type repartitioner struct {
	Repartitioning
	outs       []*Writer
	timeColumn int

	page             page
	selected, places []int32
	rowsOf           [][]int32 // the rows of a group that go to each file
}

func (g *repartitioner) addFile(path string) error {
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	defer f.Close()
	stat, err := f.Stat()
	if err != nil {
		return err
	}
	footer, err := readFooter(f, stat.Size())
	for i := 0; i < len(footer.RowGroups) && err == nil; i++ {
		err = g.addGroup(f, footer.RowGroups[i].Columns)
	}
	return err
}

func (g *repartitioner) addGroup(f *os.File, chunks []format.ColumnChunk) error {
	if err := g.selectRows(f, &chunks[g.timeColumn].MetaData); err != nil || len(g.selected) == 0 {
		return err
	}
	if err := g.split(f, &chunks[g.SplitBy].MetaData); err != nil {
		return err
	}
	for i, position := range g.Columns {
		if err := g.page.read(f, &chunks[position].MetaData); err != nil {
			return err
		}
		for file, rows := range g.rowsOf {
			g.places = g.page.placesOf(g.places[:0], rows)
			g.outs[file].chunks[i].addFrom(&g.page, g.places)
		}
	}
	for file, rows := range g.rowsOf {
		g.outs[file].endRows(len(rows))
	}
	return nil
}

func (g *repartitioner) selectRows(f *os.File, times *format.ColumnMetaData) error {
	g.selected = g.selected[:0]
	from, to := g.From.UnixMicro(), g.To.UnixMicro()
	if bounds := times.Statistics; bounds.MinValue != nil && (plainInt(bounds.MaxValue) < from || plainInt(bounds.MinValue) >= to) {
		return nil
	}
	if err := g.page.read(f, times); err != nil {
		return err
	}
	for row := range int32(times.NumValues) { // a time is never NULL
		var micros int64
		if times.Type == format.Int32 {
			micros = parse.Micros(g.page.days(row), table.Date)
		} else {
			micros = g.page.ints[row]
		}
		if from <= micros && micros < to {
			g.selected = append(g.selected, row)
		}
	}
	return nil
}

func (g *repartitioner) split(f *os.File, values *format.ColumnMetaData) error {
	if len(g.outs) == 1 {
		g.rowsOf[0] = g.selected
		return nil
	}
	if err := g.page.read(f, values); err != nil {
		return err
	}
	for file := range g.rowsOf {
		g.rowsOf[file] = g.rowsOf[file][:0]
	}
	g.places = g.page.placesOf(g.places[:0], g.selected)
	for i, place := range g.places {
		var hash uint64
		switch {
		case place < 0:
		case values.Type == format.Int64:
			hash = uint64(g.page.ints[place]) * 0x9e3779b97f4a7c15 >> 32
		default:
			hash = xxh3.Hash(g.page.text(place))
		}
		file := uint32(hash) % uint32(len(g.outs))
		g.rowsOf[file] = append(g.rowsOf[file], g.selected[i])
	}
	return nil
}

func plainInt(plain []byte) int64 { return int64(binary.LittleEndian.Uint64(plain)) }
