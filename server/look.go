package server

import (
	"context"
	"path"
	"slices"
	"strings"

	"github.com/seqdav/seqdav/auth"
	"github.com/seqdav/seqdav/fs"
	"github.com/seqdav/seqdav/fs/pieces"
)

// Find returns what a path in the share leads to, if the caller may know of it.
func (s *Server) Find(ctx context.Context, typed string) (name string, info fs.Info, err error) {
	if name, err = s.resolve(ctx, typed); err == nil {
		err = s.checkSight(ctx, name)
	}
	if err == nil {
		info, err = s.Tree.Stat(ctx, name)
	}
	return name, info, err
}

// List returns the entries of a folder that the caller may know of.
func (s *Server) List(ctx context.Context, dir string) ([]fs.Info, error) {
	entries, err := s.Tree.List(ctx, dir)
	caller := auth.CallerOf(ctx)
	seesAll := MayRead(caller, dir, fs.Info{IsDir: true}) && !strings.HasSuffix(dir, pieces.Suffix)
	return slices.DeleteFunc(entries, func(entry fs.Info) bool {
		return dir == "." && entry.Name == fs.OwnDir || !seesAll && !maySee(caller, path.Join(dir, entry.Name), entry, auth.Write)
	}), err
}
