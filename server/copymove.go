package server

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"
	"path"
	"strings"

	"github.com/seqdav/seqdav/auth"
	"github.com/seqdav/seqdav/fs"
)

// destination ignores the URL's host, which behind a proxy is not the one that we see.
func (s *Server) destination(r *http.Request, from string) (string, error) {
	// A # here is part of a name that the client has not escaped, since a fragment has no meaning.
	u, err := url.ParseRequestURI(r.Header.Get("Destination"))
	if err != nil || !strings.HasPrefix(u.Path, "/") {
		return "", refuse(http.StatusBadRequest, "the Destination header must be a URL or a path from /")
	}
	if overwrite := strings.ToUpper(r.Header.Get("Overwrite")); overwrite != "" && overwrite != "T" && overwrite != "F" {
		return "", refuse(http.StatusBadRequest, "the Overwrite header must be T or F")
	}
	to, err := s.resolve(r.Context(), u.Path)
	if respelled := path.Join(path.Dir(to), path.Base(u.Path)); to == from && respelled != from && r.Method == "MOVE" && err == nil {
		return respelled, nil
	}
	if err == nil && (fs.Within(to, from) || fs.Within(from, to)) {
		err = refuse(http.StatusForbidden, "the source and the destination are the same, or one holds the other")
	}
	return to, err
}

// replaces reports whether something is at the destination, provided that it may be replaced.
func (s *Server) replaces(r *http.Request, to string) (bool, error) {
	old, err := find(r.Context(), s.Tree, to)
	switch {
	case old == nil || err != nil:
		return false, err
	case strings.EqualFold(r.Header.Get("Overwrite"), "F"):
		return false, refuse(http.StatusPreconditionFailed, "%s exists already", to)
	}
	return true, nil
}

// renameOnto ends both COPY and MOVE. A lock on the destination stays, as an editor that saves this way expects.
func (s *Server) renameOnto(r *http.Request, from, to string) (status int, err error) {
	replaced, err := s.replaces(r, to)
	if err != nil {
		return 0, err
	}
	if err := s.makeWay(r.Context(), from, to); err != nil {
		return 0, err
	}
	if err := s.inParent(r.Context(), to, func() error { return s.Stored.Rename(r.Context(), from, to) }); err != nil {
		return 0, err
	}
	s.spellings.note(to)
	return writtenStatus(replaced), s.unlockTree(to, true)
}

func (s *Server) move(w http.ResponseWriter, r *http.Request, from string) error {
	to, err := s.destination(r, from)
	if err != nil {
		return err
	}
	// What is moved can be read where it arrives.
	return s.write(r, from, []change{{from, ofExistence, auth.Read | auth.Write}, {to, ofExistence, auth.Write}}, func() error {
		source, err := s.statStored(r.Context(), from)
		if err = cmp.Or(err, requireWhole(r, source), checkRoomFor(r.Context(), source, to)); err != nil {
			return err
		}
		status, err := s.renameOnto(r, from, to)
		if err != nil {
			return err
		}
		return answer(w, status, errors.Join(s.unlockTree(from, false), s.State.Properties.Move(from, to)))
	})
}

func (s *Server) copy(w http.ResponseWriter, r *http.Request, from string) error {
	ctx := r.Context()
	to, err := s.destination(r, from)
	if err != nil {
		return err
	}
	depth := strings.ToLower(r.Header.Get("Depth"))
	if depth != "" && depth != "0" && depth != "infinity" {
		return refuse(http.StatusBadRequest, "COPY takes Depth: 0 or infinity")
	}
	arrival := change{to, ofExistence, auth.Drop}
	if err := cmp.Or(s.checkSight(ctx, from), s.checkRight(r, arrival)); err != nil {
		return err
	}
	source, err := s.Tree.Stat(ctx, from)
	if err != nil {
		return err
	}
	if !MayRead(auth.CallerOf(ctx), from, source) {
		return errForbidden
	}
	if err := checkRoomFor(ctx, source, to); err != nil {
		return err
	}
	// These are checked again at the end, but save copying in vain.
	if _, err := s.replaces(r, to); err != nil {
		return err
	}
	if err := s.mayWrite(r, from, arrival); err != nil {
		return err
	}

	// Half a copy of a job's folder would be served as a short text, so it is made out of sight.
	temp := fs.TempName(to)
	defer s.discard(ctx, temp)
	err = s.inParent(ctx, to, func() error {
		switch {
		case source.IsDir && depth == "0":
			return s.Stored.Mkdir(ctx, temp)
		case source.IsDir && source.IsView():
			return fs.Copy(ctx, s.Tree, from, temp)
		case source.IsDir:
			return fs.Copy(ctx, s.Stored, from, temp) // a folder's views follow from what is stored
		}
		return s.copyFile(ctx, from, temp)
	})
	if err != nil {
		return err
	}
	return s.write(r, from, []change{arrival}, func() error {
		status, err := s.renameOnto(r, temp, to)
		if err != nil {
			return err
		}
		return answer(w, status, s.State.Properties.Copy(from, to, depth != "0"))
	})
}

// copyFile checks what it has opened, which may not be what had the name a moment ago.
func (s *Server) copyFile(ctx context.Context, from, to string) error {
	f, err := s.Tree.Open(ctx, from)
	if err != nil {
		return err
	}
	defer f.Close()
	if !MayRead(auth.CallerOf(ctx), from, f.Info()) {
		return errForbidden
	}
	_, err = fs.Save(ctx, s.Stored, to, func(w io.Writer) error { return fs.WriteAll(ctx, w, f) })
	return err
}

// checkRoomFor refuses to bring a folder to where the caller may write only some names.
func checkRoomFor(ctx context.Context, source fs.Info, to string) error {
	if source.IsDir && !auth.CallerOf(ctx).May(auth.Write, to) {
		return errForbidden
	}
	return nil
}

// discard removes a temporary name, if it is still there.
func (s *Server) discard(ctx context.Context, temp string) {
	_ = s.Stored.Remove(context.WithoutCancel(ctx), temp) // or else it is swept up later
}
