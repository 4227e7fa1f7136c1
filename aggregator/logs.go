package aggregator

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/seqdav/seqdav/aggregator/columns"
	"github.com/seqdav/seqdav/aggregator/parse"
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
	step := r.beginStep("reading "+s.name, len(files))
	err = inParallel(ctx, r.limits.Cores, len(files), func(i int) (err error) {
		defer step()
		logs[i], err = r.scanLog(ctx, files[i], s.format)
		return err
	})
	if err != nil {
		return nil, err
	}
	logs = dropLinks(logs)
	return logs, r.confirmTwins(ctx, logs)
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

// scanLog holds out a log that is at fault. It fails if the store or the cache is.
func (r *run) scanLog(ctx context.Context, file fs.Info, format *parse.Format) (*logFile, error) {
	log := &logFile{id: file.ID, File: columns.File{
		Name: file.Name, Version: file.Version, Layout: view.RecordLayout(r.config.Rules, file.Name), Format: format,
	}}
	log.textName, _ = view.TextName(file.Name)
	summary, err := r.parsed.Summary(ctx, log.File)
	switch {
	case fs.Absent(err):
		return nil, fmt.Errorf("%s: %w", file.Name, fs.ErrChanged)
	case errors.Is(err, fs.ErrStillOpen):
		log.summary = new(columns.Summary) // its rows come when it is closed
	case columns.IsUnreadable(err), errors.Is(err, errors.ErrUnsupported):
		log.heldOut = err
	case err != nil:
		return nil, err
	default:
		log.Version, log.summary = summary.Version, summary
		if summary.Bad > summary.Good.Rows {
			log.heldOut = fmt.Errorf("%d of its %d rows are bad, such as %s", summary.Bad, summary.Bad+summary.Good.Rows, summary.FirstBad)
		}
	}
	return log, nil
}

// confirmTwins looks again at logs that begin with the same row. They may be
// copies, which both count, or one log that was seen before and after a move.
func (r *run) confirmTwins(ctx context.Context, logs []*logFile) error {
	byFirstRow := map[uint64][]*logFile{}
	for _, log := range logs {
		if log.heldOut == nil && log.summary.Good.Rows > 0 {
			byFirstRow[log.summary.FirstRow] = append(byFirstRow[log.summary.FirstRow], log)
		}
	}
	for firstRow, twins := range byFirstRow {
		if len(twins) == 1 {
			continue
		}
		for _, log := range twins {
			file, err := r.store.Stat(ctx, log.Name)
			if err != nil && !fs.Absent(err) {
				return err
			}
			file.Name = log.Name
			now, err := r.scanLog(ctx, file, log.Format)
			if err != nil {
				return err
			}
			if now.summary == nil || now.summary.FirstRow != firstRow {
				return fmt.Errorf("%s: %w", log.Name, fs.ErrChanged)
			}
		}
	}
	return nil
}
