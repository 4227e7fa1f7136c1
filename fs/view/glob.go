package view

import (
	"context"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/seqdav/seqdav/fs"
)

// Matches reports whether a stored name, or the name of its text, matches pattern.
func Matches(pattern, stored string) bool {
	text, _ := TextName(stored)
	return doublestar.MatchUnvalidated(pattern, stored) || text != stored && doublestar.MatchUnvalidated(pattern, text)
}

// Glob returns the files that match pattern, each with its whole name. It returns a text once, however
// many suffixes it is stored under. It leaves out the files and folders for which skip, if set, is true.
func Glob(ctx context.Context, s fs.Store, pattern string, skip func(name string) bool) (files []fs.Info, err error) {
	places := map[string]int{} // by text name
	err = fs.Walk(ctx, s, pattern, skip, func(file fs.Info) error {
		if !Matches(pattern, file.Name) || skip != nil && skip(file.Name) {
			return nil
		}
		name, rank := TextName(file.Name)
		if place, hasRival := places[name]; !hasRival {
			places[name], files = len(files), append(files, file)
		} else if _, rivalRank := TextName(files[place].Name); rank < rivalRank {
			files[place] = file
		}
		return nil
	})
	return files, err
}
