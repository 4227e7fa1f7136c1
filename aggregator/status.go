package aggregator

import (
	"cmp"
	"context"
	"time"

	"github.com/seqdav/seqdav/aggregator/parse"
	"github.com/seqdav/seqdav/fs/reports"
)

// A Status is how a dataset or a workbook stands in the store.
type Status struct {
	Name, Dir, Every string
	IsWorkbook       bool
	From             []string
	Deadline         time.Duration // zero if it has none
	Partitions       []PartitionStatus
	// Newest is the start of the newest period that has been built and has begun, and NextEnds
	// is the moment at which the one after that ends. Both are zero if there is none.
	Newest, NextEnds time.Time
}

// A PartitionStatus is a partition that has been built, or has failed to be.
type PartitionStatus struct {
	*reports.Partition
	Period time.Time
}

// Names returns those of the datasets, and then those of the workbooks.
func (a *Aggregator) Names() []string { return a.config.Names() }

// Dir returns the folder that a dataset or a workbook has, or that a dataset of that name would have.
func (a *Aggregator) Dir(name string) string {
	d, _ := a.config.recipe(name)
	return cmp.Or(d.dir, datasetDir(name))
}

// Status reads no log, and so says what the last run found.
func (a *Aggregator) Status(ctx context.Context, name string) (Status, error) {
	d, err := a.config.recipe(name)
	if err != nil {
		return Status{}, err
	}
	status := Status{Name: name, Dir: d.dir, Every: d.grain.name, IsWorkbook: d.workbook != nil, From: d.from, Deadline: d.deadline}
	stored, err := a.catalog.Partitions(ctx, d.dir)
	now := parse.WallClock(time.Now(), a.zone)
	for _, p := range stored {
		period, periodErr := a.periodOf(d, p)
		if periodErr != nil || !p.IsListed() {
			continue // a run reports the first of these
		}
		status.Partitions = append(status.Partitions, PartitionStatus{p, period.From})
		if p.Current != nil && !period.From.After(now) {
			status.Newest, status.NextEnds = period.From, d.grain.period(period.To).To
		}
	}
	if !status.NextEnds.IsZero() {
		status.NextEnds = parse.Instant(status.NextEnds, a.zone)
	}
	return status, err
}

// Catalog returns what knows the revisions. To share it spares reading them again.
func (a *Aggregator) Catalog() *reports.Catalog { return a.catalog }
