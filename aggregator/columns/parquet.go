package columns

import (
	"encoding/binary"
	"fmt"
	"io"
	"strings"
	"sync"

	"github.com/klauspost/compress/zstd"
	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"github.com/seqdav/seqdav/aggregator/parse"
	"github.com/seqdav/seqdav/codecs/table"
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
	table.Timestamp: {Type: thrift.New(format.Int64), ConvertedType: thrift.New(deprecated.TimestampMicros)},
	table.Date:      {Type: thrift.New(format.Int32), ConvertedType: thrift.New(deprecated.Date)},
	table.Text:      {Type: thrift.New(format.ByteArray), ConvertedType: thrift.New(deprecated.UTF8)},
	table.Int:       {Type: thrift.New(format.Int64)},
	table.Float:     {Type: thrift.New(format.Double)},
	table.Bool:      {Type: thrift.New(format.Boolean)},
	table.Decimal: {
		Type: thrift.New(format.FixedLenByteArray), TypeLength: thrift.New[int32](16), ConvertedType: thrift.New(deprecated.Decimal),
		Precision: thrift.New[int32](table.DecimalDigits),
	},
}

// A Writer writes rows as Parquet, with one page for each column
// of a row group. The library's own writer takes longer than all of the parsing.
type Writer struct {
	w            io.Writer
	offset       int64
	err          error
	footer       format.FileMetaData
	chunks       []*chunk
	inGroup      int // rows
	groupBytes   int // the size at which a group is written
	compress     bool
	body, packed []byte // of the page that is being written
}

// NewWriter returns a Writer of a file that is not compressed, and whose columns have FieldNames.
func NewWriter(w io.Writer, columns []table.Column) *Writer {
	return newWriter(w, columns, groupBytes)
}

func newWriter(w io.Writer, columns []table.Column, groupBytes int) *Writer {
	p := &Writer{w: w, groupBytes: groupBytes, footer: format.FileMetaData{Version: 1}}
	p.footer.Schema = append(p.footer.Schema, format.SchemaElement{Name: "rows", NumChildren: thrift.New(int32(len(columns)))})
	for i, column := range columns {
		field := parquetTypes[column.Type]
		if column.Type == table.Decimal {
			field.Scale = thrift.New(int32(column.Scale()))
		}
		field.Name, field.RepetitionType = FieldName(i), thrift.New(format.Optional)
		p.footer.Schema, p.chunks = append(p.footer.Schema, field), append(p.chunks, newChunk(field.Type.V))
	}
	p.begin()
	return p
}

func (p *Writer) begin() {
	p.offset, p.footer.NumRows, p.footer.RowGroups = 0, 0, []format.RowGroup{}
	p.write([]byte(parse.ParquetMagic))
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
		size += len(chunk.plain) + len(chunk.present) + 4*len(chunk.indexes) + 8*len(chunk.ints)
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
		meta.DictionaryPageOffset = start
		words := format.DictionaryPageHeader{NumValues: int32(len(c.words))}
		p.writePage(&meta, format.PageHeader{Type: format.DictionaryPage, DictionaryPageHeader: thrift.New(words)}, nil, c.plain)
	} else if p.compress && c.kind != format.Int64 {
		meta.Codec = format.Zstd
	}
	var values []byte
	values, page.Encoding = c.values(p.compress)
	meta.DataPageOffset, meta.Encoding = p.offset, []format.Encoding{page.Encoding, format.RLE}
	p.writePage(&meta, format.PageHeader{Type: format.DataPage, DataPageHeader: thrift.New(page)}, c.levels(), values)
	meta.TotalCompressedSize = p.offset - start
	return meta
}

// Neither can fail, since the options are right.
var (
	zstdEncoder = sync.OnceValue(func() *zstd.Encoder {
		encoder, _ := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderCRC(false))
		return encoder
	})
	zstdDecoder = sync.OnceValue(func() *zstd.Decoder {
		decoder, _ := zstd.NewReader(nil, zstd.WithDecoderConcurrency(0))
		return decoder
	})
)

func (p *Writer) writePage(meta *format.ColumnMetaData, header format.PageHeader, levels, values []byte) {
	header.UncompressedPageSize = int32(len(levels) + len(values))
	if meta.Codec == format.Zstd {
		p.body = append(append(p.body[:0], levels...), values...)
		p.packed = zstdEncoder().EncodeAll(p.body, p.packed[:0])
		levels, values = nil, p.packed
	}
	header.CompressedPageSize = int32(len(levels) + len(values))
	encoded, _ := thrift.Marshal(new(thrift.CompactProtocol), &header) // to memory, it cannot fail
	meta.TotalUncompressedSize += int64(len(encoded)) + int64(header.UncompressedPageSize)
	p.write(encoded, levels, values)
}

// Close writes what is left. It does not close the destination.
func (p *Writer) Close() error {
	err := p.finish()
	for _, chunk := range p.chunks {
		spareChunks.Put(chunk)
	}
	return err
}

func (p *Writer) finish() error {
	if p.inGroup > 0 {
		p.writeGroup()
	}
	footer, err := thrift.Marshal(new(thrift.CompactProtocol), &p.footer)
	if err != nil {
		return err
	}
	p.write(footer, binary.LittleEndian.AppendUint32(nil, uint32(len(footer))), []byte(parse.ParquetMagic))
	return p.err
}
