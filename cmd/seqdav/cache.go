package main

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/seqdav/seqdav/fs/cache"
)

func newCacheCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "cache", Short: "Pin or prefetch remote files, with or without a server running"}
	flags := addConfigFlags(cmd)
	add := func(verb, short string, act func(ctx context.Context, s *share, patterns []string) (toFetch []string, err error)) {
		cmd.AddCommand(&cobra.Command{
			Use: verb + " --config FILE PATTERN...", Short: short, Args: cobra.MinimumNArgs(1),
			RunE: func(cmd *cobra.Command, patterns []string) error {
				return flags.withShare(cmd.Context(), func(s *share) error {
					if !s.config.UsesCache() {
						return errors.New("there is no cache: no store is remote, or cache_size is 0")
					}
					toFetch, err := act(cmd.Context(), s, patterns)
					if err != nil {
						return err
					}
					return warm(cmd.Context(), s, toFetch)
				})
			},
		})
	}
	add("prefetch", "Fetch files into the cache", func(_ context.Context, _ *share, patterns []string) ([]string, error) {
		return patterns, nil
	})
	add("pin", "Fetch files and keep them in the cache", func(ctx context.Context, s *share, patterns []string) ([]string, error) {
		return nil, s.keeper.SetPinned(ctx, patterns, true)
	})
	add("unpin", "Let files be evicted again", func(ctx context.Context, s *share, patterns []string) ([]string, error) {
		return nil, s.keeper.SetPinned(ctx, patterns, false)
	})
	return asGroup(cmd,
		"prefetch --config seqdav.yaml 'cluster/hourly/2026/03/**'",
		"pin --config seqdav.yaml cluster/daily",
		"unpin --config seqdav.yaml cluster/daily")
}

// warm has whichever process holds the cache fill it.
func warm(ctx context.Context, uncached *share, patterns []string) error {
	s, err := openShare(ctx, uncached.config, true)
	if errors.Is(err, cache.ErrInUse) {
		return uncached.keeper.AskServer(ctx, patterns, func() bool {
			chunks, err := openChunks(uncached.config, uncached.stateDir)
			return err != nil || chunks.Close() != nil
		})
	}
	if err != nil {
		return err
	}
	defer s.close()
	s.keeper.Progress = uncached.keeper.Progress
	return s.keeper.Warm(ctx, s.chunks, patterns)
}
