package columns

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"slices"

	"github.com/parquet-go/parquet-go/encoding/delta"
	"github.com/parquet-go/parquet-go/encoding/plain"
	"github.com/parquet-go/parquet-go/encoding/rle"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
)

// A page is a chunk that has been read back. It trusts the file, whose checksum has been checked.
type page struct {
	stored, unpacked []byte
	present          []byte   // for each row, or empty if none is NULL
	plain            []byte   // the values, or the dictionary
	ints             []int64  // those of plain, if they are of that kind
	texts            [][]byte // those of plain, if they are texts
	indexes          []int32  // empty if there is no dictionary
}

func readFooter(f io.ReaderAt, fileSize int64) (footer format.FileMetaData, _ error) {
	var size [4]byte
	end := fileSize - 8
	_, err := f.ReadAt(size[:], end)
	encoded := make([]byte, binary.LittleEndian.Uint32(size[:]))
	if err == nil {
		_, err = f.ReadAt(encoded, end-int64(len(encoded)))
	}
	if err != nil {
		return footer, err
	}
	return footer, thrift.Unmarshal(new(thrift.CompactProtocol), encoded, &footer)
}

// pageBody returns what follows the header of a page.
func pageBody(stored []byte) ([]byte, error) {
	var header format.PageHeader
	err := thrift.NewDecoder(new(thrift.CompactProtocol).NewReader(bytes.NewReader(stored))).Decode(&header)
	return stored[len(stored)-int(header.CompressedPageSize):], err
}

func (p *page) read(f io.ReaderAt, meta *format.ColumnMetaData) error {
	start := meta.DataPageOffset
	if meta.DictionaryPageOffset > 0 {
		start = meta.DictionaryPageOffset
	}
	p.stored = slices.Grow(p.stored[:0], int(meta.TotalCompressedSize))[:meta.TotalCompressedSize]
	if _, err := f.ReadAt(p.stored, start); err != nil {
		return err
	}
	data, err := pageBody(p.stored[meta.DataPageOffset-start:])
	if err == nil && meta.Codec == format.Zstd {
		p.unpacked, err = zstdDecoder().DecodeAll(data, p.unpacked[:0])
		data = p.unpacked
	}
	if err != nil {
		return err
	}
	levelsEnd := 4 + binary.LittleEndian.Uint32(data)
	p.present, p.plain, p.texts, p.indexes = p.present[:0], data[levelsEnd:], p.texts[:0], p.indexes[:0]
	var levelsErr, indexesErr error
	if meta.Statistics.NullCount > 0 {
		p.present, levelsErr = (&rle.Encoding{BitWidth: 1}).DecodeLevels(p.present, data[4:levelsEnd])
	}
	if meta.DictionaryPageOffset > 0 {
		p.indexes, indexesErr = new(rle.DictionaryEncoding).DecodeInt32(p.indexes, p.plain)
		p.plain, err = pageBody(p.stored[:meta.DataPageOffset-start])
	}
	if meta.Encoding[0] == format.DeltaBinaryPacked {
		p.ints, err = new(delta.BinaryPackedEncoding).DecodeInt64(p.ints, p.plain)
	} else if meta.Type == format.Int64 {
		p.ints, err = new(plain.Encoding).DecodeInt64(p.ints, p.plain)
	}
	for rest := p.plain; meta.Type == format.ByteArray && len(rest) > 0 && err == nil; {
		end := 4 + binary.LittleEndian.Uint32(rest)
		p.texts, rest = append(p.texts, rest[4:end]), rest[end:]
	}
	return errors.Join(err, levelsErr, indexesErr)
}

func (p *page) text(place int32) []byte {
	if len(p.indexes) > 0 {
		place = p.indexes[place]
	}
	return p.texts[place]
}

func (p *page) bit(place int32) byte { return p.plain[place/8] >> (place % 8) & 1 }

func (p *page) days(place int32) int64 {
	return int64(int32(binary.LittleEndian.Uint32(p.plain[4*place:])))
}

// placesOf appends where each of some rows, in rising order, is among the values, or -1 for NULL.
func (p *page) placesOf(places, rows []int32) []int32 {
	if len(p.present) == 0 {
		return append(places, rows...)
	}
	place, counted := int32(0), int32(0)
	for _, row := range rows {
		place, counted = place+int32(bytes.Count(p.present[counted:row], []byte{1})), row
		if places = append(places, place); p.present[row] == 0 {
			places[len(places)-1] = -1
		}
	}
	return places
}

// addFrom adds the values at some places of a page of the same kind.
func (c *chunk) addFrom(p *page, places []int32) {
	own := slices.Repeat([]int32{-1}, min(len(p.texts), len(p.indexes))) // our index for each of its words
	for _, place := range places {
		if place < 0 {
			c.present = append(c.present, 0)
			continue
		}
		switch c.kind {
		case format.ByteArray:
			if len(p.indexes) == 0 {
				c.addText(p.texts[place])
			} else if word := p.indexes[place]; own[word] >= 0 && !c.overflown {
				c.indexes = append(c.indexes, own[word])
			} else if c.addText(p.texts[word]); !c.overflown {
				own[word] = c.indexes[len(c.indexes)-1]
			}
		case format.Int64:
			c.addInt64(p.ints[place])
		case format.Boolean:
			c.addBit(p.bit(place))
		default:
			width := fixedWidths[c.kind]
			c.plain = append(c.plain, p.plain[place*width:][:width]...)
		}
		c.present, c.count = append(c.present, 1), c.count+1
	}
}

var fixedWidths = [...]int32{format.Int32: 4, format.Double: 8, format.FixedLenByteArray: 16}
