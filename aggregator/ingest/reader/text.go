package reader

import (
	"bytes"
	"context"
	"errors"
	"hash/crc32"
	"io"

	"github.com/seqdav/seqdav/aggregator/columns"
	"github.com/seqdav/seqdav/aggregator/parse"
	"github.com/seqdav/seqdav/codecs"
	"github.com/seqdav/seqdav/fs"
	"github.com/seqdav/seqdav/fs/view"
)

const (
	// A smaller file is read in one call, and always checked whole.
	leastSampled              = 256 << 10
	samplePieces, samplePiece = 8, 4 << 10
)

// A text is that of a stored log, in UTF-8.
type text struct {
	columns.File
	stored  fs.File
	isRaw   bool   // it is the stored bytes
	content []byte // if it is raw and small
}

func openText(f columns.File, stored fs.File) (*text, error) {
	t, size := &text{File: f, stored: stored}, stored.Info().Size
	head := make([]byte, min(size, 8))
	if size < leastSampled {
		head = make([]byte, size)
	}
	if err := t.readAt(head, 0); err != nil {
		return nil, err
	}
	var file io.ReaderAt = stored
	if size < leastSampled {
		t.content, file = head, bytes.NewReader(head)
	}
	decoder, err := codecs.NewDecoder(f.Name, file, size, f.Layout)
	t.isRaw = err == nil && decoder.Plain() && f.Format.IsUTF8(head)
	return t, err
}

func (t *text) readAt(p []byte, offset int64) error {
	n, err := t.stored.ReadAt(p, offset)
	switch {
	case n == len(p):
		return nil
	case errors.Is(err, io.EOF):
		return fs.ErrChanged
	}
	return err
}

// read passes use the text from offset on, which must be zero unless it is raw.
func (t *text) read(ctx context.Context, offset int64, use func(io.Reader) error) error {
	switch {
	case !t.isRaw:
		return view.ReadText(ctx, t.Name, t.stored, t.Layout, func(r io.Reader) error { return use(t.Format.Decode(r)) })
	case t.content != nil:
		return use(bytes.NewReader(t.content[offset:]))
	}
	return use(&rawReader{ctx: ctx, text: t, offset: offset})
}

// A rawReader fails if its file has been truncated, where others would end.
type rawReader struct {
	ctx          context.Context
	text         *text
	offset       int64
	buffer, left []byte
}

func (r *rawReader) Read(p []byte) (int, error) {
	if len(r.left) == 0 {
		// It reads more and more at once, since a probe wants only the first row.
		size := min(max(32<<10, 4*int64(len(r.buffer))), 512<<10, r.text.stored.Info().Size-r.offset)
		if size == 0 {
			return 0, io.EOF
		}
		r.buffer = append(r.buffer[:0], make([]byte, size)...)
		if err := errors.Join(r.ctx.Err(), r.text.readAt(r.buffer, r.offset)); err != nil {
			return 0, err
		}
		r.left, r.offset = r.buffer, r.offset+size
	}
	n := copy(p, r.left)
	r.left = r.left[n:]
	return n, nil
}

// sample returns a checksum of pieces of the first size bytes, among them the first and the last. It is zero for a text that is not sampled.
func (t *text) sample(size int64) (sum uint32, _ error) {
	if !t.isRaw || size < leastSampled {
		return 0, nil
	}
	piece := make([]byte, samplePiece)
	for i := range int64(samplePieces) {
		if err := t.readAt(piece, (size-samplePiece)*i/(samplePieces-1)); err != nil {
			return 0, err
		}
		sum = crc32.Update(sum, castagnoli, piece)
	}
	return sum | 1, nil
}

var errFound = errors.New("found")

// probeLimit is how far into a text its first row is looked for.
const probeLimit = 1 << 20

// Probe returns the hash of a log's first good row, or zero if none is found soon.
func Probe(ctx context.Context, f columns.File, stored fs.File) (first uint64, _ error) {
	t, err := openText(f, stored)
	if err == nil {
		err = t.read(ctx, 0, func(text io.Reader) error {
			_, err := f.Format.Resume(f.Name, io.LimitReader(text, probeLimit), parse.Position{}, func(row *parse.Row) error {
				if row.Fault != nil {
					return nil
				}
				_, first = Hashes(row)
				return errFound
			})
			return err
		})
	}
	if errors.Is(err, errFound) || columns.IsUnreadable(err) {
		err = nil
	}
	return first, err
}
