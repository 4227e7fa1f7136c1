// Package codecs reads the files that Hadoop stores as the text that they hold:
// SequenceFiles, and text that is compressed with one of Hadoop's codecs.
//
// A Decoder writes all of a file's text, or, given the file's Index, any range
// of it. A file that is cut or damaged gives a *FormatError, never a short text.
// Package seqfile also writes SequenceFiles.
package codecs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"sync/atomic"

	"github.com/seqdav/seqdav/codecs/compress"
	"github.com/seqdav/seqdav/codecs/internal/block"
	"github.com/seqdav/seqdav/codecs/seqfile"
)

// A FormatError reports a file whose content cannot be decoded: it is cut,
// corrupt, past a limit or of an unknown kind. Trying again will not help.
type FormatError struct {
	Name string
	Err  error
}

func (e *FormatError) Error() string { return fmt.Sprintf("cannot decode %s: %v", e.Name, e.Err) }
func (e *FormatError) Unwrap() error { return e.Err }

// IsDamage reports whether err is, or wraps, a *FormatError.
func IsDamage(err error) bool { return errors.As(err, new(*FormatError)) }

// A Decoder reads one file. It is safe for concurrent use.
type Decoder struct {
	// Seq is the header of a SequenceFile, and nil for any other file.
	Seq *seqfile.Header
	// Codec is nil for a file that is not compressed.
	Codec *compress.Codec

	name   string
	layout Layout
	file   *source
	text   compress.File // neither field is set for plain text
}

// NewDecoder returns a Decoder for a file of the given size. The format is told
// from the file's first bytes and then from the suffix of its name; a file that
// has neither is plain text. A file of zero bytes is empty text.
func NewDecoder(name string, file io.ReaderAt, size int64, layout Layout) (*Decoder, error) {
	d := &Decoder{name: name, layout: layout, file: &source{file: file, size: size}}
	if size == 0 {
		return d, nil
	}
	err := d.detect()
	if err != nil || d.file.failure.Load() != nil {
		return nil, d.explain(err)
	}
	return d, nil
}

// Plain reports whether the file is its own text.
func (d *Decoder) Plain() bool {
	return d.text.Stream == nil && d.text.Blocks == nil && !d.layout.edits()
}

// Seekable reports whether each block gives its text without those before it.
func (d *Decoder) Seekable() bool { return d.Seq != nil || d.text.Blocks != nil && !d.layout.edits() }

// IsSlow reports whether BuildIndex has to decode all of the text, and that takes much longer than to copy it.
func (d *Decoder) IsSlow() bool {
	if r, ok := d.text.Blocks.(*seqfile.Reader); ok && r.SizedByLength() {
		return false
	}
	return d.text.Stream != nil || d.Codec == compress.Gzip || d.Codec == compress.Zlib || d.Codec == compress.Bzip2
}

// WriteText writes the whole text to w, in one pass and with no index.
func (d *Decoder) WriteText(ctx context.Context, w io.Writer) error {
	if d.Seq == nil {
		w = d.layout.editor(w)
	}
	if d.text.Blocks == nil {
		return d.writeStream(ctx, w)
	}
	return d.writeBlocks(ctx, w, func(block.Block) {})
}

// writeBlocks calls before ahead of writing each.
func (d *Decoder) writeBlocks(ctx context.Context, w io.Writer, before func(block.Block)) error {
	var size int64
	err := d.eachBlockText(ctx, d.text.Blocks.Scan(), func(b block.Block, text []byte) error {
		b.TextSize = int64(len(text))
		before(b)
		n, err := w.Write(text)
		size += int64(n)
		return cmp.Or(err, d.checkExpansion(size))
	})
	if err != nil {
		return err
	}
	return d.checkPackedSize(ctx, size)
}

// Packed reports whether the file was made by seqfile.Pack.
func (d *Decoder) Packed() bool {
	if d.Seq == nil {
		return false
	}
	_, packed := d.Seq.PackedSize()
	return packed
}

// checkPackedSize notices a cut between blocks, which only a packed file can show.
func (d *Decoder) checkPackedSize(ctx context.Context, size int64) error {
	if !d.Packed() {
		return nil
	}
	if edited, ok := d.text.Blocks.(editedSeq); ok {
		// The size on record is that of the text before any edit.
		unedited := *d
		unedited.layout, unedited.text.Blocks = Layout{Layout: d.layout.Layout}, edited.Blocks
		_, err := unedited.BuildIndex(ctx)
		return err
	}
	if want, _ := d.Seq.PackedSize(); size != want {
		return d.explain(fmt.Errorf("%w: it has %d of the %d bytes that were packed", block.ErrCut, size, want))
	}
	return nil
}

// writeStream decodes a file that has no blocks.
func (d *Decoder) writeStream(ctx context.Context, w io.Writer) error {
	stream := io.NopCloser(io.NewSectionReader(d.file, 0, d.file.size))
	if d.text.Stream != nil {
		var err error
		if stream, err = d.text.Stream(); err != nil {
			return d.explain(err)
		}
	}
	defer stream.Close()
	buf := make([]byte, min(block.Target, 512+8*d.file.size))
	for size := int64(0); ctx.Err() == nil; {
		n, readErr := stream.Read(buf)
		if readErr != nil && readErr != io.EOF {
			return d.explain(readErr)
		}
		size += int64(n)
		if err := d.checkExpansion(size); err != nil {
			return err
		}
		if n > 0 {
			if _, err := w.Write(buf[:n]); err != nil {
				return err
			}
		}
		if readErr != nil {
			return nil
		}
	}
	return ctx.Err()
}

// Past freeText bytes, a text may be so many times its file. One line, repeated, gives about 400 in gzip.
const freeText, mostExpansion = 1 << 30, 2000

// checkExpansion refuses a small file that was made to keep us busy, and to fill the cache.
func (d *Decoder) checkExpansion(textSize int64) error {
	if textSize > freeText+mostExpansion*d.file.size {
		return &FormatError{d.name, fmt.Errorf("its text is over the limit of 1 GiB plus %d times its size", mostExpansion)}
	}
	return nil
}

// explain turns an error from decoding into the store's failure that caused it
// or, if the store did not fail, a FormatError.
func (d *Decoder) explain(err error) error {
	if failure := d.file.failure.Load(); failure != nil {
		return fmt.Errorf("read %s: %w", d.name, *failure)
	}
	if errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF) {
		err = block.ErrCut
	}
	return &FormatError{d.name, err}
}

func (d *Decoder) explainAt(b block.Block, err error) error {
	return d.explain(fmt.Errorf("%w (in the block at byte %d)", err, b.Offset))
}

// A source remembers that a read failed, whatever a decompressor makes of it.
type source struct {
	file    io.ReaderAt
	size    int64
	failure atomic.Pointer[error]
}

var errShrank = errors.New("the file shrank while it was read")

func (s *source) ReadAt(p []byte, offset int64) (int, error) {
	n, err := s.file.ReadAt(p, offset)
	if n == len(p) || offset+int64(n) >= s.size {
		return n, err
	}
	failure := err
	if errors.Is(err, io.EOF) {
		failure = errShrank
	}
	s.failure.Store(&failure)
	return n, failure
}
