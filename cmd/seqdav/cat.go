package main

import (
	"github.com/spf13/cobra"

	"github.com/seqdav/seqdav/internal/inspect"
)

func newCatCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "cat FILE...",
		Short:   "Print the text of SequenceFiles, compressed files and job folders",
		Example: "  seqdav cat part-00000\n  seqdav cat output/\n  seqdav cat http://127.0.0.1:8080/foo.log.seq",
		Args:    cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, locations []string) error {
			for _, location := range locations {
				if err := inspect.Cat(cmd.Context(), cmd.OutOrStdout(), location); err != nil {
					return err
				}
			}
			return nil
		},
	}
}

func newInfoCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "info FILE",
		Short:   "Describe a file, and check that all of it can be decoded",
		Example: "  seqdav info part-00000\n  seqdav info s3://bucket/logs/app.log.gz",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, locations []string) error {
			return inspect.Info(cmd.Context(), cmd.OutOrStdout(), locations[0])
		},
	}
}
