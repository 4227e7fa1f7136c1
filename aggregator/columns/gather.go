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

	"github.com/seqdav/seqdav/fs/reports"
)

// A Gathering is some rows and columns of logs that have one Format.
type Gathering struct {
	Logs     []File
	From, To time.Time // the rows' time is at least From, and less than To
	Columns  []int     // by position
	// SplitBy is the position of a text or int column. Rows that have the same value in it go to the same file.
	SplitBy int
	Memory  int // for the rows that have not been written yet
}

// Gather writes a Gathering as one or more Parquet files. It looks up a dictionary's
// words once, not for each row, and so takes a third of the time that SQL would.
func (c *Cache) Gather(ctx context.Context, what Gathering, files []io.Writer) (err error) {
	all := what.Logs[0].Format.Columns
	g := gatherer{Gathering: what, timeColumn: slices.Index(reports.Names(all), what.Logs[0].Format.Time), rowsOf: make([][]int32, len(files))}
	var columns []reports.Column
	for _, position := range what.Columns {
		columns = append(columns, all[position])
	}
	for _, w := range files {
		g.outs = append(g.outs, newWriter(w, columns, min(what.Memory/len(files), groupBytes)))
	}
	for i := 0; i < len(what.Logs) && err == nil; i++ {
		var path string
		if path, err = c.Parquet(ctx, what.Logs[i]); err == nil {
			err = cmp.Or(ctx.Err(), g.addFile(path))
		}
	}
	for _, out := range g.outs {
		err = cmp.Or(err, out.Close())
	}
	return err
}

type gatherer struct {
	Gathering
	outs       []*Writer
	timeColumn int

	page             page
	selected, places []int32
	rowsOf           [][]int32 // the rows of a group that go to each file
}

func (g *gatherer) addFile(path string) error {
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	defer f.Close()
	footer, err := readFooter(f)
	for i := 0; i < len(footer.RowGroups) && err == nil; i++ {
		err = g.addGroup(f, footer.RowGroups[i].Columns)
	}
	return err
}

func (g *gatherer) addGroup(f *os.File, chunks []format.ColumnChunk) error {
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

func (g *gatherer) selectRows(f *os.File, times *format.ColumnMetaData) error {
	g.selected = g.selected[:0]
	from, to := g.From.UnixMicro(), g.To.UnixMicro()
	if bounds := times.Statistics; bounds.MinValue != nil && (int64At(bounds.MaxValue, 0) < from || int64At(bounds.MinValue, 0) >= to) {
		return nil
	}
	if err := g.page.read(f, times); err != nil {
		return err
	}
	for row := range int32(times.NumValues) { // a time is never NULL
		var micros int64
		if times.Type == format.Int32 {
			micros = int64(int32(binary.LittleEndian.Uint32(g.page.plain[4*row:]))) * (24 * time.Hour).Microseconds()
		} else {
			micros = int64At(g.page.plain, row)
		}
		if from <= micros && micros < to {
			g.selected = append(g.selected, row)
		}
	}
	return nil
}

func (g *gatherer) split(f *os.File, values *format.ColumnMetaData) error {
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
		var value []byte
		switch {
		case place < 0:
		case values.Type == format.Int64:
			value = g.page.plain[8*place:][:8]
		case len(g.page.indexes) > 0:
			value = g.page.texts[g.page.indexes[place]]
		default:
			value = g.page.texts[place]
		}
		file := uint32(xxh3.Hash(value)) % uint32(len(g.outs))
		g.rowsOf[file] = append(g.rowsOf[file], g.selected[i])
	}
	return nil
}

func int64At(plain []byte, i int32) int64 { return int64(binary.LittleEndian.Uint64(plain[8*i:])) }
