package columns

import (
	"encoding/binary"
	"fmt"
	"io"
	"strings"

	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"github.com/seqdav/seqdav/aggregator/parse"
	"github.com/seqdav/seqdav/fs/reports"
)

const (
	groupRows  = 256 << 10
	groupBytes = 16 << 20
)

// FieldName returns what the column at a position is called in a Parquet file, whatever its real name.
func FieldName(position int) string { return fmt.Sprint("c", position) }

// FieldList returns the FieldNames of so many columns, as a list in SQL.
func FieldList(count int) string {
	names := make([]string, count)
	for i := range names {
		names[i] = FieldName(i)
	}
	return strings.Join(names, ", ")
}

var parquetTypes = map[string]format.SchemaElement{
	parse.Timestamp: {Type: thrift.New(format.Int64), ConvertedType: thrift.New(deprecated.TimestampMicros)},
	parse.Date:      {Type: thrift.New(format.Int32), ConvertedType: thrift.New(deprecated.Date)},
	parse.Text:      {Type: thrift.New(format.ByteArray), ConvertedType: thrift.New(deprecated.UTF8)},
	parse.Int:       {Type: thrift.New(format.Int64)},
	parse.Float:     {Type: thrift.New(format.Double)},
	parse.Bool:      {Type: thrift.New(format.Boolean)},
	parse.Decimal: {
		Type: thrift.New(format.FixedLenByteArray), TypeLength: thrift.New[int32](16), ConvertedType: thrift.New(deprecated.Decimal),
		Scale: thrift.New[int32](parse.DecimalScale), Precision: thrift.New[int32](parse.DecimalDigits),
	},
}

// A Writer writes rows as Parquet, with no compression, and one page for each column
// of a row group. The library's own writer takes longer than all of the parsing.
type Writer struct {
	w          io.Writer
	offset     int64
	err        error
	footer     format.FileMetaData
	chunks     []*chunk
	inGroup    int // rows
	groupBytes int // the size at which a group is written
}

// NewWriter returns a Writer of a file whose columns have FieldNames.
func NewWriter(w io.Writer, columns []reports.Column) *Writer {
	return newWriter(w, columns, groupBytes)
}

func newWriter(w io.Writer, columns []reports.Column, groupBytes int) *Writer {
	p := &Writer{w: w, groupBytes: groupBytes, footer: format.FileMetaData{Version: 1, RowGroups: []format.RowGroup{}}}
	p.footer.Schema = append(p.footer.Schema, format.SchemaElement{Name: "rows", NumChildren: thrift.New(int32(len(columns)))})
	for i, column := range columns {
		field := parquetTypes[column.Type]
		field.Name, field.RepetitionType = FieldName(i), thrift.New(format.Optional)
		p.footer.Schema, p.chunks = append(p.footer.Schema, field), append(p.chunks, newChunk(field.Type.V))
	}
	p.write([]byte(parse.ParquetMagic))
	return p
}

func (p *Writer) write(pieces ...[]byte) {
	for _, piece := range pieces {
		if p.offset += int64(len(piece)); p.err == nil {
			_, p.err = p.w.Write(piece)
		}
	}
}

// Add takes a value for each column.
func (p *Writer) Add(values []parse.Value) error {
	for i, chunk := range p.chunks {
		chunk.add(&values[i])
	}
	p.endRows(1)
	return p.err
}

// endRows follows the adding of so many rows to each chunk.
func (p *Writer) endRows(rows int) {
	size := 0
	for _, chunk := range p.chunks {
		size += len(chunk.plain) + len(chunk.present) + 4*len(chunk.indexes)
	}
	if p.inGroup += rows; p.inGroup >= groupRows || size >= p.groupBytes {
		p.writeGroup()
	}
}

func (p *Writer) writeGroup() {
	start, group := p.offset, format.RowGroup{NumRows: int64(p.inGroup)}
	for i, chunk := range p.chunks {
		group.Columns = append(group.Columns, format.ColumnChunk{MetaData: p.writeChunk(chunk, FieldName(i))})
		chunk.reset()
	}
	group.TotalByteSize = p.offset - start
	p.footer.RowGroups, p.footer.NumRows = append(p.footer.RowGroups, group), p.footer.NumRows+group.NumRows
	p.inGroup = 0
}

func (p *Writer) writeChunk(c *chunk, name string) format.ColumnMetaData {
	start := p.offset
	meta := format.ColumnMetaData{Type: c.kind, PathInSchema: []string{name}, NumValues: int64(len(c.present)), Statistics: c.statistics()}
	page := format.DataPageHeader{NumValues: int32(len(c.present)), DefinitionLevelEncoding: format.RLE, RepetitionLevelEncoding: format.RLE}
	if c.usesDictionary() {
		meta.DictionaryPageOffset, page.Encoding = start, format.RLEDictionary
		words := format.DictionaryPageHeader{NumValues: int32(len(c.words))}
		p.writePage(format.PageHeader{Type: format.DictionaryPage, DictionaryPageHeader: thrift.New(words)}, nil, c.plain)
	}
	meta.DataPageOffset, meta.Encoding = p.offset, []format.Encoding{page.Encoding, format.RLE}
	p.writePage(format.PageHeader{Type: format.DataPage, DataPageHeader: thrift.New(page)}, c.levels(), c.values())
	meta.TotalUncompressedSize, meta.TotalCompressedSize = p.offset-start, p.offset-start
	return meta
}

func (p *Writer) writePage(header format.PageHeader, levels, values []byte) {
	header.UncompressedPageSize = int32(len(levels) + len(values))
	header.CompressedPageSize = header.UncompressedPageSize
	encoded, _ := thrift.Marshal(new(thrift.CompactProtocol), &header) // to memory, it cannot fail
	p.write(encoded, levels, values)
}

// Close writes what is left. It does not close the destination.
func (p *Writer) Close() error {
	if p.inGroup > 0 {
		p.writeGroup()
	}
	for _, chunk := range p.chunks {
		spareChunks.Put(chunk)
	}
	footer, err := thrift.Marshal(new(thrift.CompactProtocol), &p.footer)
	if err != nil {
		return err
	}
	p.write(footer, binary.LittleEndian.AppendUint32(nil, uint32(len(footer))), []byte(parse.ParquetMagic))
	return p.err
}
