package reports

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"path"
	"slices"
	"strconv"
	"time"

	"github.com/seqdav/seqdav/codecs"
	"github.com/seqdav/seqdav/codecs/table"
	"github.com/seqdav/seqdav/fs"
	"github.com/seqdav/seqdav/fs/catalog"
	"github.com/seqdav/seqdav/fs/rules"
	"github.com/seqdav/seqdav/fs/view"
)

// join returns a header line and the rows of partitions.
func (s *Store) join(dir string, partitions []*catalog.Partition) fs.File {
	info := fs.Info{Name: path.Base(dir) + viewSuffix, Origin: dir}
	columns := table.Names(catalog.AllColumns(partitions))
	// Of the rules, only those that leave a report tab-separated apply.
	ruled := s.Rules.For(dir + viewSuffix)
	settings := rules.Settings{BOM: ruled.BOM, Header: columns, Layout: codecs.Layout{CRLF: ruled.Layout.CRLF}}
	preamble := settings.Preamble()
	pieces, versions := []fs.Piece{fs.TextPiece(preamble)}, []string{preamble}
	info.Preamble = int64(len(preamble))
	for _, p := range partitions {
		versions = append(versions, p.Dir, strconv.Itoa(p.Number()))
		if p.Current == nil {
			info.Damage = fmt.Errorf("%s could not be built: %s", p.Dir, p.Status.Reason)
			continue
		}
		info.ModTime = fs.Latest(info.ModTime, p.Current.Published)
		versions = append(versions, strconv.FormatInt(p.Current.Published.UnixNano(), 10))
		var parts []fs.Piece
		for _, part := range p.Current.Parts {
			info.Size += part.Size
			parts = append(parts, s.partPiece(p, part))
		}
		pieces = append(pieces, align(fs.Join(fs.Info{}, parts...), p.Current, columns, settings.LineEnd()))
	}
	if info.Damage != nil {
		info.ModTime = time.Now() // so that no client keeps what it read before
	}
	info.Version = fs.Digest(versions...)
	return fs.Join(info, view.Overlap(pieces))
}

func (s *Store) partPiece(p *catalog.Partition, part catalog.Part) fs.Piece {
	return fs.FilePiece(part.TextSize, func(ctx context.Context) (fs.File, error) {
		if _, err := s.catalog.CheckPart(ctx, p, part); err != nil {
			return nil, err
		}
		f, err := s.Decode(ctx, p.PartName(part), codecs.Layout{})
		if err == nil && f.Info().Size != part.TextSize {
			_ = f.Close()
			return nil, fmt.Errorf("the text of %s does not have the size in its manifest", p.PartName(part))
		}
		return f, err
	})
}

// align returns a revision's rows with their fields in the given columns, which include all of its own.
func align(rows fs.File, revision *catalog.Revision, columns []string, lineEnd string) fs.Piece {
	if lineEnd == "\n" && slices.EqualFunc(revision.Columns, columns, table.Column.Is) {
		return fs.Piece{Size: rows.Info().Size, WriteRange: rows.WriteRange}
	}
	sources := make([]int, len(columns))
	for i, name := range columns {
		sources[i] = table.Index(revision.Columns, name)
	}
	added := revision.Output.Rows * int64(len(columns)-len(revision.Columns)+len(lineEnd)-1)
	rearrange := func(dst, line []byte) []byte {
		fields := slices.AppendSeq(make([][]byte, 0, 32), bytes.SplitSeq(line[:len(line)-1], []byte("\t")))
		for _, source := range sources {
			if 0 <= source && source < len(fields) {
				dst = append(dst, fields[source]...)
			}
			dst = append(dst, '\t')
		}
		return append(dst[:len(dst)-1], lineEnd...)
	}
	return fs.Piece{Size: rows.Info().Size + added, WriteRange: func(ctx context.Context, w io.Writer, offset, n int64) error {
		return codecs.WriteWindow(w, offset, n, func(w io.Writer) error {
			return fs.WriteAll(ctx, &lineMapper{w: w, mapLine: rearrange}, rows)
		})
	}}
}

// A lineMapper writes what mapLine appends for each whole line.
type lineMapper struct {
	w            io.Writer
	mapLine      func(dst, line []byte) []byte
	pending, out []byte
}

func (m *lineMapper) Write(p []byte) (int, error) {
	m.pending, m.out = append(m.pending, p...), m.out[:0]
	whole := bytes.LastIndexByte(m.pending, '\n') + 1
	for line := range bytes.Lines(m.pending[:whole]) {
		m.out = m.mapLine(m.out, line)
	}
	m.pending = slices.Delete(m.pending, 0, whole)
	_, err := m.w.Write(m.out)
	return len(p), err
}
