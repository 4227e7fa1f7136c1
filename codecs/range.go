package codecs

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sort"

	"github.com/seqdav/seqdav/codecs/internal/block"
)

var errIndexMismatch = errors.New("the text does not have the size that was worked out for it")

// WriteRange writes n bytes of the text, from offset, to w. It decodes only
// the blocks that it needs, but a stream from its start. If it fails, it has
// written fewer than n bytes.
func (d *Decoder) WriteRange(ctx context.Context, w io.Writer, x *Index, offset, n int64) error {
	end := offset + n
	switch {
	case offset < 0 || n < 0 || end > x.size:
		return fmt.Errorf("%s has no bytes %d to %d", d.name, offset, end)
	case n == 0:
		return nil
	case d.Plain():
		_, err := io.CopyN(w, io.NewSectionReader(d.file, offset, n), n)
		return err
	case !d.Seekable():
		return WriteWindow(w, offset, n, func(w io.Writer) error { return d.WriteText(ctx, w) })
	}
	first := sort.Search(len(x.blocks), func(i int) bool { return x.blocks[i].textOffset > offset }) - 1
	if first < 0 {
		return d.explain(errIndexMismatch)
	}
	blocks := func(yield func(block.Block, error) bool) {
		for _, b := range x.blocks[first:] {
			if b.textOffset >= end || !yield(b.Block, nil) {
				return
			}
		}
	}
	return WriteWindow(w, offset-x.blocks[first].textOffset, n, func(w io.Writer) error {
		return d.eachBlockText(ctx, blocks, func(b block.Block, text []byte) error {
			if int64(len(text)) != b.TextSize {
				return d.explainAt(b, errIndexMismatch)
			}
			_, err := w.Write(text)
			return err
		})
	})
}

// WriteWindow passes on to w the n bytes from offset of what produce writes,
// and stops it there. It fails if there are not that many.
func WriteWindow(w io.Writer, offset, n int64, produce func(io.Writer) error) error {
	v := &window{w, offset, n, errors.New("the range is written")}
	switch err := produce(v); {
	case errors.Is(err, v.full):
		return nil
	case err == nil:
		return errIndexMismatch
	default:
		return err
	}
}

type window struct {
	w          io.Writer
	skip, left int64
	full       error // its own, since windows can be nested
}

func (v *window) Write(p []byte) (int, error) {
	skip := min(v.skip, int64(len(p)))
	wanted := p[skip:][:min(v.left, int64(len(p))-skip)]
	v.skip, v.left = v.skip-skip, v.left-int64(len(wanted))
	if len(wanted) > 0 {
		if _, err := v.w.Write(wanted); err != nil {
			return 0, err
		}
	}
	if v.left == 0 {
		return len(p), v.full
	}
	return len(p), nil
}
