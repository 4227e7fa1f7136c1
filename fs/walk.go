package fs

import (
	"cmp"
	"context"
	"errors"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// Walk visits each file that could match pattern, as far as its folder goes, with
// its whole name in Name. It leaves out the folders for which skip, if set, is true.
func Walk(ctx context.Context, s Store, pattern string, skip func(dir string) bool, visit func(file Info) error) error {
	return WalkFolders(ctx, s, pattern, skip, func(files []Info) (err error) {
		for i := 0; i < len(files) && err == nil; i++ {
			err = visit(files[i])
		}
		return err
	})
}

// WalkFolders is Walk for a caller that takes many files of a folder at once, and may keep them.
func WalkFolders(ctx context.Context, s Store, pattern string, skip func(dir string) bool, visit func(files []Info) error) error {
	base, rest := doublestar.SplitPattern(strings.TrimPrefix(pattern, "/"))
	depth := strings.Count(rest, "/")
	if strings.Contains(rest, "**") {
		depth = -1
	}
	return walk(ctx, s, base, depth, skip, visit)
}

func walk(ctx context.Context, s Store, dir string, depth int, skip func(string) bool, visit func([]Info) error) error {
	entries, err := s.List(ctx, dir)
	if errors.Is(err, ErrNotExist) {
		return nil
	}
	for i := range entries {
		entries[i].Name = path.Join(dir, entries[i].Name)
	}
	for len(entries) > 0 && err == nil {
		count := slices.IndexFunc(entries, func(entry Info) bool { return entry.IsDir })
		switch {
		case count < 0:
			count, err = len(entries), visit(entries)
		case count > 0:
			err = visit(entries[:count])
		case depth != 0 && (skip == nil || !skip(entries[0].Name)):
			err = walk(ctx, s, entries[0].Name, depth-1, skip, visit)
		}
		entries = entries[max(count, 1):]
	}
	return cmp.Or(err, ctx.Err())
}
