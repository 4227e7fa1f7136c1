package view

import (
	"bytes"
	"context"
	"io"

	"github.com/seqdav/seqdav/fs"
)

// A download holds at most so many small pieces, and so many of their bytes, before their turn.
const piecesAhead, bytesAhead = 16, 1 << 20

// Overlap joins pieces, and reads several small ones at once. Opening each takes longer than reading it.
func Overlap(pieces []fs.Piece) fs.Piece {
	return fs.Piece{Size: fs.Join(fs.Info{}, pieces...).Info().Size, WriteRange: func(ctx context.Context, w io.Writer, offset, n int64) (err error) {
		ctx, cancel := context.WithCancel(ctx)
		q := queue{w: w}
		defer q.abandon(cancel)
		for i := 0; i < len(pieces) && n > 0 && err == nil; i++ {
			if take := min(n, pieces[i].Size-offset); take > 0 {
				n, err = n-take, q.add(ctx, pieces[i], offset, take)
			}
			offset = max(offset-pieces[i].Size, 0)
		}
		for len(q.waiting) > 0 && err == nil {
			err = q.writeFirst()
		}
		return err
	}}
}

// A queue writes pieces in order.
type queue struct {
	w       io.Writer
	waiting []*early
	size    int64
}

// An early piece is being read before its turn.
type early struct {
	size int64
	text bytes.Buffer
	err  chan error
}

func (q *queue) add(ctx context.Context, piece fs.Piece, offset, n int64) error {
	for len(q.waiting) == piecesAhead || len(q.waiting) > 0 && q.size+n > bytesAhead {
		if err := q.writeFirst(); err != nil {
			return err
		}
	}
	if n > bytesAhead {
		return piece.WriteRange(ctx, q.w, offset, n)
	}
	e := &early{size: n, err: make(chan error, 1)}
	e.text.Grow(int(n))
	q.waiting, q.size = append(q.waiting, e), q.size+n
	go func() { e.err <- piece.WriteRange(ctx, &e.text, offset, n) }()
	return nil
}

func (q *queue) writeFirst() error {
	e := q.waiting[0]
	q.waiting, q.size = q.waiting[1:], q.size-e.size
	if err := <-e.err; err != nil {
		return err
	}
	_, err := q.w.Write(e.text.Bytes())
	return err
}

// abandon leaves nothing running.
func (q *queue) abandon(cancel func()) {
	cancel()
	for _, e := range q.waiting {
		<-e.err
	}
}
