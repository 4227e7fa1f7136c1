package catalog

import (
	"context"
	"errors"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/seqdav/seqdav/codecs/table"
	"github.com/seqdav/seqdav/fs"
)

const (
	// definitionsDir holds DIGEST.json for each Definition that revisions name.
	definitionsDir = Dir + "/_definitions"
	// SnapshotsDir holds the rows of their lookups.
	SnapshotsDir = definitionsDir + "/snapshots"
	lookupsDir   = definitionsDir + "/lookups"
)

// A Definition is all but the rows that a revision was built from. It lets an old partition take a late row and change in no other way.
type Definition struct {
	Format int `json:"format"`
	// DuckDB and Spark have one query for a dataset, and one for each of a workbook's Sheets.
	DuckDB  []string   `json:"duckdb,omitempty"`
	Spark   []string   `json:"spark,omitempty"`
	Sheets  []string   `json:"sheets,omitempty"`
	Per     string     `json:"per,omitempty"`
	Lookups []Snapshot `json:"lookups,omitempty"`
}

// A Snapshot is a lookup's rows, as a segment in SnapshotsDir.
type Snapshot struct {
	Name    string         `json:"name"`
	Columns []table.Column `json:"columns"`
	File    string         `json:"file"`
	Size    int64          `json:"size"`
	CRC32C  uint32         `json:"crc32c"`
	table.Checksum
}

// Definitions keeps those of a Catalog. To change them needs the lock on Dir.
type Definitions struct{ store fs.Store }

// Definitions returns the Catalog's.
func (c *Catalog) Definitions() Definitions { return Definitions{c.store} }

func definitionFile(digest string) string { return path.Join(definitionsDir, digest+".json") }

// Get returns nil for a Definition that was never stored, or is no longer.
func (d Definitions) Get(ctx context.Context, digest string) (*Definition, error) {
	if path.Base(digest) != digest {
		return nil, nil
	}
	definition, err := readJSON[Definition](ctx, d.store, definitionFile(digest))
	if fs.Absent(err) || errors.Is(err, errBadManifest) {
		return nil, nil
	}
	return definition, err
}

// Put takes a Definition whose Snapshots are stored.
func (d Definitions) Put(ctx context.Context, digest string, definition Definition) error {
	definition.Format = Format
	return writeJSON(ctx, d.store, definitionFile(digest), definition)
}

// Prune removes the Definitions that are not used and are older than Retention, and then the Snapshots that none has.
func (d Definitions) Prune(ctx context.Context, used map[string]bool, now time.Time) error {
	var snapshots []string
	err := fs.Walk(ctx, d.store, definitionFile("*"), nil, func(file fs.Info) error {
		digest := strings.TrimSuffix(path.Base(file.Name), ".json")
		if !used[digest] && now.Sub(file.ModTime) > Retention {
			return d.store.Remove(ctx, file.Name)
		}
		definition, err := d.Get(ctx, digest)
		for i := 0; definition != nil && i < len(definition.Lookups); i++ {
			snapshots = append(snapshots, definition.Lookups[i].File)
		}
		return err
	})
	if err != nil {
		return err
	}
	return fs.Walk(ctx, d.store, SnapshotsDir+"/*", nil, func(file fs.Info) error {
		if slices.Contains(snapshots, path.Base(file.Name)) {
			return nil
		}
		return d.store.Remove(ctx, file.Name)
	})
}

type lookupColumns struct {
	Format  int            `json:"format"`
	Columns []table.Column `json:"columns"`
}

// LookupColumns returns each column that a lookup has had values in, with the type that it keeps.
func (d Definitions) LookupColumns(ctx context.Context, lookup string) ([]table.Column, error) {
	record, err := readJSON[lookupColumns](ctx, d.store, path.Join(lookupsDir, lookup+".json"))
	if fs.Absent(err) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	return record.Columns, nil
}

// SetLookupColumns is the reverse of LookupColumns.
func (d Definitions) SetLookupColumns(ctx context.Context, lookup string, columns []table.Column) error {
	return writeJSON(ctx, d.store, path.Join(lookupsDir, lookup+".json"), lookupColumns{Format, columns})
}
