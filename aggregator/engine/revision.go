package engine

import (
	"context"
	"slices"
	"time"

	"github.com/seqdav/seqdav/aggregator/columns"
	"github.com/seqdav/seqdav/aggregator/parse"
	"github.com/seqdav/seqdav/codecs/table"
	"github.com/seqdav/seqdav/fs/catalog"
)

// A PartCheck returns the version of a part that is sound.
type PartCheck func(context.Context, *catalog.Partition, catalog.Part) (string, error)

// AddRevision adds the rows of a partition's current revision, if it has one.
func (t *Table) AddRevision(ctx context.Context, p *catalog.Partition, check PartCheck) error {
	if p.Current == nil {
		return nil
	}
	// A report's times have no offset, so the zone is of no account.
	format := &parse.Format{Kind: parse.Report, Syntax: parse.TSV, Columns: p.Current.Columns, Zone: time.UTC}
	for _, column := range p.Current.Columns {
		if column.Places == 0 {
			continue
		}
		if at := table.Index(t.Columns, column.Name); at >= 0 && t.Columns[at].Type == table.Decimal && column.Places > t.Columns[at].Places {
			t.Columns = slices.Clone(t.Columns)
			t.Columns[at].Places = column.Places
		}
	}
	for _, part := range p.Current.ExactParts() {
		version, err := check(ctx, p, part)
		if err != nil {
			return err
		}
		t.Files = append(t.Files, columns.File{Name: p.PartName(part), Version: version, Size: part.Size, Format: format})
	}
	t.Rows += p.Current.Output.Rows
	t.Digest += p.Current.Output.Digest
	return nil
}
