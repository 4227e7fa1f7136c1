package ledger

import (
	"bytes"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"path"

	"github.com/klauspost/compress/s2"

	"github.com/seqdav/seqdav/fs"
	"github.com/seqdav/seqdav/fs/catalog"
)

// A Ledger is at most two files: a snapshot, and all that has changed since. A commit
// replaces just one of them, so it is atomic. Each is a line that gives the format,
// and then a document in Go's gob encoding, in the S2 stream format, which has checksums.
const (
	snapshotFile = "ledger"
	changesFile  = "ledger.changes"
	formatLine   = "seqdav ledger, format: %d\n"

	// A snapshot below this size is as quick to write as any changes.
	smallSnapshot = 128 << 10
)

type document struct {
	Head
	Base     int64 // the Sequence of the snapshot that these are the changes to
	Files    batch[string, File]
	Logs     batch[int64, Log]
	Segments batch[uint64, Segment]
}

type batch[K comparable, V File | Log | Segment] struct {
	Put     []V
	Deleted []K
}

// Load returns the Ledger in dir, or a new one. It needs no lock.
func Load(ctx context.Context, store fs.Store, dir string) (*Ledger, error) {
	// The changes come first, since they are void if a snapshot is written in between.
	changes, _, err := read(ctx, store, path.Join(dir, changesFile))
	if err != nil {
		return nil, err
	}
	snapshot, size, err := read(ctx, store, path.Join(dir, snapshotFile))
	switch {
	case err != nil:
		return nil, err
	case snapshot == nil && changes == nil:
		return New(), nil
	}
	l := &Ledger{baseSize: size}
	if snapshot != nil {
		l.apply(snapshot, false)
		l.base = l.Sequence
	}
	if changes != nil && changes.Sequence > l.Sequence {
		if changes.ID != l.ID || changes.Base != l.base {
			return nil, damaged(path.Join(dir, snapshotFile), errors.New("it is missing, or older than its changes"))
		}
		l.apply(changes, true)
	}
	return l, nil
}

func damaged(name string, cause error) error {
	return fmt.Errorf("%s is damaged (%w): restore it, or delete its folder to have the logs that are there read again", name, cause)
}

// read returns nil if there is no such file.
func read(ctx context.Context, store fs.Store, name string) (_ *document, size int64, _ error) {
	content, err := fs.ReadFile(fs.Incidental(ctx), store, name)
	if fs.Absent(err) {
		return nil, 0, nil
	} else if err != nil {
		return nil, 0, err
	}
	var format int
	var d document
	r := bytes.NewReader(content)
	if _, err = fmt.Fscanf(r, formatLine, &format); format > catalog.Format {
		return nil, 0, fmt.Errorf("%s has format %d, which %w", name, format, catalog.ErrNewer)
	}
	if err == nil {
		err = gob.NewDecoder(s2.NewReader(r)).Decode(&d)
	}
	if err != nil {
		return nil, 0, damaged(name, err)
	}
	return &d, int64(len(content)), nil
}

func (l *Ledger) apply(d *document, isChange bool) {
	l.Head, l.vouched = d.Head, len(d.Vouched)
	d.Files.applyTo(&l.Files, isChange, func(f *File) string { return f.Name })
	d.Logs.applyTo(&l.Logs, isChange, func(log *Log) int64 { return log.ID })
	d.Segments.applyTo(&l.Segments, isChange, func(s *Segment) uint64 { return s.File.ID })
}

func (b batch[K, V]) applyTo(r *Records[K, V], isChange bool, key func(*V) K) {
	if r.all == nil {
		r.all, r.changed = make(map[K]*V, len(b.Put)), map[K]bool{}
	}
	for i := range b.Put {
		if r.all[key(&b.Put[i])] = &b.Put[i]; isChange {
			r.changed[key(&b.Put[i])] = true
		}
	}
	for _, deleted := range b.Deleted {
		r.changed[deleted] = true
		delete(r.all, deleted)
	}
}

func batchOf[K comparable, V File | Log | Segment](r *Records[K, V], isSnapshot bool) (b batch[K, V]) {
	if isSnapshot {
		for _, value := range r.all {
			b.Put = append(b.Put, *value)
		}
		return b
	}
	for key := range r.changed {
		if value := r.all[key]; value != nil {
			b.Put = append(b.Put, *value)
		} else {
			b.Deleted = append(b.Deleted, key)
		}
	}
	return b
}

// Commit stores the Ledger in dir with the next Sequence. The caller must hold the lock on the reports,
// and must have stored the Segments.
func (l *Ledger) Commit(ctx context.Context, store fs.Store, dir string) error {
	isSnapshot := l.baseSize < smallSnapshot || len(l.Files.changed)+len(l.Logs.changed) > (l.Files.Len()+l.Logs.Len())/8
	d := document{l.Head, l.base, batchOf(&l.Files, isSnapshot), batchOf(&l.Logs, isSnapshot), batchOf(&l.Segments, isSnapshot)}
	d.Sequence++
	name := changesFile
	if isSnapshot {
		name = snapshotFile
	}
	if err := errors.Join(ctx.Err(), fs.MkdirAll(ctx, store, dir)); err != nil {
		return err // another run may have the lock by now
	}
	info, err := fs.Save(ctx, store, path.Join(dir, name), func(w io.Writer) error {
		if _, err := fmt.Fprintf(w, formatLine, catalog.Format); err != nil {
			return err
		}
		packed := s2.NewWriter(w, s2.WriterConcurrency(1), s2.WriterBlockSize(256<<10))
		return errors.Join(gob.NewEncoder(packed).Encode(d), packed.Close())
	})
	if err != nil {
		return err
	}
	l.Sequence, l.vouched = d.Sequence, len(l.Vouched)
	l.Files.unsaved, l.Logs.unsaved, l.Segments.unsaved = false, false, false
	if isSnapshot {
		l.base, l.baseSize = l.Sequence, info.Size
		clear(l.Files.changed)
		clear(l.Logs.changed)
		clear(l.Segments.changed)
		_ = store.Remove(ctx, path.Join(dir, changesFile)) // they are void, if there are any
	}
	return nil
}
