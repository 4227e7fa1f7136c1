package seqfile

import (
	"cmp"
	"crypto/rand"
	"encoding/binary"
	"fmt"
	"io"

	"github.com/seqdav/seqdav/codecs/compress"
	"github.com/seqdav/seqdav/codecs/internal/block"
	"github.com/seqdav/seqdav/codecs/writable"
)

const (
	// DefaultBlockSize is the size of keys and values at which Hadoop ends a block.
	DefaultBlockSize = 1_000_000
	// MaxRecord is the largest record that a Writer takes. Its text stays
	// within what a Reader takes, even as hex pairs.
	MaxRecord = block.Max / 4
)

// WriterOptions describes a new file.
type WriterOptions struct {
	Key, Value writable.Class
	// Codec is a codec's name, or the Java class to record for it. The default is snappy.
	Codec     string
	Metadata  map[string]string
	BlockSize int // the default is DefaultBlockSize
	// Padded follows the values of each block with an empty stream, which readers
	// pass over. So a file that has records ends in its codec's Padding.
	Padded bool
}

// A Writer writes a block-compressed SequenceFile. It remembers its first error.
type Writer struct {
	dst       io.Writer
	codec     *compress.Codec
	sync      [16]byte
	blockSize int
	padding   []byte

	count    int64
	sections [sectionCount][]byte
	out      []byte
	scratch  []byte
	err      error
}

// CheckCodec returns an error unless a Writer can use the named codec.
func CheckCodec(name string) error {
	_, err := NewWriter(io.Discard, WriterOptions{Codec: name})
	return err
}

// NewWriter writes a header to dst. The file is complete once Close succeeds.
func NewWriter(dst io.Writer, opts WriterOptions) (*Writer, error) {
	class := cmp.Or(opts.Codec, compress.Snappy.Name)
	codec, err := compress.Lookup(class)
	if err != nil || !codec.CanEncode() {
		return nil, fmt.Errorf("cannot write the codec %q: use snappy, lz4, zstd, zlib, gzip or lzo", class)
	}
	if class == codec.Name {
		class = codec.Class()
	}
	h := Header{KeyClass: opts.Key.String(), ValueClass: opts.Value.String(), CodecClass: class, Metadata: opts.Metadata}
	_, _ = rand.Read(h.Sync[:]) // never fails
	if _, err := dst.Write(h.appendTo(nil)); err != nil {
		return nil, err
	}
	w := &Writer{dst: dst, codec: codec, sync: h.Sync, blockSize: cmp.Or(opts.BlockSize, DefaultBlockSize)}
	if opts.Padded {
		w.padding, err = codec.Encode(nil, nil)
	}
	return w, err
}

// Padding returns what a Padded file of the named codec ends in.
func Padding(codec string) ([]byte, error) {
	w, err := NewWriter(io.Discard, WriterOptions{Codec: codec, Padded: true})
	if err != nil {
		return nil, err
	}
	return w.padding, nil
}

// Append adds a record. The key and value are serialized Writables.
func (w *Writer) Append(key, value []byte) error {
	if size := len(key) + len(value); w.err == nil && size > MaxRecord {
		w.err = fmt.Errorf("a record has %d bytes, and the limit is %d MiB", size, MaxRecord>>20)
	}
	if w.err != nil {
		return w.err
	}
	s := &w.sections
	s[keyLengths] = writable.AppendVInt(s[keyLengths], int64(len(key)))
	s[keyData] = append(s[keyData], key...)
	s[valueLengths] = writable.AppendVInt(s[valueLengths], int64(len(value)))
	s[valueData] = append(s[valueData], value...)
	if w.count++; max(len(s[keyData])+len(s[valueData]), int(w.count)) >= w.blockSize {
		w.err = w.writeBlock()
	}
	return w.err
}

// Close writes the last block. It does not close the destination.
func (w *Writer) Close() error {
	if w.err == nil && w.count > 0 {
		w.err = w.writeBlock()
	}
	return w.err
}

func (w *Writer) writeBlock() (err error) {
	w.out = append(binary.BigEndian.AppendUint32(w.out[:0], syncEscape), w.sync[:]...)
	w.out = writable.AppendVInt(w.out, w.count)
	for i, section := range w.sections {
		if w.scratch, err = w.codec.Encode(w.scratch[:0], section); err != nil {
			return err
		}
		if i == valueData {
			w.scratch = append(w.scratch, w.padding...)
		}
		w.out = append(writable.AppendVInt(w.out, int64(len(w.scratch))), w.scratch...)
		w.sections[i] = section[:0]
	}
	w.count = 0
	_, err = w.dst.Write(w.out)
	return err
}
