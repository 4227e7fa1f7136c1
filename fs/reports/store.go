// Package reports is a layer that serves datasets under names that stay the same from one revision to the next.
//
//	reports/hourly/2026/03/02/05.txt, and likewise each folder above it
//	reports/hourly/_partitions.tsv
//
// The files of a workbook's current revision are served in its partition's folder.
package reports

import (
	"context"
	"errors"
	"path"
	"slices"
	"strings"

	"github.com/seqdav/seqdav/fs"
	"github.com/seqdav/seqdav/fs/catalog"
	"github.com/seqdav/seqdav/fs/view"
)

const (
	viewSuffix = view.JobSuffix
	// TableName is the file in a dataset's folder that lists its partitions.
	TableName = "_partitions.tsv"
)

// Store implements fs.Store. It adds the reports' views to the text views.
type Store struct {
	*view.Store
	catalog *catalog.Catalog
}

// New wraps views. It takes the Catalog of what they are made from, or nil for one of its own.
func New(views *view.Store, datasets *catalog.Catalog) *Store {
	if datasets == nil {
		datasets = catalog.New(views.Store, "")
	}
	return &Store{views, datasets}
}

// Stat implements fs.Store.
func (s *Store) Stat(ctx context.Context, name string) (fs.Info, error) {
	info, err := s.Store.Stat(ctx, name)
	if !errors.Is(err, fs.ErrNotExist) {
		return info, err
	}
	f, err := s.find(ctx, name, err)
	if err != nil {
		return fs.Info{}, err
	}
	return f.Info(), nil
}

// Open implements fs.Store. A view reads the revisions that were current when it was opened.
func (s *Store) Open(ctx context.Context, name string) (fs.File, error) {
	f, err := s.Store.Open(ctx, name)
	if !errors.Is(err, fs.ErrNotExist) {
		return f, err
	}
	if f, err = s.find(ctx, name, err); err != nil {
		return nil, err
	}
	return f, f.Info().Damage
}

// List implements fs.Store.
func (s *Store) List(ctx context.Context, dir string) ([]fs.Info, error) {
	entries, err := s.Store.List(ctx, dir)
	if err != nil || !fs.Within(dir, catalog.Dir) {
		return entries, err
	}
	if fs.Within(dir, catalog.WorkbooksDir) {
		return s.listWorkbooks(ctx, dir, entries)
	}
	names := []string{TableName}
	for _, entry := range entries {
		if entry.IsDir {
			names = append(names, entry.Name+viewSuffix)
		}
	}
	for _, name := range names {
		at, taken := slices.BinarySearchFunc(entries, fs.Info{Name: name}, fs.CompareNames)
		if taken {
			continue
		}
		if f, err := s.find(ctx, path.Join(dir, name), fs.ErrNotExist); err == nil {
			entries = slices.Insert(entries, at, f.Info())
		} else if !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
	return entries, nil
}

// find returns the view called name, which may be damaged, or else absent.
func (s *Store) find(ctx context.Context, name string, absent error) (fs.File, error) {
	if fs.Within(name, catalog.WorkbooksDir) {
		return s.findWorkbook(ctx, name, absent)
	}
	dir, isReport := strings.CutSuffix(name, viewSuffix)
	if !isReport {
		dir = path.Dir(name)
	}
	if !catalog.IsDatasetDir(dir) || !isReport && (path.Base(name) != TableName || path.Dir(dir) != catalog.Dir) {
		return nil, absent
	}
	partitions, err := s.catalog.Partitions(ctx, dir)
	if err != nil {
		return nil, err
	}
	partitions = slices.DeleteFunc(partitions, func(p *catalog.Partition) bool { return !p.IsListed() || isReport && !p.IsServed() })
	switch {
	case len(partitions) == 0:
		return nil, absent
	case isReport:
		return s.join(dir, partitions), nil
	}
	return s.listPartitions(ctx, dir, partitions)
}
