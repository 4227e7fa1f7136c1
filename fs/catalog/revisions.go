package catalog

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/seqdav/seqdav/fs"
)

// Retention is how long a revision is kept after it has been replaced.
const Retention = 7 * 24 * time.Hour

// Revisions returns those of a partition that are kept, oldest first.
func (c *Catalog) Revisions(ctx context.Context, p *Partition) (kept []*Revision, err error) {
	for _, number := range p.numbers {
		revision, _, err := c.revision(ctx, p.Dir, number)
		if err != nil && !errors.Is(err, errBadManifest) {
			return nil, err
		}
		if revision != nil {
			kept = append(kept, revision)
		}
	}
	return kept, nil
}

// Republish makes a copy of a kept revision the current one, so that numbers and
// dates only ever move forward. The caller must hold the lock on Dir.
func (c *Catalog) Republish(ctx context.Context, p *Partition, kept *Revision, held bool, notBefore time.Time) error {
	old := &Partition{Dir: p.Dir, Current: kept}
	inputs, err := c.Inputs(ctx, old)
	if err != nil {
		return err
	}
	draft, err := c.NewDraft(ctx, p)
	parts := slices.Clone(kept.Parts)
	for _, twin := range kept.Exact {
		parts = append(parts, twin.inExactDir())
	}
	for _, part := range parts {
		if err == nil {
			err = draft.write(ctx, part, func(w io.Writer) error { return c.copyPart(ctx, w, old, part) })
		}
	}
	if err != nil {
		return fmt.Errorf("cannot copy revision %d of %s: %w", kept.Number, p.Dir, err)
	}
	manifest := Manifest{*kept, inputs}
	draft.output, manifest.Held, manifest.Published = kept.Output, held, notBefore
	if kept.CopyOf == 0 {
		manifest.CopyOf = kept.Number
	}
	return draft.Publish(ctx, manifest)
}

func (c *Catalog) copyPart(ctx context.Context, w io.Writer, p *Partition, part Part) error {
	f, err := c.OpenPart(ctx, p, part)
	if err != nil {
		return err
	}
	defer f.Close()
	return fs.WriteAll(ctx, w, f)
}

// HasGarbage reports whether Prune is sure to find something to remove.
func (p *Partition) HasGarbage(now time.Time) bool {
	return len(p.unfinished) > 0 || p.Current != nil && p.numbers[0] < p.Number() && now.Sub(p.Current.Published) > Retention
}

// Prune removes a partition's unfinished builds, and the revisions that were
// replaced more than Retention before now. The caller must hold the lock on Dir.
func (c *Catalog) Prune(ctx context.Context, p *Partition, now time.Time) error {
	expired := 0
	for i := 1; i < len(p.numbers); i++ {
		successor, _, err := c.revision(ctx, p.Dir, p.numbers[i])
		if err != nil && !errors.Is(err, errBadManifest) {
			return err
		}
		if successor != nil {
			if now.Sub(successor.Published) <= Retention {
				break
			}
			expired = i
		}
	}
	return c.remove(ctx, p, slices.Concat(p.numbers[:expired], p.unfinished))
}

func (c *Catalog) remove(ctx context.Context, p *Partition, garbage []int) error {
	for _, number := range garbage {
		if err := c.store.Remove(ctx, revisionDir(p.Dir, number)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	isGone := func(number int) bool { return slices.Contains(garbage, number) }
	p.numbers, p.unfinished = slices.DeleteFunc(slices.Clone(p.numbers), isGone), slices.DeleteFunc(slices.Clone(p.unfinished), isGone)
	return nil
}
