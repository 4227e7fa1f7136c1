package server

import (
	"context"
	"errors"
	"net/http"
	"path"

	"github.com/seqdav/seqdav/fs"
)

func (s *Server) put(w http.ResponseWriter, r *http.Request, name string) error {
	ctx := r.Context()
	if r.Header.Get("Content-Range") != "" || r.Header.Get("X-Update-Range") != "" {
		return refuse(http.StatusBadRequest, "PUT replaces a whole file: to add to one, use PATCH with X-Update-Range: append")
	}
	// This is checked again once the body is here, but saves sending it in vain.
	if err := s.mayWrite(r, name, filling(name)); err != nil {
		return err
	}
	// A log has to be read back before it may replace another.
	saveAs := name
	if s.Logs.IsLog(name) || onlyDrops(ctx, name) {
		saveAs = fs.TempName(name)
		defer s.discard(ctx, saveAs)
	}
	file, err := s.create(ctx, name, saveAs)
	if err != nil {
		return err
	}
	defer file.Abort()
	if err := s.receive(file, r); err != nil {
		return err
	}
	return s.write(r, name, []change{filling(name)}, func() error {
		old, err := find(ctx, s.Stored, name)
		if err != nil {
			return err
		}
		if old != nil && old.IsDir {
			return fs.ErrIsDir
		}
		info, err := file.Commit()
		if err == nil && saveAs != name {
			info, err = s.replaceLog(ctx, saveAs, name)
		}
		if err != nil {
			return needParent(name, err)
		}
		return s.answerUpload(w, name, info, old != nil)
	})
}

func (s *Server) replaceLog(ctx context.Context, upload, name string) (fs.Info, error) {
	if err := s.makeWay(ctx, upload, name); err != nil {
		return fs.Info{}, err
	}
	if err := s.Stored.Rename(ctx, upload, name); err != nil {
		return fs.Info{}, err
	}
	return s.Stored.Stat(ctx, name)
}

func (s *Server) answerUpload(w http.ResponseWriter, name string, info fs.Info, existed bool) (err error) {
	if !existed {
		err = s.created(name)
	}
	w.Header()["ETag"] = []string{etag(info)}
	return answer(w, writtenStatus(existed), err)
}

// create begins a file that is to have name in the end, and saveAs until then.
func (s *Server) create(ctx context.Context, name, saveAs string) (file fs.Writer, err error) {
	err = s.inParent(ctx, name, func() (err error) {
		file, err = s.Stored.Create(ctx, saveAs)
		return err
	})
	return file, err
}

// inParent calls act, which makes name, and again after making the missing folders if a rule allows that.
func (s *Server) inParent(ctx context.Context, name string, act func() error) error {
	err := act()
	if errors.Is(err, fs.ErrNotExist) && s.Rules.For(name).CreateParents {
		if err = fs.MkdirAll(ctx, s.Stored, path.Dir(name)); err == nil {
			err = act()
		}
	}
	return needParent(name, err)
}
