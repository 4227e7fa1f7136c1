package server

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/seqdav/seqdav/auth"
	"github.com/seqdav/seqdav/fs/view"
	"github.com/seqdav/seqdav/server/state"
)

const (
	maxLockTime = time.Hour // which is what Windows and Office ask for
	maxOwner    = 4 << 10

	supportedLocks = "<D:lockentry><D:lockscope><D:exclusive/></D:lockscope><D:locktype><D:write/></D:locktype></D:lockentry>" +
		"<D:lockentry><D:lockscope><D:shared/></D:lockscope><D:locktype><D:write/></D:locktype></D:lockentry>"
)

func covering(locks []state.Lock, name string) (found []state.Lock) {
	for _, l := range locks {
		if l.Covers(name) {
			found = append(found, l)
		}
	}
	return found
}

func locking(name string) []change { return []change{{name, ofNothing, auth.Drop}} }

func lockedError(l state.Lock, condition string) error {
	return &refusal{
		status: http.StatusLocked, message: l.Root + " is locked",
		condition: fmt.Sprintf("<D:%s><D:href>%s</D:href></D:%[1]s>", condition, href(l.Root, l.IsDir)),
	}
}

// lockExpiry takes the first timeout in the request that is a number.
func lockExpiry(r *http.Request) time.Time {
	for wish := range strings.SplitSeq(strings.ToLower(r.Header.Get("Timeout")), ",") {
		if seconds, err := strconv.ParseUint(strings.TrimPrefix(strings.TrimSpace(wish), "second-"), 10, 32); err == nil {
			return time.Now().Add(min(time.Duration(max(seconds, 1))*time.Second, maxLockTime))
		}
	}
	return time.Now().Add(maxLockTime)
}

func (s *Server) lock(w http.ResponseWriter, r *http.Request, name string) error {
	body, err := readXML(r, "lockinfo")
	if err != nil {
		return err
	}
	if body == nil {
		return s.renewLock(w, r, name)
	}
	l, err := describeLock(r, name, body)
	if err != nil {
		return err
	}
	return s.write(r, name, locking(name), func() error {
		for _, other := range s.State.Locks.Near(name) {
			if (other.Covers(name) || l.Covers(other.Root)) && (!l.Shared || !other.Shared) {
				return lockedError(other, "no-conflicting-lock")
			}
		}
		info, err := find(r.Context(), s.Tree, name)
		if err != nil {
			return err
		}
		status := http.StatusOK
		if info == nil {
			if status, err = http.StatusCreated, s.reserve(w, r, name); err != nil {
				return err
			}
		}
		l.IsDir, l.Expires = info != nil && info.IsDir, lockExpiry(r)
		if err := s.State.Locks.Put(l); err != nil {
			return err
		}
		w.Header().Set("Lock-Token", "<"+l.Token+">")
		writeLock(w, status, l)
		return nil
	})
}

func describeLock(r *http.Request, name string, body *node) (state.Lock, error) {
	depth, scope := strings.ToLower(r.Header.Get("Depth")), body.child("lockscope")
	l := state.Lock{Token: "opaquelocktoken:" + uuid.NewString(), Root: name, User: auth.CallerOf(r.Context()).Name, Deep: depth != "0", Shared: scope.child("shared") != nil}
	if owner := body.child("owner"); owner != nil {
		l.Owner = string(owner.appendXML(nil, ""))
	}
	switch {
	case depth != "" && depth != "0" && depth != "infinity":
		return l, refuse(http.StatusBadRequest, "LOCK takes Depth: 0 or infinity")
	case l.Shared == (scope.child("exclusive") != nil) || body.child("locktype").child("write") == nil:
		return l, refuse(http.StatusBadRequest, "a lock is a write lock, either exclusive or shared")
	case len(l.Owner) > maxOwner:
		return l, refuse(http.StatusRequestEntityTooLarge, "the owner is longer than the limit of %d bytes", maxOwner)
	}
	return l, nil
}

// reserve makes the empty file that a lock on a free name stands for.
func (s *Server) reserve(w http.ResponseWriter, r *http.Request, name string) error {
	if err := s.mayWrite(r, name, filling(name)); err != nil {
		return err
	}
	if text, rank := view.TextName(name); rank > 0 && onlyDrops(r.Context(), name) {
		if served, err := find(r.Context(), s.Tree, text); served != nil || err != nil {
			return cmp.Or(err, errShrinks) // an empty file could hide the one that has the text
		}
	}
	file, err := s.create(r.Context(), name, name)
	if err != nil {
		return err
	}
	info, err := file.Commit()
	if err != nil {
		return err
	}
	w.Header()["ETag"] = []string{etag(info)}
	return s.created(name)
}

func (s *Server) renewLock(w http.ResponseWriter, r *http.Request, name string) error {
	lists, err := parseIf(r.Header.Get("If"))
	if err != nil || len(lists) == 0 {
		return refuse(http.StatusBadRequest, "LOCK needs a body, or the token to renew in an If header")
	}
	return s.write(r, name, locking(name), func() error {
		for _, l := range covering(s.State.Locks.Near(name), name) {
			if lists.submit(r, l) {
				l.Expires = lockExpiry(r)
				err := s.State.Locks.Put(l)
				if err == nil {
					writeLock(w, http.StatusOK, l)
				}
				return err
			}
		}
		return errPrecondition
	})
}

func writeLock(w http.ResponseWriter, status int, l state.Lock) {
	writeXML(w, status, "prop", append(appendActiveLocks([]byte("<D:lockdiscovery>"), []state.Lock{l}), "</D:lockdiscovery>"...))
}

func appendActiveLocks(dst []byte, locks []state.Lock) []byte {
	for _, l := range locks {
		scope, depth := "exclusive", "0"
		if l.Shared {
			scope = "shared"
		}
		if l.Deep {
			depth = "infinity"
		}
		dst = fmt.Appendf(dst, "<D:activelock><D:locktype><D:write/></D:locktype><D:lockscope><D:%s/></D:lockscope><D:depth>%s</D:depth>%s"+
			"<D:timeout>Second-%d</D:timeout><D:locktoken><D:href>%s</D:href></D:locktoken><D:lockroot><D:href>%s</D:href></D:lockroot></D:activelock>",
			scope, depth, l.Owner, (time.Until(l.Expires)+time.Second-1)/time.Second, l.Token, href(l.Root, l.IsDir))
	}
	return dst
}

func (s *Server) unlock(w http.ResponseWriter, r *http.Request, name string) error {
	token := strings.Trim(r.Header.Get("Lock-Token"), "<> ") // Windows XP leaves the brackets out
	if token == "" {
		return refuse(http.StatusBadRequest, "UNLOCK needs a Lock-Token header")
	}
	return s.write(r, name, locking(name), func() error {
		near := s.State.Locks.Near(name)
		at := slices.IndexFunc(near, func(l state.Lock) bool { return l.Token == token && l.Covers(name) })
		if at >= 0 && !isOwner(r, near[at]) {
			return refuse(http.StatusForbidden, "that lock is another user's")
		}
		if at < 0 {
			return &refusal{status: http.StatusConflict, message: "that token does not lock " + name, condition: "<D:lock-token-matches-request-uri/>"}
		}
		return answer(w, http.StatusNoContent, s.State.Locks.Remove(func(l *state.Lock) bool { return l.Token == token }))
	})
}
