package aggregator

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/seqdav/seqdav/aggregator/columns"
	"github.com/seqdav/seqdav/fs"
	"github.com/seqdav/seqdav/fs/view"
)

// scanAttempts is how often to list a source whose logs move while they are read.
const scanAttempts = 5

// A logFile is one version of a log.
type logFile struct {
	columns.File
	textName string // the name that stays the same when it is compressed
	id       uint64
	summary  *columns.Summary // nil if it cannot be read
	heldOut  error            // why none of its rows count
}

// scanSource returns all of a source's logs, those that are held out too.
func (r *run) scanSource(ctx context.Context, s *source) (logs []*logFile, err error) {
	for range scanAttempts {
		if logs, err = r.scanOnce(ctx, s); !errors.Is(err, fs.ErrChanged) {
			break
		}
	}
	return logs, err
}

func (r *run) scanOnce(ctx context.Context, s *source) ([]*logFile, error) {
	files, err := view.Glob(ctx, r.store, shareName(s.Files), s.skipper())
	if err != nil {
		return nil, err
	}
	logs := make([]*logFile, len(files))
	for i, file := range files {
		logs[i] = r.newLog(s, file)
	}
	if err := r.summarize(ctx, s, logs, r.beginStep("reading "+s.name, len(logs))); err != nil {
		return nil, err
	}
	logs = dropLinks(logs)
	return logs, r.confirmTwins(ctx, s, logs)
}

// dropLinks keeps one name of a log that has several.
func dropLinks(logs []*logFile) []*logFile {
	// An id alone could be that of a file on another disk.
	seen := map[[2]uint64]bool{}
	return slices.DeleteFunc(logs, func(log *logFile) bool {
		if log.id == 0 || log.heldOut != nil {
			return false
		}
		key := [2]uint64{log.id, log.summary.FirstRow}
		again := seen[key]
		seen[key] = true
		return again
	})
}

func (r *run) newLog(s *source, file fs.Info) *logFile {
	log := &logFile{id: file.ID, File: columns.File{
		Name: file.Name, Version: file.Version, Size: file.Size, Layout: view.RecordLayout(r.config.Rules, file.Name), Format: s.format,
	}}
	log.textName, _ = view.TextName(file.Name)
	return log
}

// summarize finds out what each log holds.
func (r *run) summarize(ctx context.Context, s *source, logs []*logFile, step func()) error {
	if s.scanner != nil {
		return r.summarizeRemote(ctx, s.scanner, logs)
	}
	return InParallel(ctx, r.limits.Cores, len(logs), func(i int) error {
		defer step()
		return logs[i].take(r.parsed.Summary(ctx, logs[i].File))
	})
}

// take holds out a log that is at fault. It fails if the store or the cache is.
func (log *logFile) take(summary *columns.Summary, err error) error {
	switch {
	case fs.Absent(err):
		return fmt.Errorf("%s: %w", log.Name, fs.ErrChanged)
	case errors.Is(err, fs.ErrStillOpen):
		log.summary = new(columns.Summary) // its rows come when it is closed
	case columns.IsUnreadable(err):
		log.heldOut = err
	case err != nil:
		return err
	default:
		log.Version, log.Size, log.summary = summary.Version, summary.Size, summary
		if summary.Bad > summary.Good.Rows {
			log.heldOut = fmt.Errorf("%d of its %d rows are bad, such as %s", summary.Bad, summary.Bad+summary.Good.Rows, summary.FirstBad)
		}
	}
	return nil
}

// confirmTwins looks again at logs that begin with the same row. They may be
// copies, which both count, or one log that was seen before and after a move.
func (r *run) confirmTwins(ctx context.Context, s *source, logs []*logFile) error {
	byFirstRow := map[uint64][]*logFile{}
	for _, log := range logs {
		if log.heldOut == nil && log.summary.Good.Rows > 0 {
			byFirstRow[log.summary.FirstRow] = append(byFirstRow[log.summary.FirstRow], log)
		}
	}
	var before, now []*logFile
	for _, twins := range byFirstRow {
		if len(twins) > 1 {
			before = append(before, twins...)
		}
	}
	for _, log := range before {
		file, err := r.store.Stat(ctx, log.Name)
		if fs.Absent(err) {
			err = fmt.Errorf("%s: %w", log.Name, fs.ErrChanged)
		}
		if err != nil {
			return err
		}
		file.Name = log.Name
		now = append(now, r.newLog(s, file))
	}
	err := r.summarize(ctx, s, now, func() {})
	for i := 0; i < len(now) && err == nil; i++ {
		if now[i].summary == nil || now[i].summary.FirstRow != before[i].summary.FirstRow {
			err = fmt.Errorf("%s: %w", now[i].Name, fs.ErrChanged)
		}
	}
	return err
}
