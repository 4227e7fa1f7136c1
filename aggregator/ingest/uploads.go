package ingest

import (
	"bytes"
	"context"
	"errors"
	"io"
	"math"
	"time"

	"github.com/seqdav/seqdav/aggregator/columns"
	"github.com/seqdav/seqdav/aggregator/ingest/ledger"
	"github.com/seqdav/seqdav/aggregator/ingest/reader"
	"github.com/seqdav/seqdav/aggregator/parse"
	"github.com/seqdav/seqdav/aggregator/spec"
	"github.com/seqdav/seqdav/fs"
	"github.com/seqdav/seqdav/fs/catalog"
	"github.com/seqdav/seqdav/fs/view"
)

// Uploads tells a server what a write does to a log's rows. It goes by the files alone, since a run may not have seen them.
type Uploads struct {
	Spec    *spec.Spec
	Store   fs.Store
	Catalog *catalog.Catalog
}

// IsLog reports whether a stored name belongs to any source.
func (u Uploads) IsLog(stored string) bool { return len(u.Spec.SourcesOf(stored)) > 0 }

// file returns how a stored name is read. Its Format is nil unless it is a log that can be rotated.
func (u Uploads) file(ctx context.Context, name string) (columns.File, error) {
	sources := u.Spec.SourcesOf(name)
	if len(sources) == 0 || sources[0].IsTable() {
		return columns.File{}, nil
	}
	recorded, err := u.Catalog.SourceColumns(ctx, sources[0].Name)
	format := formatOf(sources[0], recorded)
	return columns.File{Name: name, Layout: view.RecordLayout(u.Spec.Rules, name), Format: format}, err
}

// IsNewLog reports whether the file upload, once it is called name, is another log than old and not an edit of it.
// With oldStays, the rows of old are still there under another name.
func (u Uploads) IsNewLog(ctx context.Context, old, upload, name string, oldStays bool) (bool, error) {
	f, err := u.file(ctx, name)
	if err != nil || f.Format == nil {
		return false, err
	}
	asOld := f
	asOld.Name, asOld.Layout = old, view.RecordLayout(u.Spec.Rules, old)
	before, oldRows, err := u.hash(ctx, old, reader.Request{File: asOld, After: math.MaxInt64})
	if err != nil {
		return false, err
	}
	now, rows, err := u.hash(ctx, upload, reader.Request{File: f, After: before.Newest})
	switch {
	case err != nil || before.Fault != "" || now.Fault != "" || before.IsMostlyBad() || now.IsMostlyBad():
		return false, err
	case now.Rows == 0:
		return oldStays, nil
	case before.Rows == 0:
		return true, nil
	}
	log := &ledger.Log{Content: before.Content}
	v := classify(suspect{rows: rows, hasTail: now.HasTail, isLater: 2*now.Later > now.Rows},
		[]rival{{Log: log, rows: oldRows, family: true, hadName: true, present: oldStays, copied: oldStays}})
	return v.conflict == 0 && (v.copyOf == nil || oldStays), nil
}

func (u Uploads) hash(ctx context.Context, name string, r reader.Request) (_ reader.Result, rows []uint64, _ error) {
	stored, err := u.Store.Open(fs.Incidental(ctx), name)
	if err != nil {
		return reader.Result{}, nil, err
	}
	defer stored.Close()
	result, err := reader.Read(ctx, r, stored, reader.NewAnchors(nil), time.Now(), reader.Output{Rejects: io.Discard, Rows: func(_ *parse.Row, hash uint64) (uint64, int64, error) {
		rows = append(rows, hash)
		return 0, 0, nil
	}})
	return result, rows, err
}

// lookBack is how much of a log's start is searched for its header, and of its end for its last line.
const lookBack = 64 << 10

// NeedsLineFeed reports whether to append a line to a log's text would make one bad row of two good ones.
func (u Uploads) NeedsLineFeed(ctx context.Context, name string, log *io.SectionReader, line []byte) (bool, error) {
	f, err := u.file(ctx, name)
	if err != nil || f.Format == nil {
		return false, err
	}
	head, end := make([]byte, min(log.Size(), lookBack)), make([]byte, min(log.Size(), lookBack))
	_, headErr := log.ReadAt(head, 0)
	_, endErr := log.ReadAt(end, log.Size()-int64(len(end)))
	if err := errors.Join(headErr, endErr); len(head) > 0 && err != nil && !errors.Is(err, io.EOF) {
		return false, err
	}
	at, err := f.Format.Resume(name, bytes.NewReader(head), parse.Position{}, func(*parse.Row) error { return nil })
	return err == nil && f.Format.NeedsBreak(name, at, end[bytes.LastIndexByte(end, '\n')+1:], line), nil
}
