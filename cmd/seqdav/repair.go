package main

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/seqdav/seqdav/aggregator"
)

func newRetractCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "retract --config FILE PATH",
		Short:   "Take a bad log out of its source and the reports",
		Example: "  seqdav retract --config seqdav.yaml logs/2026/03/02/ad1-0500.log",
	}
	return removesLog(cmd, (*aggregator.Aggregator).Retract)
}

func newAcceptCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "accept --config FILE PATH",
		Short:   "Count a quarantined file in place of the log that had its name",
		Example: "  seqdav accept --config seqdav.yaml logs/app.log",
	}
	return removesLog(cmd, (*aggregator.Aggregator).Accept)
}

// A removeFunc returns the names under which the log's files are kept.
type removeFunc func(*aggregator.Aggregator, context.Context, string, func(aggregator.Progress)) ([]string, aggregator.Result, error)

func removesLog(cmd *cobra.Command, remove removeFunc) *cobra.Command {
	cmd.Args = cobra.ExactArgs(1)
	onShare(cmd, func(s *share, args []string) error {
		kept, result, err := remove(s.aggregator, cmd.Context(), args[0], newProgress().showRun)
		for _, name := range kept {
			fmt.Fprintf(cmd.OutOrStdout(), "The log is kept as %s\n", name)
		}
		printResult(cmd.OutOrStdout(), result, false)
		return err
	})
	return cmd
}

func newRollbackCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "rollback --config FILE PARTITION",
		Short:   "Serve an earlier revision of a partition, until it is released",
		Example: "  seqdav rollback --config seqdav.yaml reports/hourly/2026/03/02/05.txt --revision 2",
	}
	revision := cmd.Flags().Int("revision", 0, "the `NUMBER` to go back to (default: the one before that which is served)")
	return changesPartition(cmd, func(s *share, partition string) error {
		restored, err := s.aggregator.Rollback(cmd.Context(), partition, *revision)
		if err == nil {
			fmt.Fprintf(cmd.OutOrStdout(), "%s is held at a copy of revision %d\n", partition, restored)
		}
		return err
	})
}

func newReleaseCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "release --config FILE PARTITION",
		Short:   "End a rollback, and refresh the partition",
		Example: "  seqdav release --config seqdav.yaml reports/hourly/2026/03/02/05.txt",
	}
	return changesPartition(cmd, func(s *share, partition string) error { return s.aggregator.Release(cmd.Context(), partition) })
}

// changesPartition makes cmd call change, and then refresh what is built from the partition.
func changesPartition(cmd *cobra.Command, change func(s *share, partition string) error) *cobra.Command {
	cmd.Args = cobra.ExactArgs(1)
	onShare(cmd, func(s *share, args []string) error {
		if err := change(s, args[0]); err != nil {
			return err
		}
		result, err := s.aggregator.Run(cmd.Context(), aggregator.Options{Progress: newProgress().showRun})
		printResult(cmd.OutOrStdout(), result, false)
		return err
	})
	return cmd
}

func newMarkCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "mark --config FILE",
		Short:   "Say that a share which has lost its mark is meant to be as it is",
		Example: "  seqdav mark --config seqdav.yaml",
		Args:    cobra.NoArgs,
	}
	onShare(cmd, func(s *share, _ []string) error {
		s.stored.Unguard()
		return s.mark(cmd.Context())
	})
	return cmd
}
