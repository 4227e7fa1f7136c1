package main

import (
	"io"

	"github.com/spf13/cobra"
)

func newTableCommand() *cobra.Command {
	var database string
	cmd := &cobra.Command{
		Use:     "table --config FILE DATASET...",
		Short:   "Print the SQL that lets Hive and Spark query reports in place",
		Example: "  seqdav table --config seqdav.yaml hourly daily >tables.sql && spark-sql -f tables.sql",
		Args:    cobra.MinimumNArgs(1),
	}
	cmd.Flags().StringVar(&database, "database", "seqdav", "the `NAME` of the database, in which tables of the same names are replaced")
	onShare(cmd, func(s *share, names []string) error {
		var all string
		for _, name := range names {
			dataset, err := s.aggregator.Spec().Dataset(name)
			if err != nil {
				return err
			}
			stored, err := s.aggregator.Catalog().Partitions(cmd.Context(), dataset.Dir)
			if err != nil {
				return err
			}
			statements, err := s.spark().DefineTable(database, dataset, stored)
			if err != nil {
				return err
			}
			all += statements
		}
		_, err := io.WriteString(cmd.OutOrStdout(), all)
		return err
	})
	return cmd
}
