package server

import (
	"context"
	"errors"
	"net/http"
	"path"
	"slices"
	"strings"

	"github.com/seqdav/seqdav/auth"
	"github.com/seqdav/seqdav/fs"
	"github.com/seqdav/seqdav/fs/catalog"
	"github.com/seqdav/seqdav/server/state"
)

// A change is what a request does to a name.
type change struct {
	name  string
	kind  changeKind
	needs auth.Rights
}

// filling is the change that an upload makes.
func filling(name string) change { return change{name, ofContent, auth.Drop} }

type changeKind int

const (
	ofNothing    changeKind = iota // it only needs the name to stay as it is meanwhile
	ofProperties                   // which a lock on the name forbids
	ofContent                      // which also adds it to its folder, if it is new
	ofExistence                    // of the name, and of all below it
)

// mayWrite is the check that every write passes. The request's conditions are about target.
func (s *Server) mayWrite(r *http.Request, target string, changes ...change) error {
	var guards [][]state.Lock
	for _, c := range changes {
		if err := s.checkRight(r, c); err != nil {
			return err
		}
		switch {
		case c.kind < ofContent:
		case c.name == ".":
			return refuse(http.StatusForbidden, "the root of the share cannot be replaced or removed")
		case catalog.Contains(c.name):
			return refuse(http.StatusForbidden, "only the aggregator writes under /%s/", catalog.Dir)
		}
		found, err := s.guards(r.Context(), c)
		if err != nil {
			return err
		}
		guards = append(guards, found...)
	}
	lists, err := parseIf(strings.Join(r.Header["If"], " "))
	if err != nil {
		return err
	}
	if err := s.checkIf(r, lists, target, slices.Concat(guards...)); err != nil {
		return err
	}
	for _, locks := range guards {
		if !slices.ContainsFunc(locks, func(l state.Lock) bool { return lists.submit(r, l) }) {
			return lockedError(locks[0], "lock-token-submitted")
		}
	}
	if !hasConditions(r) || isRead(r) {
		return nil
	}
	info, err := find(r.Context(), s.Tree, target)
	if err != nil {
		return err
	}
	return checkConditions(r, info)
}

// guards returns the locks of each locked name that a change alters. It needs a token from each.
func (s *Server) guards(ctx context.Context, c change) (guards [][]state.Lock, err error) {
	near := s.State.Locks.Near(c.name)
	if len(near) == 0 || c.kind == ofNothing {
		return nil, nil
	}
	altered := []string{c.name}
	switch c.kind {
	case ofContent:
		if old, err := find(ctx, s.Tree, c.name); err != nil {
			return nil, err
		} else if old == nil {
			altered = append(altered, path.Dir(c.name))
		}
	case ofExistence:
		altered = append(altered, path.Dir(c.name))
		for _, l := range near {
			if fs.Within(l.Root, c.name) {
				altered = append(altered, l.Root)
			}
		}
	}
	for _, name := range altered {
		if locks := covering(near, name); len(locks) > 0 {
			guards = append(guards, locks)
		}
	}
	return guards, nil
}

// write calls act if mayWrite agrees, with no other write to those names in between.
func (s *Server) write(r *http.Request, target string, changes []change, act func() error) error {
	names := []string{target}
	for _, c := range changes {
		names = append(names, c.name)
	}
	leave, err := s.writes.enter(r.Context(), names...)
	if err != nil {
		return err
	}
	defer leave()
	if err := s.mayWrite(r, target, changes...); err != nil {
		return err
	}
	return act()
}

// created starts a name afresh. What had it before may have been removed behind our back.
func (s *Server) created(name string) error {
	s.spellings.note(name)
	return s.State.Properties.Remove(name)
}

// unlockTree ends the locks on all below name, which is gone, and on name itself unless it is to be kept.
func (s *Server) unlockTree(name string, keepOwn bool) error {
	return s.State.Locks.Remove(func(l *state.Lock) bool { return fs.Within(l.Root, name) && (l.Root != name || !keepOwn) })
}

// find returns nil if nothing has the name.
func find(ctx context.Context, store fs.Store, name string) (*fs.Info, error) {
	info, err := store.Stat(ctx, name)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return &info, err
}

// statStored refuses a view, which cannot be moved or removed.
func (s *Server) statStored(ctx context.Context, name string) (fs.Info, error) {
	info, err := s.Tree.Stat(ctx, name)
	if err == nil && info.IsView() {
		err = refuse(http.StatusForbidden, "%s is a read-only view: what is stored is %s", name, info.Origin)
	}
	return info, err
}

func writtenStatus(replaced bool) int {
	if replaced {
		return http.StatusNoContent
	}
	return http.StatusCreated
}
