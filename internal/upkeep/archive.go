package upkeep

import (
	"context"
	"errors"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/seqdav/seqdav/fs"
	"github.com/seqdav/seqdav/fs/archive"
	"github.com/seqdav/seqdav/fs/local"
	"github.com/seqdav/seqdav/fs/rules"
	"github.com/seqdav/seqdav/fs/view"
	"github.com/seqdav/seqdav/server/state"
)

func (k *Keeper) withArchive(ctx context.Context, use func(*archive.Archive) error) error {
	if k.Archive == nil {
		return errors.New("the config names no archive")
	}
	a, err := archive.Open(ctx, k.Archive)
	if err != nil {
		return err
	}
	return errors.Join(use(a), a.Close())
}

func (k *Keeper) withState(use func(fs.Store) error) error {
	folder, err := local.Make(k.StateDir)
	if err != nil {
		return err
	}
	return errors.Join(use(folder), folder.Close())
}

// CopyToArchive copies the new and changed files that a rule marks, and counts them.
func (k *Keeper) CopyToArchive(ctx context.Context) (count int, err error) {
	err = k.withArchive(ctx, func(a *archive.Archive) (err error) {
		count, err = k.archive(ctx, a)
		return err
	})
	return count, err
}

func (k *Keeper) archive(ctx context.Context, a *archive.Archive) (int, error) {
	files, err := k.find(ctx, func(s rules.Settings) bool { return s.Archive })
	if err != nil {
		return 0, err
	}
	files = slices.DeleteFunc(files, func(file fs.Info) bool { return fs.Within(file.Name, fs.OwnDir) })
	listed, incomplete := map[string]bool{}, map[string]bool{}
	for _, file := range files {
		listed[file.Name] = true
	}
	count, err := k.each(ctx, "archiving", files, func(file fs.Info) (bool, error) {
		if path.Base(file.Name) == view.SuccessFile && incomplete[path.Dir(file.Name)] {
			return false, nil
		}
		copied, err := a.Put(ctx, k.Stored, file, file.Name)
		incomplete[path.Dir(file.Name)] = incomplete[path.Dir(file.Name)] || err != nil
		return copied, err
	})
	if err == nil {
		// A file that the rules no longer mark is not known to be gone.
		err = a.NoteGone(func(name string) bool { return listed[name] || !view.Settings(k.Rules, name).Archive })
	}
	return count, errors.Join(err, k.withState(func(folder fs.Store) error { return archiveState(ctx, a, folder) }))
}

// archiveState takes the files at the top of the state folder, but for the one that a server has open.
func archiveState(ctx context.Context, a *archive.Archive, folder fs.Store) error {
	entries, err := folder.List(ctx, ".")
	for _, entry := range entries {
		if !entry.IsDir && entry.Name != state.File && err == nil {
			_, err = a.Put(fs.Private(ctx), folder, entry, path.Join(archive.StateDir, entry.Name))
		}
	}
	return err
}

// Restore brings back what is missing of the share and the state folder, as they
// were when last archived. Given patterns, it brings the files that match, even deleted ones.
func (k *Keeper) Restore(ctx context.Context, patterns []string) (count int, err error) {
	err = k.withArchive(ctx, func(a *archive.Archive) (err error) {
		count, err = a.Restore(ctx, k.Stored, func(name string, gone bool) string {
			matches := slices.ContainsFunc(patterns, func(pattern string) bool { return doublestar.MatchUnvalidated(strings.TrimPrefix(pattern, "/"), name) })
			if fs.Within(name, archive.StateDir) || !matches && (gone || len(patterns) > 0) {
				return ""
			}
			return name
		})
		if len(patterns) > 0 {
			return err
		}
		return errors.Join(err, k.withState(func(folder fs.Store) error {
			_, err := a.Restore(fs.Private(ctx), folder, func(name string, _ bool) string {
				if path.Dir(name) != archive.StateDir {
					return ""
				}
				return path.Base(name)
			})
			return err
		}))
	})
	return count, err
}
