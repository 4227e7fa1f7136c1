package catalog

import (
	"context"
	"errors"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/seqdav/seqdav/fs"
)

// A State says how a partition stands with its inputs.
type State string

// The states.
const (
	Fresh      State = "fresh"      // nothing that is known could change it
	Stale      State = "stale"      // it is due to be built
	Incomplete State = "incomplete" // something that it is built from lacks rows, or may
	Outdated   State = "outdated"   // it is too old for an edit of its definition to reach it
	Frozen     State = "frozen"     // it cannot be built again as it was
	Failed     State = "failed"     // its last build failed
	Held       State = "held"       // it has been rolled back, and not yet released
)

// States lists them.
var States = []State{Fresh, Stale, Incomplete, Outdated, Frozen, Failed, Held}

// A Status is a State, with its cause and the command that settles it.
type Status struct {
	State  State  `json:"state"`
	Reason string `json:"reason"`
	// LedgerBehind is set once a ledger has been seen to be older than the revision, as after a partial restore.
	LedgerBehind bool `json:"ledger_behind,omitempty"`
}

// A statusRecord is a _STATUS file. A later revision voids it.
type statusRecord struct {
	Format   int `json:"format"`
	Revision int `json:"revision"`
	Status
}

// inFile returns the zero Status for one that the manifest alone gives.
func (s Status) inFile() Status {
	if s.State == Fresh && s.Reason == "" || s.State == Held {
		return Status{}
	}
	return s
}

// Records reports whether SetStatus would have nothing to do.
func (p *Partition) Records(status Status) bool {
	return status.inFile() == p.recorded && p.hasStatus == (p.recorded != Status{})
}

// SetStatus records a partition's state. It writes only if that has changed.
func (c *Catalog) SetStatus(ctx context.Context, p *Partition, status Status) (err error) {
	name, status := path.Join(p.Dir, statusFile), status.inFile()
	switch {
	case p.Records(status):
	case status == Status{}:
		err = c.store.Remove(ctx, name)
	default:
		err = writeJSON(ctx, c.store, name, statusRecord{Format, p.Number(), status})
	}
	if err == nil {
		p.Status, p.recorded, p.hasStatus = status, status, status != Status{}
	}
	return err
}

// pendingFile has the statuses that a run has found and not yet recorded. It is one
// atomic write before any build, so no kill leaves a partition wrongly fresh.
const pendingFile = Dir + "/_pending.json"

// A Pending is the Status that a partition has with one revision, and the Next that it has with any later one.
type Pending struct {
	Dir      string `json:"partition"`
	Revision int    `json:"revision"`
	Status
	Next Status `json:"next,omitzero"`
}

type pendingRecord struct {
	Format     int       `json:"format"`
	Partitions []Pending `json:"partitions"` // in the order of their folders

	file fs.Info
}

// SetPending replaces what is pending, except in the datasets' folders for which keep is true. It needs the lock on Dir.
func (c *Catalog) SetPending(ctx context.Context, pending []Pending, keep func(dir string) bool) error {
	old, err := c.loadPending(ctx)
	if err != nil {
		return err
	}
	for _, p := range old.Partitions {
		if keep(datasetOf(p.Dir)) {
			pending = append(pending, p)
		}
	}
	slices.SortFunc(pending, func(a, b Pending) int { return strings.Compare(a.Dir, b.Dir) })
	switch {
	case len(pending) == 0 && old.file.Version != "":
		return c.store.Remove(ctx, pendingFile)
	case slices.Equal(pending, old.Partitions):
		return nil
	}
	return writeJSON(ctx, c.store, pendingFile, pendingRecord{Format: Format, Partitions: pending})
}

func (c *Catalog) loadPending(ctx context.Context) (*pendingRecord, error) {
	file, err := c.store.Stat(ctx, pendingFile)
	record := c.pending.Load()
	if err == nil && (record == nil || record.file.Version != file.Version) {
		if record, err = readJSON[pendingRecord](ctx, c.store, pendingFile); err == nil {
			record.file = file
			c.pending.Store(record)
		}
	}
	switch {
	case errors.Is(err, errBadManifest): // the next run replaces it
		return &pendingRecord{file: file}, nil
	case fs.Absent(err):
		return new(pendingRecord), nil
	}
	return record, err
}

// overlay gives the partitions at or below dir what is pending, and adds those that have no folder yet.
func (r *pendingRecord) overlay(dir string, partitions []*Partition) []*Partition {
	stored := len(partitions)
	from, _ := slices.BinarySearchFunc(r.Partitions, dir, func(p Pending, dir string) int { return strings.Compare(p.Dir, dir) })
	for _, pending := range r.Partitions[from:] {
		if !strings.HasPrefix(pending.Dir, dir) {
			break
		}
		at, found := slices.BinarySearchFunc(partitions[:stored], &Partition{Dir: pending.Dir}, compareDirs)
		if !found && fs.Within(pending.Dir, dir) {
			at, found, partitions = len(partitions), true, append(partitions, &Partition{Dir: pending.Dir})
		}
		if found {
			partitions[at].apply(pending, r.file.ModTime)
		}
	}
	if len(partitions) > stored {
		slices.SortFunc(partitions, compareDirs)
	}
	return partitions
}

func compareDirs(a, b *Partition) int { return strings.Compare(a.Dir, b.Dir) }

func (p *Partition) apply(pending Pending, since time.Time) {
	switch p.PendingSince = since; {
	case p.Status.State == Failed: // a failure stands until a build succeeds
	case p.Number() == pending.Revision:
		p.Status = pending.Status
	case p.Status == Status{}:
		p.Status = pending.Next.inFile()
	}
}
