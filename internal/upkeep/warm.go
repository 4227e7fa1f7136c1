package upkeep

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"path"
	"slices"
	"time"

	"github.com/seqdav/seqdav/fs"
	"github.com/seqdav/seqdav/fs/cache"
	"github.com/seqdav/seqdav/fs/rules"
)

// Warm pins and fetches what the rules and the pins ask for, and fetches what matches extra.
func (k *Keeper) Warm(ctx context.Context, chunks *cache.Cache, extra []string) error {
	pins, err := k.Pins()
	if err != nil {
		return err
	}
	find := func(ruled rules.List, patterns []string, mode rules.CacheMode) ([]fs.Info, error) {
		finder := Keeper{Stored: k.Stored, Rules: slices.Clone(ruled)}
		for _, pattern := range patterns {
			// A pattern stands for a folder too.
			finder.Rules = append(finder.Rules, rules.Rule{Path: pattern, Cache: mode}, rules.Rule{Path: path.Join(pattern, "**"), Cache: mode})
		}
		return finder.find(ctx, func(s rules.Settings) bool { return s.Cache == mode })
	}
	pinned, err := find(k.Rules, pins, rules.Pin)
	if err == nil {
		err = chunks.Pin(pinned)
	}
	ruled, ruledErr := find(k.Rules, nil, rules.Prefetch)
	asked, askedErr := find(nil, extra, rules.Prefetch)
	if askedErr == nil && len(asked) == 0 && len(extra) > 0 {
		askedErr = fmt.Errorf("no file matches %q", extra)
	}
	if err := cmp.Or(err, ruledErr, askedErr); err != nil {
		return err
	}
	files := slices.Concat(pinned, ruled, asked)
	_, err = k.each(ctx, "fetching", files, func(file fs.Info) (bool, error) { return true, cache.Prefetch(ctx, k.Stored, file.Name) })
	return err
}

// KeepWarm calls Warm now, at each interval and for each request, until ctx ends.
func (k *Keeper) KeepWarm(ctx context.Context, chunks *cache.Cache, interval time.Duration) {
	for due := time.Now(); ctx.Err() == nil; pause(ctx) {
		if !time.Now().Before(due) {
			if err := k.Warm(ctx, chunks, nil); err != nil && ctx.Err() == nil {
				slog.Error("cannot fill the cache", "error", err)
			}
			due = time.Now().Add(interval)
		}
		k.answerRequests(ctx, chunks)
	}
}
