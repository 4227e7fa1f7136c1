// Package pack stores a text file as a SequenceFile that is served as the same bytes under the same name.
package pack

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"sync"

	"github.com/seqdav/seqdav/codecs"
	"github.com/seqdav/seqdav/codecs/seqfile"
	"github.com/seqdav/seqdav/fs"
	"github.com/seqdav/seqdav/fs/view"
)

// ErrNotText refuses a file that there is no sense in packing.
var ErrNotText = errors.New("it is compressed already, a link, or part of a job's output")

// ErrOtherText refuses a file whose .seq is there already, and would lose text.
var ErrOtherText = errors.New("has text that it lacks or that cannot be read")

// File makes name.seq, checks it, and only then removes name. If name changes
// meanwhile it returns fs.ErrChanged, and name stays and is what is served.
func File(ctx context.Context, s fs.Store, name, codec string) error {
	if err := file(fs.Incidental(ctx), s, name, codec); err != nil {
		return fmt.Errorf("cannot pack %s: %w", name, err)
	}
	return nil
}

func file(ctx context.Context, s fs.Store, name, codec string) error {
	// A link would become a copy, and its rows would count twice.
	if info, err := s.Stat(ctx, name); err != nil || info.IsLink {
		return cmp.Or(err, ErrNotText)
	}
	// While both names are there, a job's view would have the part twice.
	if _, err := s.Stat(ctx, path.Join(path.Dir(name), view.SuccessFile)); !fs.Absent(err) {
		return cmp.Or(err, ErrNotText)
	}
	// Two at once could put an older text in place of a newer.
	ctx, unlock, err := s.Lock(ctx, path.Dir(name))
	if err != nil {
		return err
	}
	defer unlock()
	original, err := s.Open(ctx, name)
	if err != nil {
		return err
	}
	closeOriginal := sync.OnceValue(original.Close)
	defer closeOriginal() //nolint:errcheck // it is only read
	info, packed := original.Info(), name+codecs.SeqSuffix
	if decoder, err := codecs.NewDecoder(name, original, info.Size, codecs.Layout{}); err != nil || !decoder.Plain() {
		return cmp.Or(err, ErrNotText)
	}
	if old, err := view.Compare(ctx, s, view.Text{Stored: packed}, view.Text{Stored: name}); err != nil || old > view.Extends {
		return cmp.Or(err, fmt.Errorf("%s is there, and %w", packed, ErrOtherText))
	}

	temp := fs.TempName(name)
	defer s.Remove(context.WithoutCancel(ctx), temp) //nolint:errcheck // it is gone unless something failed
	if _, err := fs.Save(ctx, s, temp, func(w io.Writer) error { return seqfile.Pack(w, original, info.Size, codec) }); err != nil {
		return err
	}
	if copied, err := view.Compare(ctx, s, view.Text{Stored: name}, view.Text{Stored: temp}); err != nil || copied != view.Repeats {
		return cmp.Or(err, fs.ErrChanged)
	}
	if err := s.SetModTime(ctx, temp, info.ModTime); err != nil && !errors.Is(err, errors.ErrUnsupported) {
		return err
	}
	if err := errors.Join(closeOriginal(), ctx.Err()); err != nil {
		return err
	}
	if err := s.Rename(ctx, temp, packed); err != nil {
		return err
	}
	return s.RemoveVersion(ctx, name, info.Version)
}
