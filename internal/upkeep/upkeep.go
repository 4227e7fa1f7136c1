// Package upkeep does to a share's files what the rules ask: archive, expire, pack, and keep in the cache.
package upkeep

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/seqdav/seqdav/aggregator"
	"github.com/seqdav/seqdav/codecs"
	"github.com/seqdav/seqdav/fs"
	"github.com/seqdav/seqdav/fs/archive"
	"github.com/seqdav/seqdav/fs/catalog"
	"github.com/seqdav/seqdav/fs/pack"
	"github.com/seqdav/seqdav/fs/rotation"
	"github.com/seqdav/seqdav/fs/rules"
	"github.com/seqdav/seqdav/fs/view"
)

// A Keeper looks after one share.
type Keeper struct {
	Stored  fs.Store
	Archive fs.Store // nil if there is none
	Rules   rules.List
	// IsLog, if set, reports whether a stored name belongs to a source.
	IsLog    func(name string) bool
	Codec    string
	StateDir string
	// Progress, if set, is told how much of each step is done.
	Progress func(step string, done, total int)
}

// Done counts files.
type Done struct{ Archived, Expired, Packed int }

// find returns the files, by their whole names, whose settings are wanted. It
// looks only under the rules that could make them so. A file with several of those
// names is returned once, as a link, since a copy under each would count twice.
func (k *Keeper) find(ctx context.Context, wanted func(rules.Settings) bool) ([]fs.Info, error) {
	found := map[string]fs.Info{}
	for _, pattern := range k.Rules.Patterns(wanted) {
		err := fs.Walk(ctx, k.Stored, pattern, nil, func(file fs.Info) error {
			if wanted(view.Settings(k.Rules, file.Name)) {
				if other, seen := found[file.Version]; seen && other.Name != file.Name {
					if !other.IsLink {
						file = other
					}
					file.IsLink = true
				}
				found[file.Version] = file
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	return slices.SortedFunc(maps.Values(found), func(a, b fs.Info) int { return archive.CompareForCopying(a.Name, b.Name) }), nil
}

// each counts the files for which act says true. One that is changing is left for next time.
func (k *Keeper) each(ctx context.Context, step string, files []fs.Info, act func(fs.Info) (bool, error)) (count int, _ error) {
	var failures []error
	for i, file := range files {
		did, err := act(file)
		switch {
		case ctx.Err() != nil:
			return count, ctx.Err()
		case errors.Is(err, fs.ErrUnavailable):
			return count, err
		case err == nil && did:
			count++
		case err != nil && !fs.Absent(err) && !errors.Is(err, fs.ErrChanged) && !errors.Is(err, fs.ErrStillOpen):
			failures = append(failures, err)
		}
		if k.Progress != nil {
			k.Progress(step, i+1, len(files))
		}
	}
	return count, errors.Join(failures...)
}

// Counted is what the aggregator's last run returned. If it is nil, no log expires.
type Counted = func(name string) (aggregator.CountedLog, bool)

// Tidy archives, expires and packs.
func (k *Keeper) Tidy(ctx context.Context, counted Counted) (done Done, err error) {
	var archiveErr, expireErr, packErr error
	if k.Archive == nil {
		done.Expired, expireErr = k.expire(ctx, counted, nil)
	} else {
		archiveErr = k.withArchive(ctx, func(a *archive.Archive) (err error) {
			done.Archived, err = k.archive(ctx, a)
			done.Expired, expireErr = k.expire(ctx, counted, a)
			return err
		})
	}
	done.Packed, packErr = k.pack(ctx)
	return done, errors.Join(archiveErr, expireErr, packErr)
}

func (k *Keeper) pack(ctx context.Context) (int, error) {
	files, err := k.find(ctx, func(s rules.Settings) bool { return s.PackAfter > 0 && !s.NoViews })
	if err != nil {
		return 0, err
	}
	return k.each(ctx, "packing", files, func(file fs.Info) (bool, error) {
		_, rank := view.TextName(file.Name)
		if rank > 0 || file.IsLink || catalog.Contains(file.Name) || file.Size == 0 || time.Since(file.ModTime) < view.Settings(k.Rules, file.Name).PackAfter {
			return false, nil
		}
		err := pack.File(ctx, k.Stored, file.Name, k.Codec)
		// The name has been used again since it was packed, and both logs are to stay.
		if packed := file.Name + codecs.SeqSuffix; errors.Is(err, pack.ErrOtherText) && k.IsLog != nil && k.IsLog(file.Name) {
			if err = k.Stored.Rename(ctx, packed, rotation.Aside(packed, time.Now())); err == nil {
				err = pack.File(ctx, k.Stored, file.Name, k.Codec)
			}
		}
		if errors.Is(err, pack.ErrNotText) {
			return false, nil
		}
		return true, err
	})
}

// expire removes old logs whose rows are all somewhere else. The archive is nil if there is none.
func (k *Keeper) expire(ctx context.Context, counted Counted, a *archive.Archive) (int, error) {
	files, err := k.find(ctx, func(s rules.Settings) bool { return s.ExpireAfter > 0 })
	if err != nil || counted == nil {
		return 0, err
	}
	return k.each(ctx, "expiring", files, func(file fs.Info) (bool, error) {
		settings := view.Settings(k.Rules, file.Name)
		log, isCounted := counted(file.Name)
		// A client can set a file's date, so the rows have to be old too.
		if !isCounted || log.Version != file.Version || min(time.Since(file.ModTime), time.Since(log.Until)) < settings.ExpireAfter {
			return false, nil
		}
		if log.BadRows > 0 && !settings.Archive {
			return false, nil // they are in no report
		}
		if settings.Archive {
			if safe, err := a.Has(ctx, file.Name, file.Version); !safe || err != nil {
				return false, err
			}
		}
		// A file that this one hides would take its place, with fewer rows or other ones.
		name, rank := view.TextName(file.Name)
		for _, hidden := range view.StoredNames(name)[rank+1:] {
			if _, err := k.Stored.Stat(ctx, hidden); !fs.Absent(err) {
				return false, err
			}
		}
		return true, k.Stored.RemoveVersion(ctx, file.Name, file.Version)
	})
}
