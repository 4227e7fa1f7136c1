package view

import (
	"context"
	"path"
	"slices"
	"strings"

	"github.com/seqdav/seqdav/fs"
)

// List implements fs.Store. If the caller gives up, indexing goes on.
func (s *Store) List(ctx context.Context, dir string) ([]fs.Info, error) {
	entries, err := s.Store.List(ctx, dir)
	if err != nil {
		return nil, err
	}
	views, err := s.viewsOf(ctx, dir, entries)
	if err != nil {
		return nil, err
	}
	if views == nil {
		return entries, nil
	}
	listed := make([]fs.Info, 0, len(entries))
	for i, view := range views {
		if !view.IsView() || !s.settings(view.Origin, entries[i].IsDir).HideStored {
			listed = append(listed, entries[i])
		}
		if view.IsView() {
			listed = append(listed, view)
		}
	}
	slices.SortFunc(listed, fs.CompareNames)
	return listed, nil
}

// viewsOf returns the view of each of a folder's entries, or the zero Info if it has none.
// It may return nil if none has.
func (s *Store) viewsOf(ctx context.Context, dir string, entries []fs.Info) ([]fs.Info, error) {
	var views []fs.Info
	var unknown []int
	for i, entry := range entries {
		if !s.mayHaveView(dir, entry, entries) {
			continue
		}
		if views == nil {
			views = make([]fs.Info, len(entries))
		}
		origin := path.Join(dir, entry.Name)
		settings := s.settings(origin, entry.IsDir)
		if t, known := s.texts.Known(textKey(origin, entry, settings.Layout)); known {
			views[i] = t.info(settings)
		} else {
			unknown = append(unknown, i)
		}
	}
	return views, s.texts.InParallel(ctx, len(unknown), func(ctx context.Context, n int) (err error) {
		i := unknown[n]
		origin := path.Join(dir, entries[i].Name)
		if entries[i].IsDir {
			if finished, err := s.isFinishedJob(ctx, origin); !finished {
				return err
			}
		}
		if views[i], err = s.describe(ctx, origin, entries[i]); fs.Absent(err) {
			return nil // removed since it was listed
		}
		return err
	})
}

// mayHaveView reports whether entry is of a kind that has a view, whose name no other entry takes.
func (s *Store) mayHaveView(dir string, entry fs.Info, entries []fs.Info) bool {
	name, rank := TextName(entry.Name)
	if entry.IsDir {
		name, rank = entry.Name+JobSuffix, 1+len(suffixes)
	}
	viewsOff := func(e fs.Info) bool { return len(s.Rules) > 0 && s.settings(path.Join(dir, e.Name), e.IsDir).NoViews }
	find := func(name string) (int, bool) {
		return slices.BinarySearchFunc(entries, name, func(e fs.Info, name string) int { return strings.Compare(e.Name, name) })
	}
	if rank == 0 || viewsOff(entry) {
		return false
	}
	for _, suffix := range suffixes[:rank-1] {
		if i, ok := find(name + suffix); ok && !entries[i].IsDir && !viewsOff(entries[i]) {
			return false
		}
	}
	_, taken := find(name)
	return !taken
}
