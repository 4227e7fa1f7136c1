package view_test

import (
	"context"
	"errors"
	"io"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/seqdav/seqdav/fs"
	"github.com/seqdav/seqdav/fs/view"
)

func TestOverlapKeepsTheOrderAndStopsAtAFailure(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	var pieces []fs.Piece
	whole := ""
	for i := range 60 {
		text := strings.Repeat(string(rune('0'+i)), random.IntN(1<<22)>>random.IntN(23))
		pieces, whole = append(pieces, fs.TextPiece(text)), whole+text
	}
	for range 50 {
		offset := random.IntN(len(whole))
		n := random.IntN(len(whole) - offset)
		var got strings.Builder
		if err := view.Overlap(pieces).WriteRange(t.Context(), &got, int64(offset), int64(n)); err != nil || got.String() != whole[offset:offset+n] {
			t.Fatalf("%d bytes at %d are wrong: %v", n, offset, err)
		}
	}
	broken := fs.Piece{Size: 1, WriteRange: func(context.Context, io.Writer, int64, int64) error { return fs.ErrChanged }}
	var got strings.Builder
	err := view.Overlap([]fs.Piece{fs.TextPiece("a"), broken, fs.TextPiece("c")}).WriteRange(t.Context(), &got, 0, 3)
	if !errors.Is(err, fs.ErrChanged) || got.String() != "a" {
		t.Errorf("got %q, %v", &got, err)
	}
}
