package server

import (
	"cmp"
	"context"
	"io"
	"net/http"
	"path"
	"slices"
	"time"

	"github.com/seqdav/seqdav/fs"
	"github.com/seqdav/seqdav/fs/rotation"
	"github.com/seqdav/seqdav/fs/view"
)

// Logs knows which files are logs, and what their rows are.
type Logs interface {
	// IsLog reports whether a stored name belongs to a source, so that no write may lose its text.
	IsLog(name string) bool
	// IsNewLog reports whether the file upload, once it is called name, is another log than old and not an edit of it.
	// With oldStays, the text of old is there under another name too.
	IsNewLog(ctx context.Context, old, upload, name string, oldStays bool) (bool, error)
	// NeedsLineFeed reports whether to append a line to a log's text would make one bad row of two good ones.
	NeedsLineFeed(ctx context.Context, name string, text *io.SectionReader, line []byte) (bool, error)
}

// compare tells how the text of from, once it is called to, stands to that of old.
func (s *Server) compare(ctx context.Context, old, from, to string) (view.Relation, error) {
	return view.Compare(fs.Incidental(ctx), s.Stored, view.Text{Stored: old, Layout: view.RecordLayout(s.Rules, old)},
		view.Text{Stored: from, As: to, Layout: view.RecordLayout(s.Rules, to)})
}

// makeWay lets from replace to, unless a log would lose text, or what the caller may only add to.
// If to is a log and from is a new one, it gives the old one another name.
func (s *Server) makeWay(ctx context.Context, from, to string) error {
	if onlyDrops(ctx, to) {
		if err := s.checkDrop(ctx, from, to); err != nil {
			return err
		}
	}
	mustMove, err := s.checkLogs(ctx, from, to)
	if err != nil || !mustMove {
		return err
	}
	return s.Stored.Rename(ctx, to, rotation.Aside(to, time.Now()))
}

// checkLogs refuses to let from replace to if that would lose text from a log at or below to.
// It reports whether to itself has to be moved aside for that.
func (s *Server) checkLogs(ctx context.Context, from, to string) (mustMove bool, _ error) {
	entries, err := s.Stored.List(ctx, to)
	if err != nil && !fs.Absent(err) {
		return false, err
	}
	for _, entry := range entries {
		if name := path.Join(to, entry.Name); entry.IsDir || s.Logs.IsLog(name) {
			if err := s.checkLogsBelow(ctx, path.Join(from, entry.Name), name); err != nil {
				return false, err
			}
		}
	}
	if !s.Logs.IsLog(to) {
		return false, nil
	}
	// The log may be stored under other suffixes too, and the first of them is what is served.
	text, newRank := view.TextName(to)
	for rank, old := range view.StoredNames(text) {
		if old == from && rank > newRank {
			continue
		}
		relation, err := s.compare(ctx, old, from, to)
		switch {
		case err != nil:
			return false, err
		case relation == view.NoOldText:
		case relation == view.Differs, relation == view.Shorter && rank >= newRank:
			if oldStays, err := s.checkNewLog(ctx, old, from, to); err != nil || rank >= newRank {
				return !oldStays, err
			}
		case relation == view.Extends && rank < newRank:
			return false, refuse(http.StatusConflict, "%s would hide the new rows: upload them under that name, or delete it first", old)
		case rank >= newRank:
			return false, nil
		}
	}
	return false, nil
}

// checkLogsBelow is for what goes with the folder that it is in, and so must only grow.
func (s *Server) checkLogsBelow(ctx context.Context, from, to string) error {
	if _, err := s.checkLogs(ctx, from, to); err != nil {
		return err
	}
	relation, err := s.compare(ctx, to, from, to)
	if err == nil && (relation == view.Differs || relation == view.Shorter) {
		err = errLosesText(to)
	}
	return err
}

func errLosesText(log string) error {
	return refuse(http.StatusConflict, "%s is a log, and the new text neither begins with all that is there nor has later rows. "+
		"Upload under another name, or add to it with PATCH and X-Update-Range: append. To correct it, delete it first, and run seqdav accept after the upload", log)
}

// checkNewLog refuses an edit of old. It reports whether the text of that is still there once from has become to.
func (s *Server) checkNewLog(ctx context.Context, old, from, to string) (oldStays bool, err error) {
	if oldStays = old != to; !oldStays {
		if oldStays, err = s.hasCopy(ctx, old, from); err != nil {
			return false, err
		}
	}
	if upload, err := find(ctx, s.Stored, from); err != nil || upload == nil || upload.IsDir {
		return false, cmp.Or(err, errLosesText(old))
	}
	isNew, err := s.Logs.IsNewLog(ctx, old, from, to, oldStays)
	if err == nil && !isNew {
		err = errLosesText(old)
	}
	return oldStays, err
}

// hasCopy reports whether a log of its family, other than except, begins with all of a log's text.
func (s *Server) hasCopy(ctx context.Context, log, except string) (bool, error) {
	entries, err := s.Stored.List(ctx, path.Dir(log))
	own := slices.IndexFunc(entries, func(entry fs.Info) bool { return entry.Name == path.Base(log) })
	if err != nil || own < 0 {
		return false, err
	}
	family := rotation.Family(log)
	for _, entry := range entries {
		name := path.Join(path.Dir(log), entry.Name)
		if entry.IsDir || entry.IsLink || entry.Version == entries[own].Version || name == except || rotation.Family(name) != family || !s.Logs.IsLog(name) {
			continue
		}
		if relation, err := s.compare(ctx, log, name, name); err != nil || relation == view.Repeats || relation == view.Extends {
			return err == nil, err
		}
	}
	return false, nil
}
