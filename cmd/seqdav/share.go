package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"path/filepath"
	"slices"

	"github.com/seqdav/seqdav/aggregator"
	"github.com/seqdav/seqdav/fs"
	"github.com/seqdav/seqdav/fs/cache"
	"github.com/seqdav/seqdav/fs/pieces"
	"github.com/seqdav/seqdav/fs/reports"
	"github.com/seqdav/seqdav/fs/view"
	"github.com/seqdav/seqdav/internal/config"
	"github.com/seqdav/seqdav/internal/stores"
	"github.com/seqdav/seqdav/internal/upkeep"
)

// A share is the parts of the program, wired to one config.
type share struct {
	config     config.Config
	stateDir   string
	chunks     *cache.Cache // nil unless this process has it
	stored     *stores.Tree
	aggregator *aggregator.Aggregator
	keeper     *upkeep.Keeper
	closers    []io.Closer
}

func (s *share) cacheDir(name string) string { return filepath.Join(s.stateDir, "cache", name) }

func openChunks(c config.Config, stateDir string) (*cache.Cache, error) {
	return cache.Open(filepath.Join(stateDir, "cache", "chunks"), filepath.Join(stateDir, fs.ReservedPrefix+"cache"), int64(c.CacheSize))
}

func openShare(ctx context.Context, c config.Config, withCache bool) (_ *share, err error) {
	s := &share{config: c}
	defer func() {
		if err != nil {
			s.close()
		}
	}()
	if s.stateDir, err = c.StateDir(); err != nil {
		return nil, err
	}
	if withCache && c.UsesCache() {
		if s.chunks, err = openChunks(c, s.stateDir); err != nil {
			return nil, err
		}
		s.closers = append(s.closers, s.chunks)
	}
	if s.stored, err = stores.Join(ctx, c.AllMounts(), s.chunks); err != nil {
		return nil, err
	}
	s.closers = append(s.closers, s.stored)
	if c.NeedsMark() {
		if err := s.stored.Guard(s.stateDir); err != nil {
			return nil, err
		}
	}
	s.keeper = &upkeep.Keeper{Stored: s.stored, Rules: c.Rules, Codec: c.Codec, StateDir: s.stateDir}
	if c.Archive.Root != "" {
		archive, err := c.Archive.Open(ctx)
		if err != nil {
			return nil, fmt.Errorf("cannot open the archive %s: %w", c.Archive, err)
		}
		s.keeper.Archive, s.closers = archive, append(s.closers, archive)
	}
	if s.aggregator, err = s.newAggregator(); err != nil {
		return nil, err
	}
	s.keeper.IsLog = s.aggregator.Uploads().IsLog
	return s, nil
}

func (s *share) close() {
	for _, closer := range slices.Backward(s.closers) {
		_ = closer.Close() // all that was written is durable already
	}
}

// A tree is what clients see: the stored files, and all that is made from them on the fly.
type tree struct {
	*pieces.Store
	views *view.Store
}

func (s *share) openTree() tree {
	views := view.New(s.stored, s.config.Rules, s.cacheDir("index"))
	views.KeepCopies(s.cacheDir("text"), int64(s.config.CacheSize)/5)
	return tree{pieces.New(reports.New(views, s.aggregator.Catalog()), s.config.Rules), views}
}

func (t tree) close() {
	t.Close()
	t.views.Close()
}

// mark comes before each write of reports or to the archive.
func (s *share) mark(ctx context.Context) error {
	if !s.config.NeedsMark() {
		return nil
	}
	return s.stored.Mark(ctx, s.stateDir)
}

// refresh builds what is stale, and then does what the rules ask for old files.
func (s *share) refresh(ctx context.Context, opts aggregator.Options) (result aggregator.Result, done upkeep.Done, err error) {
	if !opts.DryRun {
		if err := s.mark(ctx); err != nil {
			slog.Warn("an empty mount point could be taken for the share", "error", err)
		}
	}
	if len(s.config.Datasets) > 0 {
		result, err = s.aggregator.Run(ctx, opts)
	}
	if !opts.Whole() || ctx.Err() != nil || errors.Is(err, stores.ErrUnmarked) {
		return result, done, err
	}
	done, tidyErr := s.keeper.Tidy(ctx, result.Counted)
	if done.Expired > 0 && err == nil {
		_, err = s.aggregator.Run(ctx, opts) // which removes their segments
	}
	return result, done, errors.Join(err, tidyErr)
}

// runJob is refresh for the jobs of a server.
func (s *share) runJob(ctx context.Context, opts aggregator.Options) (aggregator.Result, error) {
	result, done, err := s.refresh(ctx, opts)
	if result.Written > 0 || done != (upkeep.Done{}) {
		slog.Info("refreshed", "partitions", result.Written, "bad_rows", result.BadRows, "archived", done.Archived, "expired", done.Expired, "packed", done.Packed)
	}
	for _, fallback := range describeFallbacks(result) {
		slog.Info(fallback)
	}
	if err != nil && ctx.Err() == nil {
		slog.Error("the refresh is incomplete", "error", err)
	}
	return result, err
}
