package ingest

import (
	"bufio"
	"context"
	"errors"
	"io"
	"os"

	"github.com/seqdav/seqdav/aggregator/columns"
	"github.com/seqdav/seqdav/aggregator/ingest/reader"
	"github.com/seqdav/seqdav/aggregator/parse"
	"github.com/seqdav/seqdav/fs"
)

// A Reader parses logs.
type Reader interface {
	// Read calls step for each Request that is done.
	Read(ctx context.Context, job reader.Job, step func()) (Batch, error)
}

// A Batch is what a Job has made.
type Batch struct {
	Results []reader.Result // one for each Request
	Staged  []Staged
}

// A Staged segment is not in its place yet.
type Staged struct {
	columns.Segment
	// StoredAs is its temporary name in the store. If it is empty, the segment is in the cache.
	StoredAs string
}

// Local returns the Reader that runs in this process.
func Local(env Env) Reader { return local{env} }

type local struct{ Env }

func (l local) Read(ctx context.Context, job reader.Job, step func()) (Batch, error) {
	batch, anchors := Batch{Results: make([]reader.Result, len(job.Requests))}, reader.NewAnchors(job.Anchors)
	staged := make([][]Staged, l.Cores)
	packers := make(chan *reader.Packer, l.Cores)
	for worker := range l.Cores {
		packers <- &reader.Packer{Columns: job.Requests[0].Format.Columns, Keep: func(segment columns.Segment, content []byte) error {
			staged[worker] = append(staged[worker], Staged{Segment: segment})
			return cacheSegment(l.Cache, segment, content)
		}}
	}
	err := fs.InParallel(ctx, l.Cores, len(job.Requests), func(i int) error {
		packer := <-packers
		defer func() { packers <- packer }()
		defer step()
		rejects := &RejectsFile{Cache: l.Cache}
		result, err := l.read(ctx, job, job.Requests[i], anchors, packer, rejects)
		packer.EndLog()
		path, closeErr := rejects.Close()
		result.Rejects, result.Err = path, errors.Join(err, closeErr)
		if batch.Results[i] = result; hasMoved(result.Err) || errors.Is(result.Err, fs.ErrStillOpen) {
			return nil
		}
		return result.Err
	})
	if err == nil {
		err = fs.InParallel(ctx, l.Cores, l.Cores, func(int) error { return (<-packers).Flush() })
	}
	for _, some := range staged {
		batch.Staged = append(batch.Staged, some...)
	}
	return batch, err
}

// hasMoved reports whether a file is no longer as it was listed.
func hasMoved(err error) bool { return fs.Absent(err) || errors.Is(err, fs.ErrChanged) }

func (l local) read(ctx context.Context, job reader.Job, r reader.Request, anchors reader.Anchors, packer *reader.Packer, rejects io.Writer) (result reader.Result, err error) {
	stored, err := l.Store.Open(fs.Incidental(ctx), r.Name)
	if columns.IsUnreadable(err) {
		return reader.Result{Version: r.Version, Size: r.Size, Fault: err.Error()}, nil
	} else if err != nil {
		return result, err
	}
	defer stored.Close()
	if !parse.IsTable(r.Format.Syntax) {
		return reader.Read(ctx, r, stored, anchors, job.Now, reader.Output{Rows: packer.Add, Rejects: rejects})
	}
	// A table has no segments, so its rows go to the cache.
	r.Version = stored.Info().Version
	err = l.Cache.PutRows(r.File, func(add func(*parse.Row) error) (err error) {
		rows := func(row *parse.Row, _ uint64) (uint64, int64, error) { return 0, 0, add(row) }
		result, err = reader.Read(ctx, r, stored, anchors, job.Now, reader.Output{Rows: rows, Rejects: rejects})
		return err
	})
	return result, err
}

func cacheSegment(cache *columns.Cache, segment columns.Segment, content []byte) error {
	return cache.Stage(columns.File{Name: segment.Name(), CRC32C: segment.CRC32C, Format: &parse.Format{Kind: parse.Segment}}, content)
}

// A RejectsFile is the Rejects of a Result. It is made on the first Write.
type RejectsFile struct {
	Cache *columns.Cache
	file  *os.File
	lines *bufio.Writer
}

func (r *RejectsFile) Write(p []byte) (_ int, err error) {
	if r.file == nil {
		if r.file, err = r.Cache.Temp(); err != nil {
			return 0, err
		}
		r.lines = bufio.NewWriter(r.file)
	}
	return r.lines.Write(p)
}

// Close returns the file's path, which is empty if nothing was written.
func (r *RejectsFile) Close() (path string, _ error) {
	if r.file == nil {
		return "", nil
	}
	return r.file.Name(), errors.Join(r.lines.Flush(), r.file.Close())
}
