package main

import (
	"io"

	"github.com/spf13/cobra"

	"github.com/seqdav/seqdav/aggregator"
	"github.com/seqdav/seqdav/aggregator/duckdb"
	"github.com/seqdav/seqdav/aggregator/spark"
	"github.com/seqdav/seqdav/aggregator/spark/worker"
	"github.com/seqdav/seqdav/internal/stores"
)

func (s *share) newAggregator() (*aggregator.Aggregator, error) {
	embedded := duckdb.Options{SpillDir: s.cacheDir("spill")}
	return aggregator.New(s.config.Config, s.stored, s.cacheDir("columns"), aggregator.Engines{Embedded: embedded.Open, Cluster: s.spark().Open})
}

func (s *share) spark() spark.Options {
	return spark.Options{
		Config: s.config.Spark, Store: s.stored, Codec: s.config.Codec, Timezone: s.config.Timezone,
		Locate: func(name string) (string, error) { return stores.Locate(s.config.AllMounts(), name) },
	}
}

func newTableCommand() *cobra.Command {
	var database string
	cmd := &cobra.Command{
		Use:     "table --config FILE DATASET...",
		Short:   "Print the SQL that lets Hive and Spark query reports in place",
		Example: "  seqdav table --config seqdav.yaml hourly daily >tables.sql && spark-sql -f tables.sql",
		Args:    cobra.MinimumNArgs(1),
	}
	config := addConfigFlags(cmd)
	cmd.Flags().StringVar(&database, "database", "seqdav", "the `NAME` of the database, in which tables of the same names are replaced")
	cmd.RunE = func(cmd *cobra.Command, names []string) error {
		return config.withShare(cmd.Context(), func(s *share) error {
			var all string
			for _, name := range names {
				status, err := s.aggregator.Status(cmd.Context(), name)
				if err != nil {
					return err
				}
				statements, err := s.spark().DefineTable(database, status)
				if err != nil {
					return err
				}
				all += statements
			}
			_, err := io.WriteString(cmd.OutOrStdout(), all)
			return err
		})
	}
	return cmd
}

func newWorkerCommand() *cobra.Command {
	return &cobra.Command{
		Use:    spark.WorkerCommand + " TASK",
		Short:  "What Spark runs on its executors",
		Hidden: true,
		Args:   cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return worker.Run(cmd.Context(), args[0], cmd.InOrStdin(), cmd.OutOrStdout())
		},
	}
}
