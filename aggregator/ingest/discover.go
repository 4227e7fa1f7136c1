package ingest

import (
	"context"
	"path"
	"slices"
	"strings"

	"github.com/seqdav/seqdav/aggregator/spec"
	"github.com/seqdav/seqdav/fs"
	"github.com/seqdav/seqdav/fs/view"
)

// A listing is the files of a source, each with its whole name.
type listing struct {
	files []*fs.Info
	// busy are the folders in which a job is writing, by Hadoop's signs of that.
	busy []string
}

func discover(ctx context.Context, store fs.Store, source *spec.Source) (found listing, _ error) {
	skip := func(name string) bool {
		if element := path.Base(name); element == "_temporary" || strings.Contains(element, "-staging") && source.Skips(name) || strings.HasSuffix(element, "._COPYING_") {
			found.busy = append(found.busy, path.Dir(name))
		}
		return source.Skips(name)
	}
	err := fs.WalkFolders(ctx, store, source.Pattern, skip, func(files []fs.Info) error {
		for i := range files {
			if source.Matches(files[i].Name) {
				found.files = append(found.files, &files[i])
			} else if source.IsTable() {
				skip(files[i].Name)
			}
		}
		return nil
	})
	if found.files = dropLinks(found.files); source.IsTable() {
		found.files = dropHidden(found.files)
	}
	return found, err
}

// dropLinks keeps one name of a file that has several, and prefers one that is no symbolic link.
func dropLinks(files []*fs.Info) []*fs.Info {
	byID, dropped := make(map[uint64]int, len(files)), map[string]bool{}
	for i, file := range files {
		first, seen := byID[file.ID]
		// An id alone could be that of a file on another disk, but a file that grows is never seen with the same version twice.
		switch other := files[first]; {
		case !seen || file.ID == 0:
			byID[file.ID] = i
		case other.IsLink && !file.IsLink:
			byID[file.ID], dropped[other.Name] = i, true
		case file.IsLink || file.Version == other.Version:
			dropped[file.Name] = true
		}
	}
	return slices.DeleteFunc(files, func(file *fs.Info) bool { return dropped[file.Name] })
}

// dropHidden keeps just the file that is served, of those whose texts have one name.
func dropHidden(files []*fs.Info) []*fs.Info {
	best := map[string]int{}
	for _, file := range files {
		text, rank := view.TextName(file.Name)
		if other, seen := best[text]; !seen || rank < other {
			best[text] = rank
		}
	}
	return slices.DeleteFunc(files, func(file *fs.Info) bool {
		text, rank := view.TextName(file.Name)
		return rank > best[text]
	})
}
