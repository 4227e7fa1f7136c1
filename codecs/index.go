package codecs

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"io"

	"github.com/seqdav/seqdav/codecs/internal/block"
	"github.com/seqdav/seqdav/codecs/seqfile"
)

// An Index holds the exact size of one file's text, and maps offsets in the
// text to the blocks of the file. It is good for that content only.
type Index struct {
	size     int64
	lastByte byte
	packed   bool
	blocks   []indexedBlock // none for a stream
}

type indexedBlock struct {
	block.Block
	textOffset int64
}

// Size returns the size of the text.
func (x *Index) Size() int64 { return x.size }

// EndsMidLine reports whether the text has a last line with no line feed.
func (x *Index) EndsMidLine() bool { return x.size > 0 && x.lastByte != '\n' }

// Packed reports what Decoder.Packed did.
func (x *Index) Packed() bool { return x.packed }

func (x *Index) add(b block.Block) {
	x.blocks = append(x.blocks, indexedBlock{b, x.size})
	x.size += b.TextSize
}

// MarshalBinary encodes the Index. It adds no checksum.
func (x *Index) MarshalBinary() ([]byte, error) {
	data := binary.BigEndian.AppendUint64([]byte{x.lastByte, 0}, uint64(x.size))
	if x.packed {
		data[1] = 1
	}
	for _, b := range x.blocks {
		data = binary.BigEndian.AppendUint64(data, uint64(b.Offset))
		data = binary.BigEndian.AppendUint32(data, uint32(b.Size))
		data = binary.BigEndian.AppendUint32(data, uint32(b.TextSize))
	}
	return data, nil
}

// UnmarshalBinary decodes what MarshalBinary returned.
func (x *Index) UnmarshalBinary(data []byte) error {
	c := block.Over(data)
	*x = Index{lastByte: c.Byte(), packed: c.Byte() != 0}
	size := int64(c.Uint64())
	for c.More() {
		x.add(block.Block{Offset: int64(c.Uint64()), Size: c.Length(), TextSize: c.Length()})
	}
	if size < 0 || len(x.blocks) > 0 && size != x.size {
		c.Fail(errors.New("the index does not add up"))
	}
	x.size = size
	return c.Err()
}

// BuildIndex reads as much of the file as it takes to size the text exactly.
func (d *Decoder) BuildIndex(ctx context.Context) (*Index, error) {
	x := &Index{lastByte: '\n', packed: d.Packed()}
	var err error
	switch {
	case d.Plain():
		x.size = d.file.size
	case !d.Seekable():
		return d.IndexText(ctx, io.Discard)
	default:
		err = d.inOrder(ctx, d.text.Blocks.Scan(), d.measure, func(j *job) error {
			x.add(j.block)
			return d.checkExpansion(x.size)
		})
	}
	if err == nil {
		err = d.checkPackedSize(ctx, x.size)
	}
	if err != nil || x.size == 0 || d.Seq != nil && !x.packed {
		return x, err
	}
	var last bytes.Buffer
	if err := d.WriteRange(ctx, &last, x, x.size-1, 1); err != nil {
		return x, err
	}
	x.lastByte = last.Bytes()[0]
	return x, nil
}

// IndexText is BuildIndex and WriteText in one pass.
func (d *Decoder) IndexText(ctx context.Context, w io.Writer) (*Index, error) {
	x := &Index{lastByte: '\n', packed: d.Packed()}
	w = io.MultiWriter((*sizer)(x), w)
	if !d.Seekable() {
		return x, d.WriteText(ctx, w)
	}
	return x, d.writeBlocks(ctx, w, func(b block.Block) { x.blocks = append(x.blocks, indexedBlock{b, x.size}) })
}

// measure sets the text size of a block, unless Scan has.
func (d *Decoder) measure(j *job) (err error) {
	switch blocks := d.text.Blocks.(type) {
	case *seqfile.Reader:
		j.block.TextSize, err = blocks.TextSize(j.block)
	case editedSeq:
		err = d.decode(j)
		j.block.TextSize = int64(len(j.text.B))
	}
	return err
}

// A sizer is an Index that counts the text that is written to it.
type sizer Index

func (s *sizer) Write(text []byte) (int, error) {
	if len(text) > 0 {
		s.size, s.lastByte = s.size+int64(len(text)), text[len(text)-1]
	}
	return len(text), nil
}
