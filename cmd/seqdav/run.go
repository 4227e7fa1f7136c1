package main

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/spf13/cobra"

	"github.com/seqdav/seqdav/aggregator"
	"github.com/seqdav/seqdav/fs/catalog"
	"github.com/seqdav/seqdav/internal/upkeep"
)

func newRunCommand() *cobra.Command {
	var opts aggregator.Options
	cmd := &cobra.Command{
		Use:   "run --config FILE [DATASET...]",
		Short: "Refresh what is stale, then exit",
		Example: "  seqdav run --config seqdav.yaml\n" +
			"  seqdav run --config seqdav.yaml daily --from 2026-03-01 --to 2026-04-01 --rebuild",
	}
	config := onShare(cmd, func(s *share, datasets []string) error {
		if len(s.config.Datasets)+len(s.config.Rules) == 0 {
			return errors.New("the config has no datasets and no rules")
		}
		opts.Datasets, opts.Progress = datasets, newProgress().showRun
		result, done, err := s.refresh(cmd.Context(), opts)
		if printResult(cmd.OutOrStdout(), result, opts.DryRun); done != (upkeep.Done{}) {
			fmt.Fprintf(cmd.OutOrStdout(), "files: %d archived, %d expired, %d packed\n", done.Archived, done.Expired, done.Packed)
		}
		return err
	})
	cmd.ValidArgsFunction = config.completeDatasets
	flags := cmd.Flags()
	flags.BoolVar(&opts.DryRun, "dry-run", false, "say what is stale and why, and change nothing")
	flags.StringVar(&opts.From, "from", "", "only partitions from this `TIME`, such as 2026-03-02 or 2026-03-02T05:00")
	flags.StringVar(&opts.To, "to", "", "only partitions before this `TIME`")
	flags.BoolVar(&opts.Rebuild, "rebuild", false, "build those partitions even if they are not stale")
	flags.BoolVar(&opts.AcceptLoss, "accept-loss", false, "rebuild them without the rows that are lost")
	return cmd
}

func printResult(w io.Writer, result aggregator.Result, withReasons bool) {
	if len(result.Datasets) == 0 {
		return
	}
	fmt.Fprintf(w, "%d logs, %d rows, %d rejected", result.Logs, result.Rows, result.BadRows)
	if result.BadRows > 0 {
		fmt.Fprintf(w, " (see %s/)", catalog.RejectsDir)
	}
	fmt.Fprintln(w)
	for _, d := range result.Datasets {
		if d.Failed {
			continue
		}
		counts := map[catalog.State]int{}
		for _, p := range d.NotFresh {
			counts[p.State]++
		}
		fmt.Fprintf(w, "%s: %d written, %d unchanged", d.Name, d.Written, d.Fresh)
		for _, state := range catalog.States {
			if counts[state] > 0 {
				fmt.Fprintf(w, ", %d %s", counts[state], state)
			}
		}
		fmt.Fprintln(w)
		for _, p := range d.NotFresh {
			if withReasons {
				fmt.Fprintf(w, "  %s is %s: %s\n", p.Dir, p.State, p.Reason)
			}
		}
	}
	for _, fallback := range describeFallbacks(result) {
		fmt.Fprintln(w, fallback)
	}
}

// describeFallbacks names one partition for each reason that a slower way had to be taken.
func describeFallbacks(result aggregator.Result) (lines []string) {
	byReason := map[string][]string{}
	for _, partition := range slices.Sorted(maps.Keys(result.Fallbacks)) {
		byReason[result.Fallbacks[partition]] = append(byReason[result.Fallbacks[partition]], partition)
	}
	for _, reason := range slices.Sorted(maps.Keys(byReason)) {
		line := fmt.Sprintf("%s took a slower way, since %s", byReason[reason][0], reason)
		if more := len(byReason[reason]) - 1; more > 0 {
			line += fmt.Sprintf(" (as did %d more)", more)
		}
		lines = append(lines, line)
	}
	return lines
}
