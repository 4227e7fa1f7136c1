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

	"github.com/seqdav/seqdav/fs/reports"
)

// Gather writes one Parquet file of the rows of some logs whose time is at least from and less
// than to. It has only the columns at the wanted positions, in that order. The logs must have one
// Format. A dictionary's words are looked up once, not for each row, so this is quicker than SQL.
func (c *Cache) Gather(ctx context.Context, w io.Writer, logs []File, wanted []int, from, to time.Time) error {
	all := logs[0].Format.Columns
	g := gatherer{wanted: wanted, timeColumn: slices.Index(reports.Names(all), logs[0].Format.Time), from: from.UnixMicro(), to: to.UnixMicro()}
	var columns []reports.Column
	for _, position := range wanted {
		columns = append(columns, all[position])
	}
	g.out = newParquetWriter(w, columns)
	for _, log := range logs {
		path, err := c.Parquet(ctx, log)
		if err == nil {
			err = cmp.Or(ctx.Err(), g.addFile(path))
		}
		if err != nil {
			return err
		}
	}
	return g.out.close()
}

type gatherer struct {
	out        *parquetWriter
	wanted     []int
	timeColumn int
	from, to   int64

	page     page
	selected []int32 // the rows of a group that are in the time
	places   []int32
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
	return cmp.Or(err, g.out.err)
}

func (g *gatherer) addGroup(f *os.File, chunks []format.ColumnChunk) error {
	times := &chunks[g.timeColumn].MetaData
	if bounds := times.Statistics; bounds.MinValue != nil && (int64At(bounds.MaxValue, 0) < g.from || int64At(bounds.MinValue, 0) >= g.to) {
		return nil
	}
	if err := g.page.read(f, times); err != nil {
		return err
	}
	g.selected = g.selected[:0]
	for row := range int32(times.NumValues) { // a time is never NULL
		var micros int64
		if times.Type == format.Int32 {
			micros = int64(int32(binary.LittleEndian.Uint32(g.page.plain[4*row:]))) * (24 * time.Hour).Microseconds()
		} else {
			micros = int64At(g.page.plain, row)
		}
		if g.from <= micros && micros < g.to {
			g.selected = append(g.selected, row)
		}
	}
	for i := 0; i < len(g.wanted) && len(g.selected) > 0; i++ {
		if err := g.page.read(f, &chunks[g.wanted[i]].MetaData); err != nil {
			return err
		}
		g.places = g.page.placesOf(g.places[:0], g.selected)
		g.out.chunks[i].addFrom(&g.page, g.places)
	}
	g.out.endRows(len(g.selected))
	return nil
}

func int64At(plain []byte, i int32) int64 { return int64(binary.LittleEndian.Uint64(plain[8*i:])) }
