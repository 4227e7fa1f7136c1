package main

import (
	"github.com/seqdav/seqdav/aggregator"
	"github.com/seqdav/seqdav/aggregator/duckdb"
)

func (s *share) newAggregator() (*aggregator.Aggregator, error) {
	embedded := duckdb.Options{SpillDir: s.cacheDir("spill")}
	return aggregator.New(s.config.Config, s.stored, s.cacheDir("columns"), embedded.Open)
}
