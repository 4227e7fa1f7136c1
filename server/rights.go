package server

import (
	"context"
	"net/http"
	"path"
	"slices"
	"strings"

	"github.com/seqdav/seqdav/auth"
	"github.com/seqdav/seqdav/fs"
	"github.com/seqdav/seqdav/fs/catalog"
	"github.com/seqdav/seqdav/fs/pieces"
	"github.com/seqdav/seqdav/fs/view"
	"github.com/seqdav/seqdav/server/state"
)

// errForbidden names nothing, and is the same whether or not the name exists.
var errForbidden = refuse(http.StatusForbidden, "you have no permission for this")

// mayOnFile takes a stored file and its text for one thing.
func mayOnFile(caller *auth.Caller, rights auth.Rights, name string) bool {
	if caller.May(rights, name) {
		return true
	}
	text, rank := view.TextName(name)
	return rank > 0 && caller.May(rights, text)
}

// MayReadFile reports whether a caller may read the stored file called name.
// What the reports keep of a log takes the right to that log too. A ledger or a segment may be of any, and so takes the right to all.
func MayReadFile(caller *auth.Caller, name string) bool {
	if catalog.HoldsRows(name) {
		return caller.May(auth.Read, ".")
	}
	log, quotesLog := catalog.QuotedLog(name)
	return mayOnFile(caller, auth.Read, name) && (!quotesLog || mayOnFile(caller, auth.Read, log))
}

// MayRead reports whether a caller may have all that is in a file, a view or a folder.
func MayRead(caller *auth.Caller, name string, info fs.Info) bool {
	switch {
	case info.IsView():
		// Pieces go by the name of the whole, which a pattern for their own names must not open.
		if whole, ok := strings.CutSuffix(name, pieces.Suffix); ok && info.IsDir {
			name = whole
		} else if whole, ok := strings.CutSuffix(path.Dir(name), pieces.Suffix); ok && !fs.Within(info.Origin, path.Dir(name)) {
			name = whole
		}
		return MayReadFile(caller, name) || MayReadFile(caller, info.Origin)
	case info.IsDir && catalog.MayQuoteLogs(name):
		return caller.May(auth.Read, ".")
	case info.IsDir:
		return caller.May(auth.Read, name)
	}
	return MayReadFile(caller, name)
}

// maySee reports whether a caller may know of a name, and its size and date. Those who have
// rights somewhere in a folder need to pass through it, and a writer needs to see its own files.
func maySee(caller *auth.Caller, name string, info fs.Info, others auth.Rights) bool {
	if info.IsDir && !info.IsView() {
		return name == "." || caller.MayReach(auth.Read|auth.Write, name)
	}
	// The names of pieces are hashes of their text.
	return MayRead(caller, name, info) || (!info.IsView() || !strings.Contains(name, pieces.Suffix)) && !catalog.Contains(name) && mayOnFile(caller, others, name)
}

// checkSight refuses a read of a name that the caller may not know of, whether or not it exists.
func (s *Server) checkSight(ctx context.Context, name string) error {
	caller := auth.CallerOf(ctx)
	if caller.May(auth.Read, ".") {
		return nil
	}
	if MayReadFile(caller, name) && !strings.Contains(name, pieces.Suffix) {
		return nil // the usual case needs no look at the store
	}
	info, err := s.Tree.Stat(ctx, name)
	switch {
	case err == nil && maySee(caller, name, info, auth.Drop):
		return nil
	case err != nil && s.wouldSee(ctx, caller, name):
		return err
	}
	return errForbidden
}

// wouldSee reports whether the caller may learn why a name cannot be looked up.
func (s *Server) wouldSee(ctx context.Context, caller *auth.Caller, name string) bool {
	if whole, _, isPiece := strings.Cut(name, pieces.Suffix); isPiece {
		info, err := s.Tree.Stat(ctx, whole)
		return MayRead(caller, whole, info) || err != nil && mayOnFile(caller, auth.Drop, name)
	}
	return mayOnFile(caller, auth.Drop, name) || MayReadFile(caller, name) || MayReadFile(caller, strings.TrimSuffix(name, view.JobSuffix))
}

// checkRight is the part of mayWrite that is about who is asking.
func (s *Server) checkRight(r *http.Request, c change) error {
	caller := auth.CallerOf(r.Context())
	if caller.May(c.needs|auth.Write, c.name) {
		return nil
	}
	isAllowed := mayOnFile(caller, c.needs, c.name)
	if r.Method == "MKCOL" {
		isAllowed = caller.MayReach(auth.Drop, c.name)
	}
	if !isAllowed {
		return errForbidden
	}
	// Only the right to write all of a folder lets it be locked, replaced or removed.
	old, err := find(r.Context(), s.Stored, c.name)
	if err == nil && old != nil && old.IsDir && (c.kind == ofExistence || r.Method == "LOCK") {
		return errForbidden
	}
	return err
}

// onlyDrops reports whether the caller, who may write name in some way, may only make it grow.
func onlyDrops(ctx context.Context, name string) bool {
	return !mayOnFile(auth.CallerOf(ctx), auth.Write, name)
}

var errShrinks = refuse(http.StatusForbidden, "you may only add files here, and grow them: the new content must begin with all that is there")

// checkDrop refuses a new file, stored as upload, unless it keeps all text that is served under its name.
// A new log does, since the old one is moved aside.
// It gives one answer for all that it refuses, or a caller could read a file by guessing at its start.
func (s *Server) checkDrop(ctx context.Context, upload, name string) error {
	text, _ := view.TextName(name)
	if served, err := find(ctx, s.Tree, text); err != nil {
		return err
	} else if served != nil && (served.IsDir || isJoinedView(text, served)) {
		return errShrinks
	}
	for _, old := range view.StoredNames(text) {
		relation, err := s.compare(ctx, old, upload, name)
		if err != nil {
			return err
		}
		switch isOther := relation == view.Differs || relation == view.Shorter; {
		case isOther && s.Logs.IsLog(old):
			if _, err = s.checkNewLog(ctx, old, upload, name); StatusOf(err) == http.StatusConflict {
				err = errShrinks
			}
		case isOther || relation == view.Unreadable:
			err = errShrinks
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// isJoinedView reports whether what is served as name is a view, and not just that of one stored file.
func isJoinedView(name string, served *fs.Info) bool {
	text, _ := view.TextName(served.Origin)
	return served.IsView() && text != name
}

// isOwnEmptyFile reports whether name is one that the caller has locked and that holds
// nothing. Some versions of Windows delete the empty file that they have just made.
func (s *Server) isOwnEmptyFile(r *http.Request, name string, info fs.Info) bool {
	isOwn := func(l state.Lock) bool { return l.Root == name && isOwner(r, l) }
	return !info.IsDir && info.Size == 0 && info.Name != view.SuccessFile && slices.ContainsFunc(s.State.Locks.Near(name), isOwn)
}
