package server

import (
	"context"
	"net/http"
	"path"

	"github.com/seqdav/seqdav/fs"
	"github.com/seqdav/seqdav/fs/view"
)

// compare tells how the text of from, once it is called to, stands to that of old.
func (s *Server) compare(ctx context.Context, old, from, to string) (view.Relation, error) {
	return view.Compare(fs.Incidental(ctx), s.Stored, view.Text{Stored: old, Layout: view.RecordLayout(s.Rules, old)},
		view.Text{Stored: from, As: to, Layout: view.RecordLayout(s.Rules, to)})
}

// checkGrowth refuses to let from replace to if a log would shrink, or what the caller may only add to.
func (s *Server) checkGrowth(ctx context.Context, from, to string) error {
	if onlyDrops(ctx, to) {
		if err := s.checkDrop(ctx, from, to); err != nil {
			return err
		}
	}
	return s.checkLogsGrow(ctx, from, to)
}

// checkLogsGrow refuses to let from replace to if that would lose text from a log at or below to.
func (s *Server) checkLogsGrow(ctx context.Context, from, to string) error {
	entries, err := s.Stored.List(ctx, to)
	if err != nil && !fs.Absent(err) {
		return err
	}
	for _, entry := range entries {
		if name := path.Join(to, entry.Name); entry.IsDir || s.IsLog(name) {
			if err := s.checkLogsGrow(ctx, path.Join(from, entry.Name), name); err != nil {
				return err
			}
		}
	}
	if !s.IsLog(to) {
		return nil
	}
	// The log may be stored under other suffixes too, and the first of them is what counts.
	text, newRank := view.TextName(to)
	for rank, old := range view.StoredNames(text) {
		if old == from && rank > newRank {
			continue
		}
		relation, err := s.compare(ctx, old, from, to)
		switch {
		case err != nil:
			return err
		case relation == view.NoOldText:
		case relation == view.Differs, relation == view.Shorter && rank >= newRank:
			return refuse(http.StatusConflict, "%s is a log, and logs only grow: the new text must begin with all that is there. "+
				"Upload under another name, add to it with PATCH and X-Update-Range: append, or delete it first", old)
		case relation == view.Extends && rank < newRank:
			return refuse(http.StatusConflict, "%s would hide the new rows: upload them under that name, or delete it first", old)
		case rank >= newRank:
			return nil
		}
	}
	return nil
}
