package ingest

import (
	"context"
	"errors"
	"maps"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/seqdav/seqdav/aggregator/columns"
	"github.com/seqdav/seqdav/aggregator/ingest/ledger"
	"github.com/seqdav/seqdav/aggregator/parse"
	"github.com/seqdav/seqdav/codecs/table"
	"github.com/seqdav/seqdav/fs"
)

// segments knows where those of a ledger are: in their folder, or staged.
type segments struct {
	env     Env
	ledger  *ledger.Ledger
	dir     string
	today   *parse.Format
	formats map[int]*parse.Format // nil for one whose rows do not fit today's

	stored map[string]int64 // the size of each file in the folder
	staged map[uint64]Staged
	hashed *lru.Cache[uint64, []uint64]
}

func openSegments(ctx context.Context, env Env, l *ledger.Ledger, sourceDir string, today *parse.Format) (*segments, error) {
	s := &segments{env: env, ledger: l, dir: sourceDir + "/segments", today: today, formats: map[int]*parse.Format{}, stored: map[string]int64{}, staged: map[uint64]Staged{}}
	s.hashed, _ = lru.New[uint64, []uint64](4) // fails only for a size below one
	return s, fs.Walk(ctx, env.Store, s.dir+"/*", nil, func(file fs.Info) error {
		s.stored[path.Base(file.Name)] = file.Size
		return nil
	})
}

func (s *segments) has(name string) bool {
	digits, _, _ := strings.Cut(name, ".")
	id, err := strconv.ParseUint(digits, 16, 64)
	return err == nil && s.ledger.Segments.Get(id) != nil
}

// isThere reports whether a segment can be read.
func (s *segments) isThere(id uint64) bool {
	segment := s.ledger.Segments.Get(id)
	if _, isStaged := s.staged[id]; isStaged || segment == nil {
		return isStaged
	}
	return s.stored[segment.File.Name()] == segment.File.Size
}

// holds reports whether an Extent's rows are kept, with the columns that the source has today.
func (s *segments) holds(e ledger.Extent) bool {
	return s.isThere(e.Segment) && s.format(s.ledger.Segments.Get(e.Segment).Format) != nil
}

// format returns nil unless each of today's columns has the same type in a segment, or may be NULL there.
func (s *segments) format(position int) *parse.Format {
	format, known := s.formats[position]
	if known {
		return format
	}
	then := s.ledger.Formats[position]
	misfits := slices.ContainsFunc(s.today.Columns, func(column table.Column) bool {
		at := table.Index(then.Columns, column.Name)
		return at < 0 && !slices.Contains(s.today.Optional, column.Name) || at >= 0 && then.Columns[at].Type != column.Type
	})
	if !misfits && strings.EqualFold(then.Time, s.today.Time) && then.Zone == s.today.Zone.String() {
		format = &parse.Format{Kind: parse.Segment, Columns: then.Columns, Time: then.Time, Zone: s.today.Zone}
	}
	s.formats[position] = format
	return format
}

// file takes a segment that isThere.
func (s *segments) file(id uint64) columns.File {
	segment := s.ledger.Segments.Get(id)
	f := columns.File{Name: path.Join(s.dir, segment.File.Name()), Size: segment.File.Size, CRC32C: segment.File.CRC32C, Format: s.format(segment.Format)}
	if staged := s.staged[id]; staged.StoredAs != "" {
		f.Name = staged.StoredAs
	}
	if f.Format == nil {
		f.Format = &parse.Format{Kind: parse.Segment, Columns: s.ledger.Formats[segment.Format].Columns}
	}
	return f
}

func (s *segments) stage(segments []Staged, format int) {
	for _, segment := range segments {
		s.staged[segment.ID] = segment
		s.ledger.Segments.Put(segment.ID, ledger.Segment{File: segment.Segment, Format: format, Read: s.env.Now.UnixNano()})
	}
}

// open returns a segment's copy in the cache, which the caller must close.
func (s *segments) open(ctx context.Context, id uint64) (*os.File, error) {
	path, err := s.env.Cache.Parquet(ctx, s.file(id))
	if err != nil {
		return nil, err
	}
	return os.Open(path)
}

// hashes returns those of some rows, or nil if any are no longer kept.
func (s *segments) hashes(ctx context.Context, extents []ledger.Extent) (rows []uint64, _ error) {
	if slices.ContainsFunc(extents, func(e ledger.Extent) bool { return !s.isThere(e.Segment) }) {
		return nil, nil
	}
	for _, extent := range extents {
		all, err := s.hashesOf(ctx, extent.Segment)
		if columns.IsUnreadable(err) {
			return nil, nil
		} else if err != nil {
			return nil, err
		}
		rows = append(rows, all[extent.First:][:extent.Rows()]...)
	}
	return rows, nil
}

func (s *segments) hashesOf(ctx context.Context, id uint64) ([]uint64, error) {
	all, known := s.hashed.Get(id)
	if known {
		return all, nil
	}
	f, err := s.open(ctx, id)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	segment := s.ledger.Segments.Get(id).File
	r, err := columns.NewSegmentReader(f, segment.Size, nil)
	if err == nil {
		err = r.Each(0, segment.Rows, func(_ []parse.Value, hash uint64) error {
			all = append(all, hash)
			return nil
		})
	}
	if err == nil {
		s.hashed.Add(id, all)
	}
	return all, err
}

// storesAtOnce is how many segments are being written to the store.
const storesAtOnce = 4

// store puts the staged segments that the ledger still has in their folder.
func (s *segments) store(ctx context.Context) error {
	ids := slices.DeleteFunc(slices.Collect(maps.Keys(s.staged)), func(id uint64) bool { return s.ledger.Segments.Get(id) == nil })
	if len(ids) == 0 {
		return nil
	}
	files := make([]columns.File, len(ids))
	for i, id := range ids {
		files[i] = s.file(id)
	}
	err := fs.MkdirAll(ctx, s.env.Store, s.dir)
	if err == nil {
		err = fs.InParallel(ctx, storesAtOnce, len(ids), func(i int) error {
			if staged := s.staged[ids[i]]; staged.StoredAs != "" {
				return s.env.Store.Rename(ctx, staged.StoredAs, path.Join(s.dir, staged.Name()))
			}
			return s.env.Cache.Upload(ctx, files[i])
		})
	}
	if err != nil {
		return err
	}
	for _, id := range ids {
		s.stored[s.staged[id].Name()] = s.staged[id].Size
	}
	clear(s.staged)
	return nil
}

// removeGarbage removes the files that the ledger, which has been committed, does not have.
func (s *segments) removeGarbage(ctx context.Context) (err error) {
	for name := range s.stored {
		if !s.has(name) && ctx.Err() == nil {
			err = errors.Join(err, unlessAbsent(s.env.Store.Remove(ctx, path.Join(s.dir, name))))
			delete(s.stored, name)
		}
	}
	return err
}
