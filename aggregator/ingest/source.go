// Package ingest finds a source's logs, tells which rows are new, parses them, and keeps the ledger.
package ingest

import (
	"context"
	"fmt"
	"path"
	"slices"
	"time"

	"github.com/seqdav/seqdav/aggregator/columns"
	"github.com/seqdav/seqdav/aggregator/ingest/ledger"
	"github.com/seqdav/seqdav/aggregator/parse"
	"github.com/seqdav/seqdav/aggregator/spec"
	"github.com/seqdav/seqdav/codecs"
	"github.com/seqdav/seqdav/codecs/table"
	"github.com/seqdav/seqdav/fs"
	"github.com/seqdav/seqdav/fs/catalog"
	"github.com/seqdav/seqdav/fs/rules"
	"github.com/seqdav/seqdav/fs/view"
)

// An Env is what all sources of one run or query share.
type Env struct {
	Store   fs.Store
	Catalog *catalog.Catalog
	Cache   *columns.Cache
	Rules   rules.List
	Cores   int
	Now     time.Time
}

// A Source is a source and its ledger. Until Commit it changes only the cache, so a query or a dry run
// can use it without the lock. It is not safe for concurrent use.
type Source struct {
	*spec.Source
	env      Env
	dir      string
	ledger   *ledger.Ledger
	segments *segments
	rejects  rejects

	format            *parse.Format
	formats           map[string]int // positions in the ledger's, by layout
	columns, recorded catalog.SourceColumns
}

// Open loads a source's ledger. It looks at no log.
func Open(ctx context.Context, env Env, source *spec.Source) (_ *Source, err error) {
	s := &Source{Source: source, env: env, dir: path.Join(catalog.SourcesDir, source.Name), formats: map[string]int{}}
	if s.recorded, err = env.Catalog.SourceColumns(ctx, s.Name); err != nil {
		return nil, err
	}
	s.columns = columnsSince(s.recorded, source.Columns())
	if s.ledger, err = ledger.Load(ctx, env.Store, s.dir); err != nil {
		return nil, err
	}
	s.format, s.rejects = formatOf(source, s.recorded), rejects{source: s.Name, ledger: s.ledger}
	s.segments, err = openSegments(ctx, env, s.ledger, s.dir, s.format)
	return s, err
}

// formatOf lets logs lack the columns that have been added.
func formatOf(source *spec.Source, recorded catalog.SourceColumns) *parse.Format {
	format := source.Format
	format.Optional = slices.Concat(format.Optional, columnsSince(recorded, format.Columns).Added)
	return &format
}

// columnsSince takes a new column for an added one only if none is gone, or it could be one that was renamed.
func columnsSince(before catalog.SourceColumns, columns []table.Column) catalog.SourceColumns {
	now := catalog.SourceColumns{Format: catalog.Format, Names: table.Names(columns)}
	grew := len(before.Names) > 0 && !slices.ContainsFunc(before.Names, func(name string) bool { return table.Index(columns, name) < 0 })
	for _, name := range now.Names {
		isNew := table.IndexName(before.Names, name) < 0
		if slices.Contains(before.Added, name) || grew && isNew {
			now.Added = append(now.Added, name)
		}
	}
	return now
}

// file returns how a stored file is to be read, and the position of that format in the ledger's.
func (s *Source) file(name, version string, size int64) (_ columns.File, format int) {
	layout, key := codecs.Layout{}, ""
	if len(s.env.Rules) > 0 {
		layout = view.RecordLayout(s.env.Rules, name)
		key = layout.String()
	}
	format, known := s.formats[key]
	if !known {
		format = s.ledger.FormatOf(ledger.Format{Key: fs.Digest(s.format.String(), key), Columns: s.format.Columns, From: s.format.From, Time: s.format.Time, Zone: s.format.Zone.String()})
		s.formats[key] = format
	}
	return columns.File{Name: name, Version: version, Size: size, Layout: layout, Format: s.format}, format
}

// Version returns the one that the ledger has, or will have once it is committed.
func (s *Source) Version() catalog.LedgerVersion {
	version := catalog.LedgerVersion{ID: s.ledger.ID, Sequence: s.ledger.Sequence}
	if s.ledger.Changed() {
		version.Sequence++
	}
	return version
}

// Vouch records that the ledger has just the rows of revisions that it did not give, so that it can be trusted with them.
func (s *Source) Vouch(inputs []table.Checksum) {
	for _, input := range inputs {
		if at, known := slices.BinarySearch(s.ledger.Vouched, input.Digest); !known {
			s.ledger.Vouched = slices.Insert(s.ledger.Vouched, at, input.Digest)
		}
	}
}

// Commit stores all that has been found. It needs the lock on the reports.
// The ledger is written after its segments and before any are removed, so a kill leaves only garbage.
func (s *Source) Commit(ctx context.Context) error {
	if !s.ledger.Changed() {
		return nil
	}
	if err := s.rejects.publish(ctx, s.env.Store); err != nil {
		return fmt.Errorf("cannot list its bad rows: %w", err)
	}
	if err := s.segments.store(ctx); err != nil {
		return err
	}
	// Columns that no log fits may be a mistake, which must not become history.
	if (s.recorded.Format != catalog.Format || !slices.Equal(s.recorded.Names, s.columns.Names)) && s.hasReadLog() {
		if err := s.env.Catalog.SetSourceColumns(ctx, s.Name, s.columns); err != nil {
			return err
		}
		s.recorded = s.columns
	}
	if err := s.ledger.Commit(ctx, s.env.Store, s.dir); err != nil {
		return err
	}
	return s.segments.removeGarbage(ctx)
}

// hasReadLog reports whether any log has rows in today's format.
func (s *Source) hasReadLog() bool {
	for log := range s.ledger.Logs.All {
		if _, format := s.file(log.Name, "", 0); log.Format == format {
			return true
		}
	}
	return false
}

// Close removes the files that it has made in the cache for its bad rows.
func (s *Source) Close() { s.rejects.discard() }

// HasSegment takes the last element of a name.
func (s *Source) HasSegment(name string) bool { return s.segments.has(name) }
