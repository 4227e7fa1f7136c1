package view

import (
	"bufio"
	"context"
	"errors"
	"io"
	"path"
	"sync/atomic"

	"github.com/seqdav/seqdav/codecs"
	"github.com/seqdav/seqdav/fs"
	"github.com/seqdav/seqdav/fs/rules"
)

// textFormat is part of every view's version. Change it when the same stored
// bytes come to give other text, or an index is encoded differently.
const textFormat = "text 1"

// A text is what one version of a stored file gives under one Layout.
type text struct {
	name    string
	stored  fs.Info
	version string
	index   *codecs.Index // of no use if there is damage
	damage  error
	skipped atomic.Int64 // bytes that have been decoded only to reach ranges
}

// textVersion includes the suffix, since that can decide the codec.
func textVersion(name string, stored fs.Info, layout codecs.Layout) string {
	return fs.Digest(textFormat, stored.Version, path.Ext(name), layout.String())
}

// size is the stored size if there is damage.
func (t *text) size() int64 {
	if t.damage != nil {
		return t.stored.Size
	}
	return t.index.Size()
}

func textKey(name string, stored fs.Info, layout codecs.Layout) string {
	return stored.Version + name + "\x00" + layout.String()
}

// A purpose is why a text is looked at.
type purpose bool

const toSize, toRead purpose = false, true

// text describes the given version of a file or, if that has been replaced, a later one.
func (s *Store) text(ctx context.Context, name string, stored fs.Info, layout codecs.Layout, why purpose) (*text, error) {
	return s.texts.Get(ctx, textKey(name, stored, layout), func(ctx context.Context) (*text, error) {
		t := &text{name: name, stored: stored, version: textVersion(name, stored, layout)}
		if t.index = s.indexes.load(name, layout, t.version); t.index != nil {
			return t, nil
		}
		f, err := s.Store.Open(fs.Incidental(ctx), name)
		if errors.Is(err, fs.ErrPermission) || errors.Is(err, fs.ErrStillOpen) || errors.Is(err, errors.ErrUnsupported) {
			t.damage = err
			return t, nil
		}
		if err != nil {
			return nil, err
		}
		defer f.Close()
		return s.buildText(ctx, name, f, layout, why)
	})
}

func (s *Store) buildText(ctx context.Context, name string, f fs.File, layout codecs.Layout, why purpose) (*text, error) {
	t := &text{name: name, stored: f.Info(), version: textVersion(name, f.Info(), layout)}
	decoder, err := newDecoder(name, f, layout)
	if err == nil && why == toRead && s.mayCopy(t, decoder) {
		t.index, err = s.copyText(ctx, t, decoder)
	} else if err == nil {
		t.index, err = decoder.BuildIndex(ctx)
	}
	switch {
	case codecs.IsDamage(err):
		t.damage = err
	case err != nil:
		return nil, err
	default:
		s.indexes.save(name, layout, t.version, t.index)
	}
	return t, nil
}

// newDecoder leaves a packed file as it was, since no rule changed it before it was packed.
func newDecoder(name string, f fs.File, layout codecs.Layout) (*codecs.Decoder, error) {
	decoder, err := codecs.NewDecoder(name, f, f.Info().Size, layout)
	if err == nil && decoder.Packed() && layout.String() != "" {
		return codecs.NewDecoder(name, f, f.Info().Size, codecs.Layout{})
	}
	return decoder, err
}

// Decode opens the text of a stored file, whatever its name and format. No rule applies.
func (s *Store) Decode(ctx context.Context, stored string, layout codecs.Layout) (fs.File, error) {
	return s.open(ctx, stored, rules.Settings{Layout: layout})
}

func (s *Store) open(ctx context.Context, stored string, settings rules.Settings) (fs.File, error) {
	f, err := s.Store.Open(ctx, stored)
	if err != nil {
		return nil, err
	}
	decoded, err := s.decode(ctx, stored, f, settings)
	if err != nil {
		_ = f.Close()
		return nil, err
	}
	decoded.Closer = f
	return decoded, nil
}

func (s *Store) decode(ctx context.Context, name string, f fs.File, settings rules.Settings) (*fs.Joined, error) {
	layout := settings.Layout
	t, err := s.text(ctx, name, f.Info(), layout, toRead)
	if fs.Absent(err) || err == nil && t.stored.Version != f.Info().Version {
		t, err = s.buildText(ctx, name, f, layout, toRead) // it has been replaced since we opened it
	}
	if err != nil {
		return nil, err
	}
	if t.damage != nil {
		return nil, t.damage
	}
	decoder, err := newDecoder(name, f, layout)
	if err != nil {
		return nil, err
	}
	piece := fs.Piece{Size: t.size(), WriteRange: f.WriteRange}
	if !decoder.Plain() {
		piece.WriteRange = func(ctx context.Context, w io.Writer, offset, n int64) error {
			return s.writeRange(ctx, w, t, decoder, offset, n)
		}
	}
	info := t.info(settings)
	return fs.Join(info, fs.TextPiece(settings.Preamble()[:info.Preamble]), piece), nil
}

func (s *Store) writeRange(ctx context.Context, w io.Writer, t *text, decoder *codecs.Decoder, offset, n int64) error {
	if !s.mayCopy(t, decoder) {
		return decoder.WriteRange(ctx, w, t.index, offset, n)
	}
	if found, err := s.copies.writeRange(w, t.version, offset, n); found {
		return err
	}
	// Once ranges have cost as much as a copy does, more are likely to come.
	if !decoder.Seekable() && t.size() <= s.copies.budget && t.skipped.Add(offset) > t.size() && t.skipped.Swap(0) > t.size() {
		if _, err := s.copyText(ctx, t, decoder); err != nil {
			return err
		}
		if found, err := s.copies.writeRange(w, t.version, offset, n); found {
			return err
		}
	}
	return decoder.WriteRange(ctx, w, t.index, offset, n)
}

func (s *Store) mayCopy(t *text, decoder *codecs.Decoder) bool {
	return s.copies != nil && t.stored.Size >= leastCopied && t.stored.Size <= s.copies.budget && decoder.IsSlow()
}

func (s *Store) copyText(ctx context.Context, t *text, decoder *codecs.Decoder) (*codecs.Index, error) {
	kept := s.copies.begin()
	index, err := decoder.IndexText(ctx, kept)
	kept.end(t.version, err == nil)
	return index, err
}

// info describes the file's view.
func (t *text) info(settings rules.Settings) fs.Info {
	name, _ := TextName(t.stored.Name)
	info := fs.Info{Name: name, Origin: t.name, Size: t.size(), ModTime: t.stored.ModTime, Version: t.version, Damage: t.damage}
	if t.damage == nil && t.index.Packed() {
		return info
	}
	return withPreamble(info, settings.Preamble())
}

// ReadText calls read with the text of a stored file, in one pass and with no index.
func ReadText(ctx context.Context, name string, f fs.File, layout codecs.Layout, read func(io.Reader) error) error {
	decoder, err := codecs.NewDecoder(name, f, f.Info().Size, layout)
	if err != nil {
		return err
	}
	text, w := io.Pipe()
	done := make(chan struct{})
	go func() {
		defer close(done)
		w.CloseWithError(decoder.WriteText(ctx, w))
	}()
	err = read(bufio.NewReaderSize(text, int(min(256<<10, 8*f.Info().Size))))
	_ = text.Close()
	<-done
	return err
}
