package columns

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"io"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/parquet-go/parquet-go/format"

	"github.com/seqdav/seqdav/aggregator/parse"
	"github.com/seqdav/seqdav/codecs/table"
	"github.com/seqdav/seqdav/fs"
)

// A Segment is a compressed Parquet file that never changes. It has the columns of
// a source, and then the hash by which each row is known.
type Segment struct {
	ID     uint64 // never zero
	Size   int64
	CRC32C uint32
	Rows   int64
}

// Name returns the last element of the file's name.
func (s Segment) Name() string { return fmt.Sprintf("%016x.parquet", s.ID) }

// A SegmentWriter makes one Segment at a time, in memory.
type SegmentWriter struct {
	Segment
	rows    *Writer
	content bytes.Buffer
}

func newSegment() Segment { return Segment{ID: rand.Uint64() | 1} }

// NewSegmentWriter chooses the ID.
func NewSegmentWriter(columns []table.Column) *SegmentWriter {
	w := &SegmentWriter{Segment: newSegment()}
	w.rows = newWriter(&w.content, append(slices.Clip(columns), table.Column{Type: table.Int}), groupBytes)
	w.rows.compress = true
	return w
}

// Add takes a value for each column.
func (w *SegmentWriter) Add(values []parse.Value, hash uint64) {
	for i := range values {
		w.rows.chunks[i].add(&values[i])
	}
	w.rows.chunks[len(values)].add(&parse.Value{Int: int64(hash)})
	w.rows.endRows(1)
	w.Rows++
}

// leastGroup is the number of rows that are worth a row group of their own.
const leastGroup = 8 << 10

// EndLog follows the rows of one log. Those of the next may be of quite another time,
// and a reader can skip only whole row groups.
func (w *SegmentWriter) EndLog() {
	if w.rows.inGroup >= leastGroup {
		w.rows.writeGroup()
	}
}

// IsFull reports whether it is time for another Segment.
func (w *SegmentWriter) IsFull() bool { return w.content.Len() >= 8<<20 }

// Finish sets the rest of the Segment, and returns its content.
func (w *SegmentWriter) Finish() ([]byte, error) {
	err := w.rows.finish()
	w.Size, w.CRC32C = int64(w.content.Len()), crc32.Checksum(w.content.Bytes(), castagnoli)
	return w.content.Bytes(), err
}

// Reset begins another Segment, in the memory of the last.
func (w *SegmentWriter) Reset() {
	w.Segment = newSegment()
	w.content.Reset()
	w.rows.begin()
}

// A SegmentReader reads any rows of a Segment whose checksum has been checked. It is quickest in order.
type SegmentReader struct {
	file    io.ReaderAt
	groups  []format.RowGroup
	columns []table.Column

	first, end int64 // the rows that the pages hold
	pages      []page
	places     [][]int32
}

// NewSegmentReader takes all of the Segment's columns, or none to read only the hashes.
func NewSegmentReader(file io.ReaderAt, size int64, columns []table.Column) (*SegmentReader, error) {
	footer, err := readFooter(file, size)
	return &SegmentReader{file: file, groups: footer.RowGroups, columns: columns, pages: make([]page, len(columns)+1), places: make([][]int32, len(columns))}, err
}

// Each calls use for count rows from first on.
func (r *SegmentReader) Each(first, count int64, use func(values []parse.Value, hash uint64) error) error {
	values := make([]parse.Value, len(r.columns))
	for row := first; row < first+count; row++ {
		if row < r.first || row >= r.end {
			if err := r.load(row); err != nil {
				return err
			}
		}
		for i := range values {
			values[i] = r.pages[i].value(r.columns[i].Type, r.places[i][row-r.first])
		}
		if err := use(values, uint64(r.pages[len(values)].ints[row-r.first])); err != nil {
			return err
		}
	}
	return nil
}

func (r *SegmentReader) load(row int64) error {
	r.end = 0
	for _, group := range r.groups {
		if r.first, r.end = r.end, r.end+group.NumRows; row >= r.end {
			continue
		}
		var rows []int32
		for i := range int32(group.NumRows) {
			rows = append(rows, i)
		}
		for i := range r.columns {
			if err := r.pages[i].read(r.file, &group.Columns[i].MetaData); err != nil {
				return err
			}
			r.places[i] = r.pages[i].placesOf(r.places[i][:0], rows)
		}
		return r.pages[len(r.columns)].read(r.file, &group.Columns[len(group.Columns)-1].MetaData)
	}
	return io.ErrUnexpectedEOF
}

func (p *page) value(columnType string, place int32) parse.Value {
	switch {
	case place < 0:
		return parse.Value{Null: true}
	case columnType == table.Text:
		return parse.Value{Bytes: p.text(place)}
	case columnType == table.Decimal:
		return parse.Value{Bytes: p.plain[16*place:][:16]}
	case columnType == table.Float:
		return parse.Value{Float: math.Float64frombits(binary.LittleEndian.Uint64(p.plain[8*place:]))}
	case columnType == table.Bool:
		return parse.Value{Int: int64(p.bit(place))}
	case columnType == table.Date:
		return parse.Value{Int: p.days(place)}
	}
	return parse.Value{Int: p.ints[place]}
}

// readSegment sets only the Values and the Time of each row.
func readSegment(f File, stored fs.File, use func(*parse.Row) error) error {
	size := stored.Info().Size
	if sum, err := checksum(io.NewSectionReader(stored, 0, size)); err != nil {
		return err
	} else if sum != f.CRC32C {
		return damaged(f)
	}
	r, err := NewSegmentReader(stored, size, f.Format.Columns)
	if err != nil {
		return err
	}
	var count int64
	for _, group := range r.groups {
		count += group.NumRows
	}
	var row parse.Row
	timeColumn := table.Index(f.Format.Columns, f.Format.Time)
	return r.Each(0, count, func(values []parse.Value, _ uint64) error {
		if row.Values = values; timeColumn >= 0 {
			row.Time = parse.Micros(values[timeColumn].Int, f.Format.Columns[timeColumn].Type)
		}
		return use(&row)
	})
}
