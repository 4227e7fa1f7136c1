package view

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"

	"github.com/seqdav/seqdav/codecs"
	"github.com/seqdav/seqdav/fs"
)

// A Text is what a stored file gives when it is decoded.
type Text struct {
	Stored string
	As     string // the name whose suffix counts, if not Stored
	Layout codecs.Layout
}

// A Relation is how a new text stands to an old one.
type Relation int

// The relations.
const (
	NoOldText Relation = iota
	Repeats
	Extends
	Shorter // it is the start of the old one
	Differs
	Unreadable // the old one is damaged, and the new one begins with as much as can be read of it
)

// Compare decodes two files, or takes the bytes of one that has no text. A new text that is damaged or missing differs.
func Compare(ctx context.Context, s fs.Store, old, fresh Text) (relation Relation, err error) {
	read := func(t Text, use func(io.Reader) error) error {
		f, err := s.Open(ctx, t.Stored)
		if fs.Absent(err) || errors.Is(err, fs.ErrIsDir) {
			return nil
		}
		if err != nil {
			return err
		}
		defer f.Close()
		if err = ReadText(ctx, cmp.Or(t.As, t.Stored), f, t.Layout, use); errors.Is(err, codecs.ErrForeign) {
			return use(io.NewSectionReader(f, 0, f.Info().Size))
		}
		return err
	}
	err = read(old, func(oldText io.Reader) error {
		relation = Differs
		return read(fresh, func(newText io.Reader) (err error) {
			relation, err = compareStreams(oldText, newText)
			return err
		})
	})
	switch {
	case !codecs.IsDamage(err):
		return relation, err
	case relation == NoOldText:
		return Unreadable, nil
	}
	return Differs, nil
}

func compareStreams(oldText, newText io.Reader) (Relation, error) {
	oldPiece, newPiece := make([]byte, 64<<10), make([]byte, 64<<10)
	for {
		n, oldErr := oldText.Read(oldPiece)
		m, newErr := io.ReadFull(newText, newPiece[:n])
		switch {
		case !bytes.Equal(oldPiece[:m], newPiece[:m]) || codecs.IsDamage(newErr):
			return Differs, nil
		case errors.Is(newErr, io.EOF) || errors.Is(newErr, io.ErrUnexpectedEOF):
			return Shorter, nil
		case newErr != nil:
			return Differs, newErr
		case errors.Is(oldErr, io.EOF) || codecs.IsDamage(oldErr):
			// Damage further on would spoil all of the new text.
			more, err := io.Copy(io.Discard, newText)
			switch {
			case codecs.IsDamage(oldErr):
				return Unreadable, err
			case more > 0:
				return Extends, err
			}
			return Repeats, err
		case oldErr != nil:
			return Differs, oldErr
		}
	}
}
