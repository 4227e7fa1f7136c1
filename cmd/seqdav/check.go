package main

import (
	"cmp"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/seqdav/seqdav/internal/check"
	"github.com/seqdav/seqdav/internal/config"
)

func newCheckCommand() *cobra.Command {
	var configFile, stateDir string
	var scan time.Duration
	cmd := &cobra.Command{
		Use:     "check [ROOT]",
		Short:   "Try the config, each store and each engine, and warn of what will trip Windows",
		Example: "  seqdav check --config seqdav.yaml\n  seqdav check hdfs://namenode:8020/user/ads --scan 5m",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			c, err := config.LoadOrDefault(configFile, cmp.Or(args...), stateDir)
			if err != nil {
				return err
			}
			return runChecks(cmd, c, scan)
		},
	}
	cmd.Flags().StringVar(&configFile, "config", "", "the config `FILE`")
	cmd.Flags().StringVar(&stateDir, "state", "", "the `DIR` for seqdav's own files, outside the share")
	cmd.Flags().DurationVar(&scan, "scan", 30*time.Second, "the most `TIME` to spend on looking through the share")
	return cmd
}

func runChecks(cmd *cobra.Command, c config.Config, scan time.Duration) error {
	ctx, report := cmd.Context(), check.Report{Out: cmd.OutOrStdout()}
	stateDir, err := c.StateDir()
	if err != nil {
		return err
	}
	if report.Server(ctx, c, stateDir); !report.Stores(ctx, c) {
		return report.Err()
	}
	// What another account left in the state folder, the server could not use.
	if c.State, err = os.MkdirTemp("", "seqdav-check-"); err != nil {
		return err
	}
	defer os.RemoveAll(c.State)
	s, err := openShare(ctx, c, false)
	if err != nil {
		return err
	}
	defer s.close()
	if c.NeedsMark() && !report.Marks(ctx, s.stored, stateDir) {
		return report.Err()
	}
	tree := s.openTree()
	defer tree.close()
	report.Datasets(ctx, c, tree, s.aggregator)
	report.Windows(ctx, tree, c.Rules, scan)
	return cmp.Or(ctx.Err(), report.Err())
}
