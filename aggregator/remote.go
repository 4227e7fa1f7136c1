package aggregator

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/seqdav/seqdav/aggregator/columns"
	"github.com/seqdav/seqdav/fs/reports"
)

// Reach returns what keeps any dataset's cluster from working on the store.
func (a *Aggregator) Reach(ctx context.Context) error {
	r, err := a.newRun(Options{})
	if err != nil {
		return err
	}
	defer r.closeClusters()
	for _, d := range r.order {
		if d.isRemote() && r.clusters[d.engine] == nil {
			cluster, failure := r.cluster(d.engine)
			if failure == nil {
				failure = cluster.Reach(ctx)
			}
			err = errors.Join(err, failure)
		}
	}
	return err
}

func (r *run) cluster(at Address) (Cluster, error) {
	if r.clusters[at] == nil {
		cluster, err := r.engines.Cluster(at, r.parsed)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", at, err)
		}
		r.clusters[at] = cluster
	}
	return r.clusters[at], nil
}

func (r *run) closeClusters() {
	for _, cluster := range r.clusters {
		cluster.Close()
	}
}

// scannerOf returns the Cluster that is to read a source's logs. There is none
// if they have to be parsed here anyway. No dataset may be left that wants them.
func (r *run) scannerOf(s *source) (scanner Cluster, wanted bool) {
	for _, d := range r.order {
		if d.source != s || d.failed() {
			continue
		}
		if scanner, wanted = r.clusters[d.engine], true; scanner == nil {
			break
		}
	}
	return scanner, wanted
}

// summarizeRemote is summarize for logs that a Cluster reads.
func (r *run) summarizeRemote(ctx context.Context, scanner Cluster, logs []*logFile) error {
	files := make([]columns.File, len(logs))
	for i, log := range logs {
		files[i] = log.File
	}
	faults, err := scanner.Scan(ctx, files)
	for i := 0; i < len(logs) && err == nil; i++ {
		summary, _ := r.parsed.Known(files[i])
		err = logs[i].take(summary, faults[files[i].Name])
	}
	return err
}

// buildRemote builds what is due of those datasets that are on one Cluster.
func (r *run) buildRemote(ctx context.Context, at Address, stage []*dataset, step func()) {
	var orders []Order
	for _, d := range stage {
		if d.engine != at || d.failed() {
			continue
		}
		var due []*partition
		order := Order{SQL: d.queries[0], Lookups: d.lookups, Done: func(i int, out Output, err error) {
			defer step()
			if err == nil {
				err = r.publish(ctx, due[i], func(draft *reports.Draft, revision *reports.Revision) error {
					if revision.Columns = slices.Clone(d.columns); len(out.Columns) != len(d.columns)-1 {
						return errors.New("the SQL gives other columns on its rows than on none")
					}
					for i, column := range out.Columns {
						revision.Columns[i+1].Type = column.Type // old partitions of its input may widen it
					}
					return draft.Adopt(ctx, out.Parts)
				})
			}
			r.settle(ctx, due[i], err)
		}}
		partitions := slices.Clone(d.partitions)
		slices.SortFunc(partitions, r.compareUrgency)
		for _, p := range partitions {
			if !p.due {
				continue
			}
			tables, err := r.inputTables(ctx, p)
			if err != nil {
				r.settle(ctx, p, err)
				step()
				continue
			}
			due, order.Inputs = append(due, p), append(order.Inputs, tables[0])
		}
		if len(due) > 0 {
			orders = append(orders, order)
		}
	}
	if len(orders) > 0 {
		r.clusters[at].Build(ctx, orders)
	}
}
