package aggregator

import (
	"context"
	"reflect"
	"slices"

	"github.com/seqdav/seqdav/aggregator/lookup"
	"github.com/seqdav/seqdav/aggregator/spec"
	"github.com/seqdav/seqdav/fs"
	"github.com/seqdav/seqdav/fs/catalog"
)

// earlier returns the definition that has a digest, or nil if it is not kept, or no longer fits the dataset's inputs and engine.
func (all *definitions) earlier(ctx context.Context, d *spec.Dataset, digest string) (*definition, error) {
	stored, err := all.w.Catalog.Definitions().Get(ctx, digest)
	if stored == nil || (len(stored.Sheets) > 0) != d.IsWorkbook() {
		return nil, err
	}
	def := &definition{Definition: *stored, digests: []string{digest}, queries: spec.QueriesOf(stored, d.Engine.IsRemote())}
	if len(def.queries) == 0 {
		return nil, nil
	}
	if err := all.describe(ctx, d, def); def.isEngineDown {
		return nil, err
	} else if err != nil {
		return nil, nil
	}
	return def, nil
}

// keep stores the selected datasets' definitions, under each digest that a revision has or is about to have,
// and the types of their lookups' columns. It reports whether any definition was new.
func (all *definitions) keep(ctx context.Context, selected map[*spec.Dataset]bool, stored map[*spec.Dataset]listed) (anyNew bool, _ error) {
	store, kept := all.w.Catalog.Definitions(), map[*spec.Lookup]bool{}
	for d, def := range all.of {
		if !selected[d] || def.err != nil || stored[d].err != nil {
			continue
		}
		for _, l := range d.Lookups {
			if !kept[l] {
				if err := all.keepLookup(ctx, l); err != nil {
					return anyNew, err
				}
			}
			kept[l] = true
		}
		for i, digest := range def.digests {
			if i > 0 && !slices.ContainsFunc(stored[d].partitions, func(p *catalog.Partition) bool { return p.Current != nil && p.Current.Definition == digest }) {
				continue
			}
			old, err := store.Get(ctx, digest)
			if err == nil && (old == nil || !reflect.DeepEqual(old.Lookups, def.Lookups) || i == 0 && !slices.Equal(slices.Concat(old.DuckDB, old.Spark), slices.Concat(def.DuckDB, def.Spark))) {
				anyNew, err = true, store.Put(ctx, digest, def.Definition)
			}
			if err != nil {
				return anyNew, err
			}
		}
	}
	return anyNew, nil
}

func (all *definitions) keepLookup(ctx context.Context, l *spec.Lookup) error {
	loaded := all.lookups[l]
	file := lookup.Table(loaded.Snapshot).Files[0]
	_, err := all.w.Store.Stat(ctx, file.Name)
	if fs.Absent(err) {
		if err = fs.MkdirAll(ctx, all.w.Store, catalog.SnapshotsDir); err == nil {
			err = all.w.Cache.Upload(ctx, file)
		}
	}
	if err == nil && loaded.Types != nil {
		err = all.w.Catalog.Definitions().SetLookupColumns(ctx, l.Name, loaded.Types)
	}
	return err
}
