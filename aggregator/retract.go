package aggregator

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"

	"github.com/seqdav/seqdav/aggregator/ingest"
	"github.com/seqdav/seqdav/aggregator/spec"
	"github.com/seqdav/seqdav/fs/catalog"
	"github.com/seqdav/seqdav/fs/view"
)

// A removal takes the log called name out of its sources: for good, or so that the file that has the name now takes its place.
type removal struct {
	name    string
	accepts bool

	made catalog.Retraction
	kept []string
}

// apply is an amendment. It records the Retraction and moves the files, before the run commits the ledgers.
// If it is killed in between, the log is still in the ledger, and the command can be repeated.
func (r *removal) apply(ctx context.Context, f *facts) error {
	text, _ := view.TextName(r.name)
	r.made = catalog.Retraction{Number: 1, Name: text, Accepted: r.accepts, Logs: map[string][]int64{}}
	var earlier *catalog.Retraction
	for _, done := range f.retractions {
		if r.made.Number = done.Number + 1; done.Name == text && !done.Accepted {
			earlier = done
		}
	}
	removals, accepted, err := r.find(f, earlier)
	var files []string
	for s, removal := range removals {
		r.made.Marks, r.made.Logs[s.Name], files = append(r.made.Marks, removal.Marks...), removal.Logs, append(files, removal.Files...)
	}
	if err == nil && len(removals) == 0 && !r.accepts {
		r.made.Marks, err = findInFormat1(ctx, f, text, earlier)
	}
	switch isNew := len(removals)+len(r.made.Marks) > 0; {
	case err != nil:
		return fmt.Errorf("nothing was changed: %w", err)
	case !isNew && r.accepts:
		return fmt.Errorf("%s is not a file that waits to take the place of a log: give its path in the share", r.name)
	case !isNew && earlier == nil:
		return fmt.Errorf("%s is not a log of any source, and no report has rows of one of that name: give its path in the share", r.name)
	case !isNew:
		return nil // the command is being repeated
	}
	// Once the files have gone, only the ledger can tell a repeat what they were.
	all := f.planAll(ctx)
	if err := announce(ctx, f.w, all); err != nil {
		return err
	}
	if err := commit(ctx, f, all); err != nil {
		return err
	}
	slices.Sort(files)
	files = slices.Compact(files)
	dir, err := f.w.Catalog.Retract(ctx, &r.made, files)
	if err != nil {
		return err
	}
	for _, file := range files {
		r.kept = append(r.kept, path.Join(dir, file))
	}
	f.retractions = append(f.retractions, &r.made)
	for s, removal := range removals {
		opened := f.sources[s]
		opened.update(s.Name, opened.Remove(ctx, removal, accepted, opened.scan))
	}
	return nil
}

// find returns what is to go of each source, and the stored name of the file that is accepted, if one is.
func (r *removal) find(f *facts, earlier *catalog.Retraction) (removals map[*spec.Source]ingest.Removal, accepted string, _ error) {
	removals = map[*spec.Source]ingest.Removal{}
	for s, opened := range f.sources {
		if opened.err != nil {
			return nil, "", opened.err
		}
		var removal ingest.Removal
		var stored string
		var err error
		switch {
		case opened.scan.Reader == nil:
		case r.accepts:
			stored, removal, err = opened.Acceptance(r.name)
		default:
			removal, err = opened.Retraction(r.name, earlier)
		}
		if err != nil {
			return nil, "", err
		}
		if len(removal.Logs)+len(removal.Files) > 0 {
			removals[s], accepted = removal, cmp.Or(stored, accepted)
		}
	}
	for _, d := range f.w.spec.Datasets {
		if len(d.Sources) > 0 && f.stored[d].err != nil {
			return nil, "", fmt.Errorf("%s cannot be looked at: %w", d.Name, f.stored[d].err)
		}
	}
	return removals, accepted, nil
}

// findInFormat1 returns the marks of a log that was gone before there was a ledger, and so is known only to manifests.
// To repeat the command must not reach an older log that had the name, so it looks only in what has been built since the earlier one.
func findInFormat1(ctx context.Context, f *facts, name string, earlier *catalog.Retraction) ([]catalog.Mark, error) {
	byLog := map[uint64][]catalog.Mark{}
	for d, dataset := range f.planAll(ctx) {
		for _, p := range dataset.Partitions {
			if len(d.Sources) == 0 || p.Current == nil || p.Current.Ledgers != nil || !p.IsFrozen || earlier != nil && p.Current.Retractions < earlier.Number {
				continue
			}
			inputs, err := f.w.Catalog.Inputs(ctx, p.Partition)
			if err != nil {
				return nil, err
			}
			present := f.sources[d.Sources[0]].facts.Logs(p.Period)
			for _, input := range inputs {
				if input.Name == name && !slices.ContainsFunc(present, func(log catalog.Input) bool { return log.Log == input.Log && log.Name == name }) {
					byLog[input.Log] = append(byLog[input.Log], catalog.Mark{Time: p.Period.From, FirstRow: input.FirstRow})
				}
			}
		}
	}
	if len(byLog) > 1 {
		return nil, fmt.Errorf("%d logs that are gone were called %s: restore the bad one first, or rebuild its time with --accept-loss", len(byLog), name)
	}
	return slices.Concat(slices.Collect(maps.Values(byLog))...), nil
}

// findHeld names the partitions that a rollback keeps the log's rows in.
func (r *removal) findHeld(all plans) (err error) {
	for d, dataset := range all {
		for _, p := range dataset.Partitions {
			if p.Status.State == catalog.Held && len(d.Sources) > 0 && slices.ContainsFunc(r.made.Marks, func(m catalog.Mark) bool { return p.Period.Holds(m.Time) }) {
				err = errors.Join(err, fmt.Errorf("%s may keep the log's rows until it is released", p.Dir))
			}
		}
	}
	return err
}
