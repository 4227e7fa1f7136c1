package check

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/seqdav/seqdav/aggregator"
	"github.com/seqdav/seqdav/fs"
	"github.com/seqdav/seqdav/fs/catalog"
	"github.com/seqdav/seqdav/internal/config"
	"github.com/seqdav/seqdav/internal/stores"
)

// Stores tries each store, and reports whether all of them can be used.
func (r *Report) Stores(ctx context.Context, c config.Config) bool {
	before := r.failures
	for _, m := range c.AllMounts() {
		r.judge("the store "+m.String(), withStore(ctx, m.Place, func(s fs.Store) error {
			if m.ReadOnly {
				return nil
			}
			// That may be meant, or hold only for its top folder.
			if err := tryWrite(ctx, s, "."); err != nil {
				r.warn(fmt.Sprintf("nothing can be uploaded to the top of %s: %v", m.Place, err))
			}
			return nil
		}))
	}
	if c.Archive.Root != "" {
		r.judge("the archive "+c.Archive.String(), withStore(ctx, c.Archive, func(s fs.Store) error { return tryWrite(ctx, s, ".") }))
	}
	return r.failures == before
}

// Marks reports whether each store has the mark that the state folder remembers. It says nothing if so.
func (r *Report) Marks(ctx context.Context, tree *stores.Tree, stateDir string) bool {
	err := tree.Guard(stateDir)
	if err == nil {
		err = tree.Reach(ctx)
	}
	if err != nil {
		r.judge("the share", err)
	}
	return err == nil
}

// withStore calls use if the Store can be listed.
func withStore(ctx context.Context, place stores.Place, use func(fs.Store) error) error {
	s, err := place.Open(ctx)
	if err != nil {
		return err
	}
	defer s.Close()
	if _, err := s.List(ctx, "."); err != nil {
		return err
	}
	return use(s)
}

// tryWrite uses a name that is never listed, and is swept up if it stays.
func tryWrite(ctx context.Context, s fs.Store, dir string) error {
	name := fs.TempName(path.Join(dir, "check"))
	if err := fs.WriteFile(ctx, s, name, []byte("check\n")); err != nil {
		return err
	}
	return s.Remove(ctx, name)
}

// Datasets checks that they can be built and published in tree. It reads no log.
func (r *Report) Datasets(ctx context.Context, c config.Config, tree fs.Store, datasets *aggregator.Aggregator) {
	if len(c.Datasets) == 0 {
		return
	}
	dir := catalog.Dir
	if _, err := tree.Stat(ctx, dir); fs.Absent(err) {
		dir = "."
	}
	r.judge("writing reports", tryWrite(ctx, tree, dir))
	for _, name := range slices.Sorted(maps.Keys(c.Lookups)) {
		if _, err := tree.Stat(ctx, path.Clean(strings.TrimLeft(c.Lookups[name].File, "/"))); err != nil {
			r.warn(fmt.Sprintf("the SQL that uses the lookup %s cannot be checked or run until its file is there: %v", name, err))
		}
	}
	for _, d := range datasets.Spec().Datasets {
		for _, q := range d.Queries {
			if name := q.Volatile(); name != "" {
				r.warn(fmt.Sprintf("%s uses %s, so its figures change at each rebuild. For a partition's own time, use period_start() or period_end()", d.Name, name))
			}
		}
	}
	r.judge("the engines and the SQL", errors.Join(datasets.Check(ctx), datasets.Reach(ctx)))
}
