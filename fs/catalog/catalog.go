package catalog

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"sync/atomic"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/seqdav/seqdav/codecs/table"
	"github.com/seqdav/seqdav/fs"
)

const filesRemembered = 100_000

// A Catalog finds, checks and publishes revisions. It lists the store on every
// call, so it sees at once what another process has published.
type Catalog struct {
	store     fs.Store
	revisions *lru.Cache[string, *Revision] // by the version of the manifest
	checksums *lru.Cache[string, uint32]    // by the version of the part
	pending   atomic.Pointer[pendingRecord]
	memory
}

// New returns the Catalog of a Store that has no views. Unless cacheDir
// is empty, Save keeps there what it has learnt.
func New(stored fs.Store, cacheDir string) *Catalog {
	c := &Catalog{store: stored, memory: memory{dir: cacheDir}}
	c.revisions, _ = lru.New[string, *Revision](filesRemembered) // fails only for a size below one
	c.checksums, _ = lru.New[string, uint32](filesRemembered)
	return c
}

// A Partition is one period of a dataset.
type Partition struct {
	Dir     string
	Current *Revision // nil if none has been published
	Status  Status
	Damage  string // which part of Current is missing or cut
	// PendingSince is when a run found the Status, unless that is recorded in the partition's folder.
	PendingSince time.Time

	numbers    []int // of its revision folders, valid or not, in rising order
	unfinished []int // those of them that are known to have no manifest
	hasStatus  bool
	recorded   Status // in its folder
	manifest   string // the version of that of Current
}

// State returns how the partition stands, as far as runs have found.
func (p *Partition) State() State {
	if p.Current != nil && p.Current.Held {
		return Held
	}
	return cmp.Or(p.Status.State, Fresh)
}

// Reason says why the partition is not fresh, and what settles that. A fresh one has a Reason if its logs have bad rows.
func (p *Partition) Reason() string {
	if p.State() == Held {
		return fmt.Sprintf("it was rolled back to revision %d. Run seqdav release %s", p.Current.CopyOf, p.Dir)
	}
	return p.Status.Reason
}

// IsServed reports whether the partition has a revision, or has failed to get one. Joined views have no other.
func (p *Partition) IsServed() bool { return p.Current != nil || p.State() == Failed }

// IsListed includes a partition that is due to be built for the first time.
func (p *Partition) IsListed() bool { return p.Current != nil || p.State() != Fresh }

// Number returns the number of the current revision, or 0.
func (p *Partition) Number() int {
	if p.Current == nil {
		return 0
	}
	return p.Current.Number
}

// PartName returns the stored name of a part of the current revision.
func (p *Partition) PartName(part Part) string {
	return path.Join(revisionDir(p.Dir, p.Number()), part.Name)
}

// Partitions returns the partitions at or below dir, in time order.
func (c *Catalog) Partitions(ctx context.Context, dir string) ([]*Partition, error) {
	var found []*Partition
	pending, err := c.loadPending(ctx)
	if err != nil {
		return nil, err
	}
	known := c.knownOf(dir)
	err = c.walk(ctx, dir, time.Time{}, known, &found)
	if known.Len() == 0 {
		c.datasets.CompareAndDelete(datasetOf(dir), known) // or each name that a client makes up would stay
	}
	if err != nil {
		return nil, err
	}
	return pending.overlay(dir, found), nil
}

// walk takes the date of dir, if it is known.
func (c *Catalog) walk(ctx context.Context, dir string, date time.Time, known known, found *[]*Partition) error {
	if p := c.recall(known, dir, date); p != nil {
		*found = append(*found, p)
		return nil
	}
	settled := hasSettled(date)
	entries, err := c.store.List(ctx, dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	p := &Partition{Dir: dir}
	for i := 0; i < len(entries) && err == nil; i++ {
		switch entry, number := &entries[i], RevisionNumber(entries[i].Name); {
		case !entry.IsDir:
			p.hasStatus = p.hasStatus || entry.Name == statusFile
		case number > 0:
			p.numbers = append(p.numbers, number)
		case IsPeriod(entry.Name):
			err = c.walk(ctx, dir+"/"+entry.Name, entry.ModTime, known, found)
		}
	}
	if err != nil || len(p.numbers) == 0 && !p.hasStatus {
		return cmp.Or(err, ctx.Err())
	}
	slices.Sort(p.numbers)
	*found = append(*found, p)
	if err = c.load(ctx, p); err == nil && settled {
		known.remember(p, date)
	}
	return err
}

// load finds a partition's newest revision and its status.
func (c *Catalog) load(ctx context.Context, p *Partition) error {
	var damage error
	for _, number := range slices.Backward(p.numbers) {
		revision, files, err := c.revision(ctx, p.Dir, number)
		switch {
		case errors.Is(err, errBadManifest):
			damage = err
		case err != nil:
			return err
		case revision == nil:
			p.unfinished = append(p.unfinished, number)
		default:
			p.Current, p.Damage, p.manifest = revision, findDamage(revision, files), fileNamed(files, manifestFile).Version
		}
		if p.Current != nil {
			break
		}
	}
	if p.hasStatus {
		status, err := readJSON[statusRecord](ctx, c.store, path.Join(p.Dir, statusFile))
		switch {
		case errors.Is(err, errBadManifest):
			damage = err
		case errors.Is(err, fs.ErrNotExist):
		case err != nil:
			return err
		case status.Revision == p.Number():
			p.Status, p.recorded = status.Status, status.Status
		}
	}
	if p.Current == nil && damage != nil {
		p.Status = Status{State: Failed, Reason: damage.Error()}
	}
	return nil
}

// revision also returns the files in its folder. It is nil if its build has not finished.
func (c *Catalog) revision(ctx context.Context, partition string, number int) (*Revision, []fs.Info, error) {
	files, err := c.store.List(ctx, revisionDir(partition, number))
	info := fileNamed(files, manifestFile)
	// The empty marker is the one that Spark leaves before we write ours.
	if errors.Is(err, fs.ErrNotExist) || err == nil && info.Size == 0 {
		return nil, nil, nil
	}
	if err != nil {
		return nil, nil, err
	}
	name := path.Join(revisionDir(partition, number), manifestFile)
	revision, ok := c.revisions.Get(info.Version)
	if !ok {
		if revision, err = readJSON[Revision](ctx, c.store, name); err != nil {
			return nil, nil, err
		}
		c.revisions.Add(info.Version, revision)
	}
	if !revision.valid(partition, number) {
		return nil, nil, fmt.Errorf("%s is %w", name, errBadManifest)
	}
	return revision, files, nil
}

// fileNamed returns the zero Info if a listing has no such entry.
func fileNamed(files []fs.Info, name string) fs.Info {
	if at, found := slices.BinarySearchFunc(files, fs.Info{Name: name}, fs.CompareNames); found {
		return files[at]
	}
	return fs.Info{}
}

func findDamage(revision *Revision, files []fs.Info) string {
	for _, part := range revision.Parts {
		if fileNamed(files, part.Name).Size != part.Size {
			return part.Name + " is missing or cut"
		}
	}
	return ""
}

// Inputs returns what a partition's current revision was built from.
func (c *Catalog) Inputs(ctx context.Context, p *Partition) ([]Input, error) {
	manifest, err := readJSON[Manifest](ctx, c.store, path.Join(revisionDir(p.Dir, p.Number()), manifestFile))
	if err != nil {
		return nil, err
	}
	return manifest.Inputs, nil
}

// AllColumns returns the columns of all partitions, in the order in which they first appear.
func AllColumns(partitions []*Partition) (all []table.Column) {
	for _, p := range partitions {
		if p.Current == nil {
			continue
		}
		for _, column := range p.Current.Columns {
			if table.Index(all, column.Name) < 0 {
				all = append(all, column)
			}
		}
	}
	return all
}
