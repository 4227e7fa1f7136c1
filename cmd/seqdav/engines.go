package main

import (
	"github.com/spf13/cobra"

	"github.com/seqdav/seqdav/aggregator"
	"github.com/seqdav/seqdav/aggregator/columns"
	"github.com/seqdav/seqdav/aggregator/duckdb"
	"github.com/seqdav/seqdav/aggregator/spark"
	"github.com/seqdav/seqdav/aggregator/spark/worker"
	"github.com/seqdav/seqdav/aggregator/spec"
	"github.com/seqdav/seqdav/internal/stores"
)

func (s *share) newAggregator() (*aggregator.Aggregator, error) {
	embedded := duckdb.Options{SpillDir: s.cacheDir("spill")}
	cluster := func(at spec.Address, cache *columns.Cache) (aggregator.Cluster, error) {
		return s.spark().Open(at, cache)
	}
	return aggregator.New(s.config.Config, s.stored, s.cacheDir("columns"), aggregator.Engines{Embedded: embedded, Cluster: cluster})
}

func (s *share) spark() spark.Options {
	return spark.Options{
		Config: s.config.Spark, Store: s.stored, Codec: s.config.Codec, Timezone: s.config.Timezone,
		Locate: func(name string) (string, error) { return stores.Locate(s.config.AllMounts(), name) },
	}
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
