package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/seqdav/seqdav/codecs/seqfile"
	"github.com/seqdav/seqdav/fs/pack"
	"github.com/seqdav/seqdav/internal/stores"
)

func newPackCommand() *cobra.Command {
	var codec string
	cmd := &cobra.Command{
		Use:     "pack FILE...",
		Short:   "Store foo.log as foo.log.seq, which is still served as foo.log",
		Example: "  seqdav pack logs/2025/*.log\n  seqdav pack hdfs://namenode:8020/logs/app.log",
		Args:    cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, files []string) (failures error) {
			if err := seqfile.CheckCodec(codec); err != nil {
				return err
			}
			progress := newProgress()
			for i := 0; i < len(files) && cmd.Context().Err() == nil; i++ {
				failures = errors.Join(failures, packFile(cmd, files[i], codec))
				progress.show("packing", i+1, len(files))
			}
			return errors.Join(failures, cmd.Context().Err())
		},
	}
	cmd.Flags().StringVar(&codec, "codec", "snappy", "the codec's `NAME`: snappy, lz4, zstd, zlib, gzip or lzo")
	return cmd
}

func packFile(cmd *cobra.Command, file, codec string) error {
	folder, name, err := stores.Place{Root: file}.Split("")
	if err != nil {
		return err
	}
	s, err := folder.Open(cmd.Context())
	if err != nil {
		return err
	}
	defer s.Close()
	return pack.File(cmd.Context(), s, name, codec)
}

func newArchiveCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "archive --config FILE",
		Short:   "Copy new and changed files to the archive, and check them",
		Example: "  seqdav archive --config seqdav.yaml",
		Args:    cobra.NoArgs,
	}
	onShare(cmd, func(s *share, _ []string) error {
		if err := errors.Join(s.mark(cmd.Context()), s.stored.Reach(cmd.Context())); err != nil {
			return err
		}
		count, err := s.keeper.CopyToArchive(cmd.Context())
		fmt.Fprintln(cmd.OutOrStdout(), count, "files archived")
		return err
	})
	return cmd
}

func newRestoreCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "restore --config FILE [PATTERN...]",
		Short:   "Bring missing files back from the archive",
		Example: "  seqdav restore --config seqdav.yaml\n  seqdav restore --config seqdav.yaml 'logs/2025/06/**'",
	}
	onShare(cmd, func(s *share, patterns []string) error {
		s.stored.Unguard()
		count, err := s.keeper.Restore(cmd.Context(), patterns)
		fmt.Fprintln(cmd.OutOrStdout(), count, "files restored")
		if err != nil || len(patterns) > 0 {
			return err
		}
		return s.mark(cmd.Context())
	})
	return cmd
}
