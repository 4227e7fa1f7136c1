package server

import (
	"cmp"
	"errors"
	"net/http"
	"strings"

	"github.com/seqdav/seqdav/auth"
	"github.com/seqdav/seqdav/fs"
)

func (s *Server) mkcol(w http.ResponseWriter, r *http.Request, name string) error {
	if r.ContentLength != 0 {
		if n, _ := r.Body.Read(make([]byte, 1)); n > 0 {
			return refuse(http.StatusUnsupportedMediaType, "MKCOL takes no body")
		}
	}
	if err := s.checkRight(r, filling(name)); err != nil {
		return err
	}
	if taken, err := find(r.Context(), s.Tree, name); taken != nil || err != nil {
		return cmp.Or(err, refuse(http.StatusMethodNotAllowed, "%s exists already", name))
	}
	return s.write(r, name, []change{filling(name)}, func() error {
		if err := s.Stored.Mkdir(r.Context(), name); err != nil {
			return needParent(name, err)
		}
		return answer(w, http.StatusCreated, s.created(name))
	})
}

func (s *Server) delete(w http.ResponseWriter, r *http.Request, name string) error {
	return s.write(r, name, []change{{name, ofExistence, auth.Drop}}, func() error {
		info, err := s.statStored(r.Context(), name)
		if onlyDrops(r.Context(), name) && (err != nil || !s.isOwnEmptyFile(r, name, info)) {
			return errForbidden
		}
		if err = cmp.Or(err, requireWhole(r, info)); err != nil {
			return err
		}
		if err := s.Stored.Remove(r.Context(), name); err != nil {
			return err
		}
		return answer(w, http.StatusNoContent, errors.Join(s.unlockTree(name, false), s.State.Properties.Remove(name)))
	})
}

// requireWhole refuses a request that says that it is not about all that a folder holds.
func requireWhole(r *http.Request, info fs.Info) error {
	if depth := r.Header.Get("Depth"); info.IsDir && depth != "" && !strings.EqualFold(depth, "infinity") {
		return refuse(http.StatusBadRequest, "%s of a folder takes Depth: infinity", r.Method)
	}
	return nil
}
