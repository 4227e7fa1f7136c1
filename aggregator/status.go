package aggregator

import (
	"context"
	"time"

	"github.com/seqdav/seqdav/aggregator/ingest"
	"github.com/seqdav/seqdav/aggregator/parse"
	"github.com/seqdav/seqdav/aggregator/spec"
	"github.com/seqdav/seqdav/fs/catalog"
)

// A Status is how a dataset or a workbook stands in the store.
type Status struct {
	*spec.Dataset
	Partitions []PartitionStatus
	// Newest is the start of the newest period that has been built and has begun, and NextEnds
	// is the moment at which the one after that ends. Both are zero if there is none.
	Newest, NextEnds time.Time
}

// A PartitionStatus is a partition that has been built, is due to be, or has failed to be.
type PartitionStatus struct {
	*catalog.Partition
	Period time.Time
}

// Dir returns the folder that a dataset or a workbook has, or that a dataset of that name would have.
func (a *Aggregator) Dir(name string) string {
	if d, err := a.spec.Dataset(name); err == nil {
		return d.Dir
	}
	return spec.DatasetDir(name)
}

// Status reads no log, and so says what runs have found.
func (a *Aggregator) Status(ctx context.Context, name string) (Status, error) {
	d, err := a.spec.Dataset(name)
	if err != nil {
		return Status{}, err
	}
	status := Status{Dataset: d}
	stored, err := a.catalog.Partitions(ctx, d.Dir)
	now := parse.WallClock(time.Now(), d.Zone)
	for _, p := range stored {
		period, periodErr := d.PeriodOf(p)
		if periodErr != nil || !p.IsListed() {
			continue // a run reports the first of these
		}
		status.Partitions = append(status.Partitions, PartitionStatus{p, period.From})
		if p.Current != nil && !period.From.After(now) {
			status.Newest, status.NextEnds = period.From, d.Grain.Period(period.To).To
		}
	}
	if !status.NextEnds.IsZero() {
		status.NextEnds = parse.Instant(status.NextEnds, d.Zone)
	}
	return status, err
}

// A SourceStatus is what runs have found in a source's logs.
type SourceStatus struct {
	Rows, BadRows int64
	Faults        []ingest.Fault
}

// SourceStatus reads no log.
func (a *Aggregator) SourceStatus(ctx context.Context, source *spec.Source) (status SourceStatus, _ error) {
	s, err := ingest.Open(ctx, ingest.Env{Store: a.store, Catalog: a.catalog}, source)
	if err == nil {
		_, status.Rows, status.BadRows = ingest.Totals(s)
		status.Faults = ingest.Faults(s)
	}
	return status, err
}
