package view

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/seqdav/seqdav/codecs"
	"github.com/seqdav/seqdav/fs"
)

const (
	// JobSuffix ends the name of the view of a folder.
	JobSuffix = ".txt"
	// SuccessFile marks the folder of a finished job.
	SuccessFile = "_SUCCESS"
)

func (s *Store) isFinishedJob(ctx context.Context, dir string) (bool, error) {
	marker, err := s.Store.Stat(ctx, path.Join(dir, SuccessFile))
	if fs.Absent(err) || errors.Is(err, fs.ErrPermission) {
		return false, nil
	}
	return err == nil && !marker.IsDir, err
}

// joinJob returns the view of a job's folder, which may be damaged.
func (s *Store) joinJob(ctx context.Context, dir string, folder fs.Info) (*fs.Joined, error) {
	parts, err := s.Store.List(ctx, dir)
	if err != nil {
		return nil, err
	}
	parts = slices.DeleteFunc(parts, func(entry fs.Info) bool { return !IsPart(entry.Name) })
	settings := s.settings(dir, true)
	texts := make([]*text, len(parts))
	err = s.texts.InParallel(ctx, len(parts), func(ctx context.Context, i int) (err error) {
		name := path.Join(dir, parts[i].Name)
		if parts[i].IsDir {
			// To leave it out could be to leave out rows.
			texts[i] = &text{stored: parts[i], damage: fmt.Errorf("cannot join the parts of %s: %s is a folder", dir, parts[i].Name)}
			return nil
		}
		if texts[i], err = s.text(ctx, name, parts[i], settings.Layout, toSize); fs.Absent(err) {
			return &os.PathError{Op: "join", Path: dir, Err: fs.ErrChanged}
		}
		return err
	})
	if err != nil {
		return nil, err
	}

	info := fs.Info{Name: folder.Name + JobSuffix, Origin: dir, ModTime: folder.ModTime}
	versions := []string{dir}
	pieces := []fs.Piece{fs.TextPiece(settings.Preamble())}
	for i, part := range texts {
		info.Size += part.stored.Size
		info.Damage = cmp.Or(info.Damage, part.damage)
		if part.stored.ModTime.After(info.ModTime) {
			info.ModTime = part.stored.ModTime
		}
		versions = append(versions, part.version)
		pieces = append(pieces, s.partPiece(part, settings.Layout))
		if part.damage == nil && part.index.EndsMidLine() && i < len(texts)-1 {
			pieces = append(pieces, fs.TextPiece(settings.LineEnd())) // or two rows would become one
		}
	}
	info.Version = fs.Digest(versions...)
	return fs.Join(withPreamble(info, settings.Preamble()), Overlap(pieces)), nil
}

// IsPart reports whether a file in a job's folder is in the job's view.
func IsPart(name string) bool {
	return name[0] != '_' && name[0] != '.' && !strings.HasSuffix(name, ".lzo.index")
}

func (s *Store) partPiece(part *text, layout codecs.Layout) fs.Piece {
	return fs.FilePiece(part.size(), func(ctx context.Context) (fs.File, error) {
		f, err := s.Decode(ctx, part.name, layout)
		if err == nil && f.Info().Version != part.version {
			_ = f.Close()
			return nil, &os.PathError{Op: "open", Path: part.name, Err: fs.ErrChanged}
		}
		return f, err
	})
}
