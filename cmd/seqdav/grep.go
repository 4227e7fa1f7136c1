package main

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/seqdav/seqdav/internal/grep"
	"github.com/seqdav/seqdav/internal/inspect"
)

var errNoMatch = errors.New("no line matches")

func newGrepCommand() *cobra.Command {
	var opts grep.Options
	var noNames bool
	cmd := &cobra.Command{
		Use:     "grep PATTERN GLOB...",
		Short:   "Search text, compressed or not, on all cores",
		Example: "  seqdav grep 'timeout|refused' 'data/logs/**/*.log'\n  seqdav grep -c 9f3a77c2 'hdfs://namenode:8020/event/2026/03/**'",
		Args:    cobra.MinimumNArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			search, err := grep.New(args[0], opts)
			if err != nil {
				return err
			}
			return inspect.WithTexts(cmd.Context(), args[1:], func(texts []grep.Text, several bool) error {
				matched, err := search.Run(cmd.Context(), cmd.OutOrStdout(), texts, several && !noNames)
				if err == nil && !matched {
					return errNoMatch
				}
				return err
			})
		},
	}
	flags := cmd.Flags()
	flags.BoolVarP(&opts.IgnoreCase, "ignore-case", "i", false, "ignore letter case")
	flags.BoolVarP(&opts.Fixed, "fixed-strings", "F", false, "take PATTERN as it is, and not as a regular expression")
	flags.BoolVarP(&opts.Invert, "invert-match", "v", false, "select the lines that do not match")
	flags.BoolVarP(&opts.Count, "count", "c", false, "print only how many lines of each file are selected")
	flags.BoolVarP(&opts.Numbers, "line-number", "n", false, "begin each line with its number")
	flags.BoolVarP(&noNames, "no-filename", "h", false, "do not begin each line with its file's name")
	flags.Bool("help", false, "help for grep")
	return cmd
}
