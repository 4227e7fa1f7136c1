package aggregator

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/seqdav/seqdav/fs"
	"github.com/seqdav/seqdav/fs/reports"
	"github.com/seqdav/seqdav/fs/view"
)

// Retract takes a log out of its source, and then out of the reports. It also takes
// one that is gone already. The log is kept in the folder that it returns, if it was there.
func (a *Aggregator) Retract(ctx context.Context, path string, progress func(Progress)) (keptIn string, result Result, err error) {
	name, _ := view.TextName(shareName(path))
	err = a.withLock(ctx, func(ctx context.Context) error {
		if keptIn, err = a.takeOut(ctx, name, progress); err != nil {
			return err
		}
		r, err := a.newRun(Options{Progress: progress})
		if err != nil {
			return err
		}
		r.locked = true
		result, err = r.refresh(ctx)
		return errors.Join(err, r.finishRetraction(ctx, name))
	})
	return keptIn, result, err
}

// takeOut records how the partitions know the log called name, and moves its files aside.
func (a *Aggregator) takeOut(ctx context.Context, name string, progress func(Progress)) (keptIn string, _ error) {
	var stored []string
	for _, candidate := range view.StoredNames(name) {
		file, err := a.store.Stat(ctx, candidate)
		if err != nil && !fs.Absent(err) {
			return "", err
		}
		if err == nil && !file.IsDir && a.config.IsLog(candidate) {
			stored = append(stored, candidate)
		}
	}
	r, err := a.newRun(Options{DryRun: true, Progress: progress})
	if err != nil {
		return "", err
	}
	r.findsAllLost = true
	if result, err := r.refresh(ctx); len(result.Datasets) == 0 && err != nil {
		return "", err
	}
	// To repeat the command must not reach an older log that had the name, so
	// one that is gone is looked for only in what has been built since.
	since := 0
	for _, done := range r.retractions {
		if len(stored) == 0 && done.Name == name && len(done.Marks) > 0 {
			since = done.Number
		}
	}
	marks, err := r.findMarks(name, stored, since)
	if err != nil {
		return "", fmt.Errorf("nothing was retracted: %w", err)
	}
	if len(stored)+len(marks) == 0 {
		return "", nil
	}
	keptIn, err = a.catalog.Retract(ctx, &reports.Retraction{Number: r.lastRetraction() + 1, Name: name, Marks: marks}, stored)
	if len(stored) == 0 {
		keptIn = ""
	}
	return keptIn, err
}

// findMarks returns those of the log that is stored or, if it is gone, of the one log of that name that partitions miss.
// It leaves out the revisions that are older than the Retraction numbered since.
func (r *run) findMarks(name string, stored []string, since int) ([]reports.Mark, error) {
	byLog, present := map[uint64][]reports.Mark{}, uint64(0)
	for _, d := range r.order {
		if d.source == nil {
			continue
		}
		if d.failed() {
			return nil, fmt.Errorf("%s cannot be looked at: %w", d.name, d.err)
		}
		for _, log := range d.source.allLogs() {
			if log.textName == name && log.summary != nil {
				present = cmp.Or(present, log.summary.FirstRow)
			}
		}
		for _, p := range d.partitions {
			if p.Current != nil && p.Current.Retractions < since {
				continue
			}
			for _, input := range slices.Concat(p.inputs, p.lost) {
				if mark := (reports.Mark{Time: p.period.From, FirstRow: input.FirstRow}); input.Name == name && !slices.Contains(byLog[input.Log], mark) {
					byLog[input.Log] = append(byLog[input.Log], mark)
				}
			}
		}
	}
	switch {
	case len(stored) > 0:
		return byLog[present], nil
	case len(byLog) == 0 && since > 0:
		return nil, nil // the command is being repeated
	case len(byLog) == 0:
		return nil, fmt.Errorf("%s is not a log of any source, and no report misses one of that name: give its path in the share", name)
	case len(byLog) > 1:
		return nil, fmt.Errorf("%d logs that are gone were called %s: restore the bad one first, or rebuild its time with --accept-loss", len(byLog), name)
	}
	return slices.Collect(maps.Values(byLog))[0], nil
}

// finishRetraction removes the log's bad rows, and names the partitions that a rollback keeps its rows in.
func (r *run) finishRetraction(ctx context.Context, name string) (err error) {
	for source := range r.config.Sources {
		if removeErr := r.store.Remove(ctx, rejectsTable(source, name)); !fs.Absent(removeErr) {
			err = errors.Join(err, removeErr)
		}
	}
	for _, d := range r.order {
		for _, p := range d.partitions {
			if p.state == reports.Held && len(r.retractedFrom(p)) > 0 {
				err = errors.Join(err, fmt.Errorf("%s may keep retracted rows until it is released", p.Dir))
			}
		}
	}
	return err
}

func (r *run) lastRetraction() int {
	if len(r.retractions) == 0 {
		return 0
	}
	return r.retractions[len(r.retractions)-1].Number
}

// retractedFrom returns stand-ins for the inputs that p's current revision may lose.
// Those of one Retraction have the same name, so that it excuses only one.
func (r *run) retractedFrom(p *partition) (inputs []reports.Input) {
	for _, retraction := range r.retractions {
		if retraction.Number <= p.Current.Retractions {
			continue
		}
		for _, mark := range retraction.Marks {
			if p.period.holds(mark.Time) {
				inputs = append(inputs, reports.Input{Name: strconv.Itoa(retraction.Number), FirstRow: mark.FirstRow})
			}
		}
	}
	return inputs
}
