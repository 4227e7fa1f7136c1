package reports

import (
	"context"
	"path"
	"slices"
	"strconv"

	"github.com/seqdav/seqdav/fs"
	"github.com/seqdav/seqdav/fs/catalog"
)

// WorkbookSuffix ends the name of each part of a workbook's revision.
const WorkbookSuffix = ".xlsx"

// listWorkbooks replaces the text views, which mean nothing here, with the current revision's files.
func (s *Store) listWorkbooks(ctx context.Context, dir string, entries []fs.Info) ([]fs.Info, error) {
	entries = slices.DeleteFunc(entries, fs.Info.IsView)
	if !slices.ContainsFunc(entries, func(entry fs.Info) bool { return catalog.RevisionNumber(entry.Name) > 0 }) {
		return entries, nil
	}
	files, err := s.workbooks(ctx, dir)
	for _, f := range files {
		entries = append(entries, f.Info())
	}
	slices.SortStableFunc(entries, fs.CompareNames)
	return slices.CompactFunc(entries, func(a, b fs.Info) bool { return a.Name == b.Name }), err
}

func (s *Store) findWorkbook(ctx context.Context, name string, absent error) (fs.File, error) {
	if path.Ext(name) != WorkbookSuffix || !catalog.IsPeriod(path.Base(path.Dir(name))) {
		return nil, absent
	}
	files, err := s.workbooks(ctx, path.Dir(name))
	if err != nil {
		return nil, err
	}
	for _, f := range files {
		if f.Info().Name == path.Base(name) {
			return f, nil
		}
	}
	return nil, absent
}

// workbooks returns the files of the partition at dir, if there is one.
func (s *Store) workbooks(ctx context.Context, dir string) (files []fs.File, err error) {
	partitions, err := s.catalog.Partitions(ctx, dir)
	if err != nil || len(partitions) != 1 || partitions[0].Dir != dir || partitions[0].Current == nil {
		return nil, err
	}
	p := partitions[0]
	for _, part := range p.Current.Parts {
		info := fs.Info{Name: part.Name, Origin: p.PartName(part), ModTime: p.Current.Published}
		info.Version = fs.Digest(info.Origin, strconv.FormatInt(info.ModTime.UnixNano(), 10))
		files = append(files, fs.Join(info, fs.FilePiece(part.Size, func(ctx context.Context) (fs.File, error) {
			return s.catalog.OpenPart(ctx, p, part)
		})))
	}
	return files, nil
}
