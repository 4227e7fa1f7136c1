package catalog

import (
	"context"

	"github.com/seqdav/seqdav/fs/view"
)

// RevisionDir returns the folder of one of the partition's revisions.
func (p *Partition) RevisionDir(number int) string { return revisionDir(p.Dir, number) }

// JoinedSize returns the stored size of what the view of a folder joins: the
// current revisions at or below it, or else the parts of a job.
func (c *Catalog) JoinedSize(ctx context.Context, dir string) (size int64, err error) {
	if !IsDatasetDir(dir) {
		entries, err := c.store.List(ctx, dir)
		for _, entry := range entries {
			if !entry.IsDir && view.IsPart(entry.Name) {
				size += entry.Size
			}
		}
		return size, err
	}
	partitions, err := c.Partitions(ctx, dir)
	for _, p := range partitions {
		if p.Current != nil {
			for _, part := range p.Current.Parts {
				size += part.Size
			}
		}
	}
	return size, err
}
